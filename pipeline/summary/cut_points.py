"""Where a piece may start and end: not inside a sentence or an action, and leaving no flash."""

import numpy as np

from videograph.pipeline.spans import Span, marks_of
from videograph.pipeline.summary.actions import SETTLING_SECONDS
from videograph.pipeline.summary.footage import Footage
from videograph.pipeline.summary.picker import TOLERANCE_SECONDS, CutPoints


def unbroken_ticks(footage: Footage, whole: list[Span]) -> np.ndarray:
    """Marks the ticks that are inside none of the spans."""
    return ~marks_of(((first + 1, stop) for first, stop in whole), len(footage.ticks))


def flashing_ticks(
    ticks: np.ndarray, edges: np.ndarray, seconds: float
) -> tuple[np.ndarray, np.ndarray]:
    """Marks the starts that are too soon before a shot's edge, and the ends too soon after."""
    edge_seconds, limit = ticks[edges], seconds - TOLERANCE_SECONDS
    is_inside = ~np.isin(np.arange(len(ticks)), edges)
    after = edge_seconds.searchsorted(ticks)
    to_next = np.append(edge_seconds, np.inf)[after] - ticks
    from_last = ticks - np.append(-np.inf, edge_seconds)[after]
    return is_inside & (to_next < limit), is_inside & (from_last < limit)


def cut_points(
    footage: Footage, spoken: list[Span], climaxes: list[Span], shortest_seconds: float
) -> CutPoints:
    """A flash, or an action with no time to settle, is a lesser fault than a broken word.

    So a sentence's own edges are allowed, unless they fall in the movement itself.
    """
    ticks = footage.ticks
    allowed = unbroken_ticks(footage, spoken + climaxes)
    bad_starts, bad_ends = flashing_ticks(ticks, footage.shot_edges, shortest_seconds)
    may_start, may_end = allowed & ~bad_starts, allowed & ~bad_ends
    moving = [(a, int(ticks.searchsorted(ticks[b] - 1.5 * SETTLING_SECONDS))) for a, b in climaxes]
    is_outside_movement = unbroken_ticks(footage, moving)
    for first, stop in spoken:
        may_start[first], may_end[stop] = is_outside_movement[first], is_outside_movement[stop]
    starts, ends = np.flatnonzero(may_start[:-1]), np.flatnonzero(may_end[1:]) + 1
    return CutPoints(starts.tolist(), ends.tolist(), shortest_seconds)
