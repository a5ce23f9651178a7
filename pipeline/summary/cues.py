"""Cues: a few numbers for each sample that say how it relates to the rest of its video.

Each is standardized within the video, and none needs labels.
Shapes:  T: samples    C: CLIP's width    V: object names    W: words or sentences
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from videograph.data.records.video import Timeline, sample_times
from videograph.data.records.vision import Regions
from videograph.models.videograph.inputs import smooth

_NEIGHBOURHOOD = 640  # samples on each side that a sample is compared with
_BLOCK = 256
_TOPIC_WORDS = 5


@dataclass(frozen=True)
class WordVectors:
    """CLIP's, for our everyday nouns and for the detector's names. By default they are the same."""

    everyday: np.ndarray
    detected: np.ndarray


def video_cues(vectors: np.ndarray, timeline: Timeline, vocabulary: np.ndarray) -> np.ndarray:
    """Takes CLIP's vectors for the samples (T, C) and the object names (V, C). Gives (T, 10).

    The first three are those that `salience` sums.
    """
    rarity, newness = _rarity_and_newness(vectors)
    matches = vectors @ (vocabulary - vocabulary.mean(axis=0)).T
    topic = np.argsort(-np.quantile(matches, 0.9, axis=0))[:_TOPIC_WORDS]
    times = sample_times(len(vectors))
    cues = [
        rarity,
        matches[:, topic].mean(axis=1),  # shows what the video is about
        matches.max(axis=1),  # shows some nameable thing
        newness,
        np.linalg.norm(vectors - smooth(vectors, 4), axis=1),
        np.log1p(np.interp(times, timeline.frame_seconds, timeline.frame_differences)),
    ]
    return np.column_stack([standardize(np.column_stack(cues)), position_cues(len(vectors))])


def salience(cues: np.ndarray) -> np.ndarray:
    """Rare pictures of the video's own subject. Unsupervised training leans towards these."""
    return standardize(2 * cues[:, 0] + cues[:, 1] + cues[:, 2])


def position_cues(count: int) -> np.ndarray:
    return np.cos(np.pi * np.outer((np.arange(count) + 0.5) / count, np.arange(1, 5)))


def guide_cues(
    vectors: np.ndarray, regions: Regions, guide: np.ndarray, words: WordVectors
) -> np.ndarray:
    """Likeness to the guide (W, C), to the frames that match it, and to the objects it suggests."""
    text = guide.mean(axis=0)
    direct = vectors @ text
    best = np.argsort(-direct)[: max(1, len(vectors) // 5)]
    by_example = vectors @ (vectors[best].mean(axis=0) - vectors.mean(axis=0))
    names, detectable = (own - own.mean(axis=0) for own in (words.everyday, words.detected))
    everyday, suggested = (
        np.exp(50 * (own @ text - (own @ text).max())) for own in (names, detectable)
    )
    by_name = vectors @ (everyday @ names)
    detected = (np.sqrt(regions.confidence_by_name()) @ suggested)[regions.row_of_sample]
    return standardize(np.column_stack([direct, by_example, by_name, detected]))


def shared_with_lookalikes(values: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Averages each row of `values` with those of the samples that look like it."""
    shared = np.empty_like(values)
    for rows, columns, likeness in _neighbourhoods(vectors):
        weights = np.exp(20 * (likeness - 1))
        lookalikes = weights @ values[columns] / weights.sum(axis=1, keepdims=True)
        shared[rows] = (values[rows] + lookalikes) / 2
    return shared


def standardize(values: np.ndarray) -> np.ndarray:
    """Along the first axis. The clipping keeps one odd moment in a still video within reason."""
    return ((values - values.mean(axis=0)) / (values.std(axis=0) + 1e-4)).clip(-4, 4)


def _rarity_and_newness(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How few samples look like each one, and how unlike it is to all from 3 s or more before."""
    rarity, newness = [], []
    for rows, columns, likeness in _neighbourhoods(vectors):
        near = np.isfinite(likeness)
        rarity.append(-np.log(np.mean(np.exp(50 * (likeness - 1)), axis=1, where=near)))
        newness.append(-np.max(likeness, axis=1, where=rows[:, None] - columns >= 6, initial=0.6))
    return np.concatenate(rarity), np.concatenate(newness)


def _neighbourhoods(vectors: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Blocks of cosines, with their rows and columns. Distant pairs are minus infinity."""
    for start in range(0, len(vectors), _BLOCK):
        rows = np.arange(start, min(start + _BLOCK, len(vectors)))
        stop = min(rows[-1] + _NEIGHBOURHOOD + 1, len(vectors))
        columns = np.arange(max(0, start - _NEIGHBOURHOOD), stop)
        likeness = vectors[rows] @ vectors[columns].T
        likeness[np.abs(rows[:, None] - columns) > _NEIGHBOURHOOD] = -np.inf
        yield rows, columns, likeness
