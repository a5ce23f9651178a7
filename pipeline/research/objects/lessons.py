"""What the patch detector learns from: frames of any videos, and what OWL-ViT sees in them."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from torch import nn

from videograph.data.cache.entries import Entry
from videograph.data.cache.pictures import read_pictures
from videograph.data.records.video import SAMPLES_PER_SECOND, Timeline
from videograph.models.detection.owlvit import OwlVitDetector
from videograph.models.embedding.clip import Clip
from videograph.models.runtime.encoder import Encoder
from videograph.pipeline.media.frames import sample_frames
from videograph.pipeline.media.probe import probe
from videograph.pipeline.research.objects.trainer import Lesson

_GAP = 3 * SAMPLES_PER_SECOND  # samples between lessons; closer ones would teach little more


class PatchReader(Encoder):
    """The picture tower without a head."""

    def __init__(self, clip: Clip) -> None:
        super().__init__(clip.backend)
        self.name, self.source, self.side = f"{clip.spec.name}-patches", clip.source, clip.spec.side
        self._clip = clip

    def build(self, folder: Path) -> nn.Module:
        return self._clip.picture_tower(folder)

    def encode(self, pictures: np.ndarray) -> dict[str, np.ndarray]:
        vectors, patches = self.run(np.ascontiguousarray(pictures))
        return {"vectors": vectors, "patches": patches.astype(np.float16)}


def lessons_of(video: Path, teacher: OwlVitDetector, reader: PatchReader) -> list[Lesson]:
    """Each frame is also learnt in a mirror, which costs the teacher nothing."""
    lessons: list[Lesson] = []
    with TemporaryDirectory() as scratch:
        frames = Entry(Path(scratch), "frames", "lessons")
        with frames.writing() as writer:
            sample_frames(video, probe(video), (teacher.side, teacher.side), writer)
        changed = frames.load(Timeline).changed
        shown = np.flatnonzero(changed)[np.cumsum(changed) - 1]
        samples = np.unique(shown[min(_GAP // 2, len(shown) - 1) :: _GAP])
        for batch in np.array_split(samples, len(samples) // teacher.batch_size + 1):
            large, small = (
                np.stack(list(read_pictures(frames, batch, encoder.side)))
                for encoder in (teacher, reader)
            )
            found = teacher.encode(large)
            mirrored = np.abs([1, 0, 1, 0] - found["boxes"][..., [2, 1, 0, 3]], dtype=np.float32)
            for pictures, boxes in ((small, found["boxes"]), (small[:, :, ::-1], mirrored)):
                seen = reader.encode(pictures).values()
                lessons += map(Lesson, *seen, boxes, found["confidences"], found["labels"])
    return lessons
