"""The shots stage: hard cuts, and kernel temporal segmentation (KTS) between them."""

from itertools import pairwise

import numpy as np

from videograph.data.records.video import Timeline, sample_times
from videograph.data.records.vision import FrameEmbeddings, Shots
from videograph.models.embedding.specs import SimilarityScale

VERSION = 2
_MIN_SAMPLES = 3
_MAX_SAMPLES = 240  # keeps the work linear in the video's length
_EDGE_PENALTY = 1.75  # the scatter that a new edge must remove, in usual picture distances


def find_shots(timeline: Timeline, embeddings: FrameEmbeddings, scale: SimilarityScale) -> Shots:
    """KTS adds what pixels miss: dissolves, and changes of subject within one take."""
    times = sample_times(timeline.sample_count)
    takes = np.unique([0, *times.searchsorted(timeline.cut_seconds - 1e-4), len(times)])
    vectors = embeddings.per_sample()
    # A sample that changed, and yet has the vector of the one before, says nothing of its own time.
    was_passed_over = timeline.changed & (np.diff(embeddings.row_of_sample, prepend=-1) == 0)
    edges = [0.0, *timeline.cut_seconds, timeline.duration_seconds]
    for first, stop in pairwise(takes):
        for sample in first + change_points(vectors[first:stop], _EDGE_PENALTY * scale.distance):
            # The change came between two samples, most likely at the frame that differs most.
            before = sample - 2 if was_passed_over[sample - 1] else sample - 1
            low, high = timeline.frame_seconds.searchsorted(times[[before, sample]] + 1e-4)
            if low < high:
                frame = low + timeline.frame_differences[low:high].argmax()
                edges.append(timeline.frame_seconds[frame])
    return Shots(np.unique(edges))


def change_points(vectors: np.ndarray, penalty: float) -> np.ndarray:
    """KTS with a linear kernel: the segment starts that minimize scatter plus a penalty each."""
    count = len(vectors)
    costs = np.full(count + 1, np.inf)
    costs[0] = 0
    best_starts = np.zeros(count + 1, int)
    kernel_sums = np.zeros(count)  # for each start, the kernel summed over [start, stop) squared
    for stop in range(1, count + 1):
        low = max(0, stop - _MAX_SAMPLES)
        products = vectors[low:stop] @ vectors[stop - 1]
        kernel_sums[low:stop] += 2 * np.cumsum(products[::-1], dtype=float)[::-1] - products[-1]
        starts = np.arange(low, stop - _MIN_SAMPLES + 1)
        if len(starts):
            # Scatter is this plus the vectors' squared lengths, whose sum no choice changes.
            totals = costs[starts] - kernel_sums[starts] / (stop - starts) + penalty
            costs[stop], best_starts[stop] = totals.min(), starts[totals.argmin()]
    points = [count]
    while best_starts[points[-1]]:
        points.append(best_starts[points[-1]])
    return np.array(points[:0:-1], int)
