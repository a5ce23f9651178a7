"""The scores stage: VideoGraph's importance for every sample."""

import numpy as np

from videograph.data.records.summary import Scores
from videograph.data.records.video import SAMPLES_PER_SECOND, Timeline
from videograph.data.records.vision import FrameEmbeddings, Regions
from videograph.models.runtime.backend import Backend
from videograph.models.videograph.checkpoint import SummaryCheckpoint
from videograph.models.videograph.config import NetworkConfig
from videograph.models.videograph.inputs import VideoInputs, score_video
from videograph.pipeline.summary import cues

VERSION = 1
_UNIT_GAIN = 10.0  # brings the components of unit vectors near the size that layers expect
_CUE_GAIN = 0.5


def score_samples(video: VideoInputs, checkpoint: SummaryCheckpoint, backend: Backend) -> Scores:
    run = checkpoint.runner(backend.device)
    scores, dominance = score_video(run, video, checkpoint.config, SAMPLES_PER_SECOND)
    return Scores(scores.astype(np.float32), dominance.astype(np.float16))


def video_inputs(
    config: NetworkConfig,
    timeline: Timeline,
    regions: Regions,
    embeddings: FrameEmbeddings,
    guide: np.ndarray | None,
    words: cues.WordVectors,
) -> VideoInputs:
    context = np.zeros((timeline.sample_count, 0))
    if config.guide == "words" and guide is not None:
        guide = guide[: config.words]
    if config.context:
        vectors = embeddings.per_sample()
        parts = [cues.video_cues(vectors, timeline, words)]
        if guide is not None:
            parts.append(cues.guide_cues(vectors, regions, guide, words))
        centred = _UNIT_GAIN * (vectors - vectors.mean(axis=0))
        context = np.hstack([centred, _CUE_GAIN * np.hstack(parts)], dtype=np.float32)
        context = cues.shared_with_lookalikes(context, vectors, words.scale)
    return VideoInputs(
        centred_objects(regions.features[:, : config.objects], regions.row_of_sample),
        regions.row_of_sample,
        context,
        np.zeros((0, config.clip_width)) if guide is None else _slots(guide, config.guide_slots),
    )


def centred_objects(features: np.ndarray, row_of_sample: np.ndarray) -> np.ndarray:
    """Centres (D, N, C) unit vectors on their video, a block at a time to spare memory."""
    shares = np.bincount(row_of_sample, minlength=len(features)) / len(row_of_sample)
    mean = (shares @ features.mean(axis=1, dtype=np.float32)).astype(np.float32)
    centred = np.empty(features.shape, np.float16)
    for start in range(0, len(features), 256):
        centred[start : start + 256] = _UNIT_GAIN * (features[start : start + 256] - mean)
    return centred


def _slots(texts: np.ndarray, count: int) -> np.ndarray:
    """Exactly `count` rows, in order: neighbours are averaged if too many, repeated if too few."""
    if len(texts) > count:
        texts = np.stack([part.mean(axis=0) for part in np.array_split(texts, count)])
    rows = texts[np.arange(count) * len(texts) // count]
    return (_UNIT_GAIN * rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)
