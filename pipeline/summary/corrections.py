"""The user's ranges to keep and to drop, as steps of the footage."""

import numpy as np

from videograph.data.errors import InputError
from videograph.data.records.cut import Corrections, Edits, Range
from videograph.data.times import format_time
from videograph.pipeline.spans import Span
from videograph.pipeline.summary.cut_points import flashing_ticks, unbroken_ticks
from videograph.pipeline.summary.footage import Footage
from videograph.pipeline.summary.material import Material

_FLASH_SECONDS = 1.0  # of a shot, at the edge of a kept range


def spans_of(ranges: tuple[Range, ...], footage: Footage) -> list[Span]:
    for start, _ in ranges:
        if start >= footage.ticks[-1]:
            raise InputError(
                f"the range from {format_time(start)} starts after the video's end at "
                f"{format_time(footage.ticks[-1])}; give times in the source video"
            )
    return [footage.steps_between(start, end) for start, end in ranges]


def kept_spans(corrections: Corrections, material: Material) -> list[Span]:
    """They are widened, except at the edges that a person has seen and placed."""
    asked = spans_of(corrections.keep, material.footage)
    if corrections.is_inherited or not asked:
        return asked
    exact = _exact_ticks(corrections, material.footage)
    return [
        (first if first in exact else wide_first, stop if stop in exact else wide_stop)
        for (first, stop), (wide_first, wide_stop) in zip(
            asked, widened(asked, material), strict=True
        )
    ]


def disliked_spans(corrections: Corrections, footage: Footage) -> list[Span]:
    """The drops whose look is unwanted. What was only trimmed off a kept piece is not."""
    exact = _exact_ticks(corrections, footage)
    return [span for span in spans_of(corrections.drop, footage) if exact.isdisjoint(span)]


def _exact_ticks(corrections: Corrections, footage: Footage) -> set[int]:
    edges = corrections.exact_edges if isinstance(corrections, Edits) else ()
    return set(footage.nearest_ticks(np.array(edges)).tolist())


def widened(spans: list[Span], material: Material) -> list[Span]:
    """Moves each edge outwards, only as far as it must to break no sentence and leave no flash."""
    footage, cuts = material.footage, material.hard_cuts
    is_whole = unbroken_ticks(footage, material.spoken)
    bad_starts, bad_ends = flashing_ticks(footage.ticks, cuts, _FLASH_SECONDS)
    pauses = np.flatnonzero(is_whole)
    starts = np.union1d(np.flatnonzero(is_whole & ~bad_starts), [0])
    ends = np.union1d(np.flatnonzero(is_whole & ~bad_ends), [len(is_whole) - 1])

    def outwards(first: int, stop: int, starts: np.ndarray, ends: np.ndarray) -> Span:
        return int(starts[starts.searchsorted(first, "right") - 1]), int(
            ends[ends.searchsorted(stop)]
        )

    spans = [outwards(*span, pauses, pauses) for span in spans]
    return [
        outwards(first, stop, starts, ends)
        if ((cuts > first) & (cuts < stop)).any()
        else (first, stop)
        for first, stop in spans
    ]
