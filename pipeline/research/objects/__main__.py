"""Trains the patch detector's head on folders of videos, which need no labels.

python -m videograph.pipeline.research.objects FOLDER... --out objects.safetensors
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from videograph.data.errors import InputError
from videograph.data.videos import find_videos
from videograph.data.vocabulary import object_names
from videograph.models.detection.patch_checkpoint import PatchHeadCheckpoint
from videograph.models.detection.patch_detector import head_inputs
from videograph.models.embedding.clip import Clip
from videograph.models.errors import ModelError
from videograph.pipeline.progress import no_progress
from videograph.pipeline.research.objects.lessons import PatchReader, lessons_of
from videograph.pipeline.research.objects.trainer import DistillationRun, Lesson
from videograph.pipeline.research.outputs import write_training
from videograph.pipeline.vision.encoders import backend_for, clip_on, owlvit_on

_VALIDATION_STRIDE = 12  # one video in this many chooses the epoch


def train_head(videos: Sequence[list[Lesson]], clip: Clip, epochs: int, out: Path) -> None:
    """Takes each video's lessons, and writes the checkpoint with its learning curve."""
    fitting: list[Lesson] = []
    validation: list[Lesson] = []
    for number, lessons in enumerate(videos, 1):
        (fitting if number % _VALIDATION_STRIDE else validation).extend(lessons)
    names = object_names()
    run = DistillationRun(
        fitting, validation, clip.name_vectors(names), epochs, clip.backend.device
    )
    with TemporaryDirectory() as scratch:
        trained = run.fit("search", epochs, Path(scratch, "state"), no_progress)
    weights = {name: array.astype(np.float16) for name, array in trained.weights().items()}
    record = {"videos": len(videos), "pictures": len(fitting), "epochs": trained.epochs}
    inputs = head_inputs(clip, names)
    content = PatchHeadCheckpoint.serialize(weights, trained.module.config, inputs, record)
    write_training(out, content, trained.curve)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--out", type=Path, default="objects.safetensors")
    parser.add_argument("--epochs", type=int, default=6)
    flags = parser.parse_args()
    try:
        videos = [video for folder in flags.folders for video in find_videos(folder)]
        if not videos or flags.epochs < 1:
            raise InputError("there is nothing to do; give folders of videos, and 1 epoch or more")
        backend = backend_for("auto", "auto")
        teacher, reader = owlvit_on(backend), PatchReader(clip_on(backend))
        lessons = [lessons_of(video, teacher, reader) for video in videos]
        train_head(lessons, clip_on(backend), flags.epochs, flags.out)
    except (InputError, ModelError) as error:
        raise SystemExit(str(error)) from error


if __name__ == "__main__":
    main()
