"""Cues: a few numbers for each sample that say how it relates to the rest of its video.

Each is standardized within the video, and none needs labels.
Shapes:  T: samples    C: CLIP's width    V: object names    W: words or sentences
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from videograph.data.records.video import Timeline, sample_times
from videograph.data.records.vision import Regions
from videograph.models.embedding.specs import SimilarityScale
from videograph.models.videograph.inputs import smooth

_NEIGHBOURHOOD = 640  # samples on each side that a sample is compared with
_BLOCK = 256
_TOPIC_WORDS = 5
_RECENT_SAMPLES = 6  # newness ignores the samples this close before
# These three count in the encoder's usual distance between two pictures, or two names.
_SAME_THING = 0.1  # the distance over which sameness falls by a factor of e
_LOOKALIKE = 0.25  # the same, for sharing values between samples
_WHOLLY_NEW = 2.0  # the distance past which a picture is no newer


@dataclass(frozen=True)
class WordVectors:
    """CLIP's, for our everyday nouns and for the detector's names. By default they are the same."""

    everyday: np.ndarray
    detected: np.ndarray
    scale: SimilarityScale


def video_cues(vectors: np.ndarray, timeline: Timeline, words: WordVectors) -> np.ndarray:
    """Takes CLIP's vectors for the samples (T, C). Gives (T, 10).

    The first three are those that `salience` sums.
    """
    rarity, newness = _rarity_and_newness(vectors, words.scale)
    matches = vectors @ (words.everyday - words.everyday.mean(axis=0)).T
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
    names, detectable = (rows - rows.mean(axis=0) for rows in (words.everyday, words.detected))
    everyday, suggested = (
        np.exp((matches - matches.max()) / (_SAME_THING * words.scale.distance))
        for matches in (names @ text, detectable @ text)
    )
    by_name = vectors @ (everyday @ names)
    detected = (np.sqrt(regions.confidence_by_name()) @ suggested)[regions.row_of_sample]
    return standardize(np.column_stack([direct, by_example, by_name, detected]))


def shared_with_lookalikes(
    values: np.ndarray, vectors: np.ndarray, scale: SimilarityScale
) -> np.ndarray:
    """Averages each row of `values` with those of the samples that look like it."""
    shared = np.empty_like(values)
    for rows, columns, likeness in _neighbourhoods(vectors):
        weights = np.exp((likeness - 1) / (_LOOKALIKE * scale.distance))
        lookalikes = weights @ values[columns] / weights.sum(axis=1, keepdims=True)
        shared[rows] = (values[rows] + lookalikes) / 2
    return shared


def standardize(values: np.ndarray) -> np.ndarray:
    """Along the first axis. The clipping keeps one odd moment in a still video within reason."""
    return ((values - values.mean(axis=0)) / (values.std(axis=0) + 1e-4)).clip(-4, 4)


def _rarity_and_newness(
    vectors: np.ndarray, scale: SimilarityScale
) -> tuple[np.ndarray, np.ndarray]:
    """How few samples look like each one, and how unlike it is to all from 3 s or more before."""
    rarity, newness = [], []
    for rows, columns, likeness in _neighbourhoods(vectors):
        sameness = np.exp((likeness - 1) / (_SAME_THING * scale.distance))
        rarity.append(-np.log(np.mean(sameness, axis=1, where=np.isfinite(likeness))))
        is_earlier = rows[:, None] - columns >= _RECENT_SAMPLES
        unrelated = 1 - _WHOLLY_NEW * scale.distance
        newness.append(-np.max(likeness, axis=1, where=is_earlier, initial=unrelated))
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
