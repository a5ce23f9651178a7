"""On a fixed camera, the scene keeps coming back to rest. What happens between is a visit."""

from itertools import pairwise

import numpy as np

from videograph.data.records.video import Timeline, sample_times
from videograph.pipeline.spans import runs_of

_REST_SAMPLES = 2  # unchanged in a row, after the one that they repeat
_SAME_SCENE_COSINE = 0.96
_SHORTEST_VISIT_SAMPLES = 2
_LEAST_RESTING_SHARE = 0.05  # of a take; a camera that moves never rests this long


def empty_samples(timeline: Timeline, looks: np.ndarray) -> np.ndarray:
    """Marks the samples that show only the resting scene of a take that has visits."""
    is_empty = np.zeros(timeline.sample_count, bool)
    cuts = sample_times(timeline.sample_count).searchsorted(timeline.cut_seconds - 1e-4)
    for first, stop in pairwise(np.unique([0, *cuts, timeline.sample_count])):
        is_empty[first:stop] = _empty_in_take(timeline.changed[first:stop], looks[first:stop])
    return is_empty


def _empty_in_take(changed: np.ndarray, looks: np.ndarray) -> np.ndarray:
    """People also stand still, often for longer. The empty scene is the one that recurs most."""
    rests = [(first, stop) for first, stop in runs_of(~changed) if stop - first >= _REST_SAMPLES]
    if len(rests) < 2:
        return np.zeros(len(changed), bool)
    # Up to 256 rests stand for the rest, which keeps a day-long take linear.
    rest_looks = looks[[stop - 1 for _, stop in rests]]
    candidates = rest_looks[:: -(-len(rests) // 256)]
    is_alike = candidates @ looks.T > _SAME_SCENE_COSINE
    is_still = np.zeros(len(changed), bool)
    for first, stop in rests:
        is_still[max(0, first - 1) : stop] = True

    def returns(alike: np.ndarray) -> int:
        return sum(bool(is_still[first:stop].any()) for first, stop in runs_of(alike))

    resting = max(is_alike, key=returns)
    if returns(resting) < 2 or (resting & is_still).mean() < _LEAST_RESTING_SHARE:
        resting = np.zeros(len(changed), bool)
    # Something small may move without changing the look, so long movement is a visit too.
    is_empty = resting & is_still
    for first, stop in runs_of(~is_empty):
        inside = resting[first:stop]
        if inside.all():
            is_empty[first:stop] = stop - first <= _SHORTEST_VISIT_SAMPLES
        else:  # the resting look at either end is the scene settling
            is_empty[first:stop] = (
                np.minimum.accumulate(inside) | np.minimum.accumulate(inside[::-1])[::-1]
            )
    return is_empty
