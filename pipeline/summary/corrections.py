"""What the user's corrections do to the footage that the selection chooses from."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from videograph.data.errors import InputError
from videograph.data.records.cut import Corrections, Range
from videograph.data.times import format_time
from videograph.pipeline.summary.footage import Footage


def corrected(footage: Footage, corrections: Corrections) -> tuple[Footage, list[tuple[int, int]]]:
    """Gives the footage that is left to choose from, and the kept steps, shot by shot."""
    kept, dropped = (_marked(ranges, footage) for ranges in (corrections.keep, corrections.drop))
    turns = np.flatnonzero(np.diff(kept) | np.diff(dropped)) + 1
    edges = np.union1d(footage.shot_edges, turns)
    spans = [(int(first), int(stop)) for first, stop in pairwise(edges) if kept[first]]
    return replace(footage, shot_edges=edges, usable=footage.usable & ~kept & ~dropped), spans


def _marked(ranges: tuple[Range, ...], footage: Footage) -> np.ndarray:
    marks = np.zeros(len(footage.usable), bool)
    for start, end in ranges:
        if start >= footage.ticks[-1]:
            raise InputError(
                f"the range from {format_time(start)} starts after the video's end at "
                f"{format_time(footage.ticks[-1])}; give times in the source video"
            )
        marks[slice(*footage.steps_between(start, end))] = True
    return marks
