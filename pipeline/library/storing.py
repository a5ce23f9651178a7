"""Turning a video's analysis into what the library holds."""

import numpy as np

from videograph.data.library.changes import StoredPictures, StoredSpeech
from videograph.data.library.sketches import Sketch
from videograph.data.library.vectors import Block, group_alike, in_blocks
from videograph.data.records.library import Outline, Stills
from videograph.data.records.passages import Passages
from videograph.data.records.video import Timeline, VideoInfo
from videograph.models.embedding.specs import ENCODER
from videograph.models.sentences.encoder import SentenceEncoder
from videograph.pipeline.library.spoken import sketch_of_sentences

# Pictures that are this near share a row of the sketch, in units of the encoder's usual distance.
_SKETCHED_AS_ONE = 0.4


def stored_pictures(
    info: VideoInfo, timeline: Timeline, vectors: np.ndarray, stills: Stills
) -> StoredPictures:
    """`vectors` has a row for each second."""
    outline = Outline(
        timeline.duration_seconds,
        timeline.origin_seconds,
        timeline.joins,
        timeline.cut_seconds,
        stills.still_of_second.tolist(),
    )
    blocks = list(map(Block.of, in_blocks(vectors)))
    means, bonuses = zip(*map(_grouped, in_blocks(vectors)), strict=True)
    sketch = Sketch.of(means, np.concatenate(bonuses))
    return StoredPictures(ENCODER.identity, info, outline, blocks, sketch, stills.files())


def stored_speech(passages: Passages) -> StoredSpeech:
    sketch = sketch_of_sentences(passages) if len(passages) else None
    return StoredSpeech(SentenceEncoder.source.identity, passages, sketch)


def _grouped(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of each group, and how far its best member usually leads that in any direction."""
    rows = vectors.astype(np.float32)
    leaders, nearest = group_alike(rows, 1 - _SKETCHED_AS_ONE * ENCODER.scale.distance)
    members = (nearest == np.arange(len(leaders))[:, None]).astype(np.float32)
    counts = members.sum(axis=1)
    means = members @ rows / counts[:, None]
    variances = members @ ((rows - means[nearest]) ** 2).mean(axis=1) / counts
    return means, np.sqrt(2 * np.log(counts) * variances)
