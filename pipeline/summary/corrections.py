"""The user's corrections to a cut: time ranges to keep, and time ranges to drop."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from videograph.data.errors import InputError
from videograph.data.times import format_time, parse_ranges
from videograph.pipeline.summary.footage import Footage


@dataclass(frozen=True)
class Corrections:
    keep: list[tuple[float, float]]
    drop: list[tuple[float, float]]

    @classmethod
    def parse(cls, keep: str, drop: str) -> "Corrections":
        own = cls(parse_ranges(keep, "--keep"), parse_ranges(drop, "--drop"))
        if any(max(a[0], b[0]) < min(a[1], b[1]) for a in own.keep for b in own.drop):
            raise InputError("--keep and --drop overlap; give each moment to only one of them")
        return own

    def applied(self, footage: Footage) -> tuple[Footage, list[tuple[int, int]]]:
        """Gives the footage that is left to choose from, and the kept steps, shot by shot."""
        kept, dropped = (_marked(ranges, footage) for ranges in (self.keep, self.drop))
        turns = np.flatnonzero(np.diff(kept) | np.diff(dropped)) + 1
        edges = np.union1d(footage.shot_edges, turns)
        spans = [(int(a), int(b)) for a, b in pairwise(edges) if kept[a]]
        return replace(footage, shot_edges=edges, usable=footage.usable & ~kept & ~dropped), spans


def _marked(ranges: list[tuple[float, float]], footage: Footage) -> np.ndarray:
    marks = np.zeros(len(footage.usable), bool)
    for start, end in ranges:
        if start >= footage.ticks[-1]:
            raise InputError(
                f"the range from {format_time(start)} starts after the video's end at "
                f"{format_time(footage.ticks[-1])}; give times in the source video"
            )
        marks[slice(*footage.steps_between(start, end))] = True
    return marks
