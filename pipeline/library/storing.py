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

# Pictures that are this near share a row of the sketch, in units of the encoder's usual distance.
_SKETCHED_AS_ONE = 0.3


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
    sketch = Sketch.of(list(map(_group_means, in_blocks(vectors))))
    return StoredPictures(ENCODER.identity, info, outline, blocks, sketch, stills.files())


def stored_speech(passages: Passages) -> StoredSpeech:
    sketch = Sketch.of(list(in_blocks(passages.unit_vectors()))) if len(passages) else None
    return StoredSpeech(SentenceEncoder.source.identity, passages, sketch)


def _group_means(vectors: np.ndarray) -> np.ndarray:
    leaders, nearest = group_alike(vectors, 1 - _SKETCHED_AS_ONE * ENCODER.scale.distance)
    members = (nearest == np.arange(len(leaders))[:, None]).astype(np.float32)
    return members @ vectors.astype(np.float32) / members.sum(axis=1, keepdims=True)
