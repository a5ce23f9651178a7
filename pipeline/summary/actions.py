"""Actions: fast movement that comes to rest within its take, as a run-up ends in a landing."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from videograph.data.records.video import SAMPLES_PER_SECOND, Timeline
from videograph.pipeline.spans import runs_of

# Movement is the frame-to-frame difference, in grey levels, summed over a second.
_FAST_MOVEMENT = 150  # on average over the action
_MOVING = 90  # throughout it
_REST_SHARE = 0.5  # of the action's movement, in the second after it
_LEAST_SECONDS = 2.5
_CLIMAX_SECONDS = 3.0  # the end of the movement, which is what the run-up was for
SETTLING_SECONDS = 1.0


class Action(NamedTuple):
    """Times in seconds. From the climax to the end, it is shown whole or not at all."""

    start: float
    climax: float
    rest: float
    end: float


def movement_of(timeline: Timeline) -> np.ndarray:
    """For each sample, the movement from it to the next. A cut is not movement."""
    differences = np.where(
        np.isin(timeline.frame_seconds, timeline.cut_seconds), 0, timeline.frame_differences
    )
    samples = (
        (timeline.frame_seconds * SAMPLES_PER_SECOND)
        .astype(int)
        .clip(max=timeline.sample_count - 1)
    )
    return SAMPLES_PER_SECOND * np.bincount(samples, differences, timeline.sample_count)


def find_actions(timeline: Timeline) -> list[Action]:
    movement, found = movement_of(timeline), []
    takes = np.array([0, *timeline.cut_seconds, timeline.duration_seconds])
    for take_start, take_end in pairwise(takes):
        offset = int(np.ceil(take_start * SAMPLES_PER_SECOND))
        inside = movement[offset : int(take_end * SAMPLES_PER_SECOND)]
        for first, stop in runs_of(inside > _MOVING):
            after = inside[stop : stop + SAMPLES_PER_SECOND]
            is_long = stop - first >= _LEAST_SECONDS * SAMPLES_PER_SECOND
            pace = inside[first:stop].mean()
            if (
                is_long
                and pace > _FAST_MOVEMENT
                and len(after)
                and after.mean() < _REST_SHARE * pace
            ):
                start, rest = ((offset + sample) / SAMPLES_PER_SECOND for sample in (first, stop))
                climax, end = max(start, rest - _CLIMAX_SECONDS), rest + SETTLING_SECONDS
                found.append(Action(start, climax, rest, min(end, take_end)))
    return found
