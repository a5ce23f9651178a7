"""Spans of steps or samples: pairs of the first one, and the first one left out."""

from collections.abc import Iterable

import numpy as np

Span = tuple[int, int]


def runs_of(marks: np.ndarray) -> list[Span]:
    """The spans in which a boolean array is true."""
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def marks_of(spans: Iterable[Span], length: int) -> np.ndarray:
    marks = np.zeros(length, bool)
    for first, stop in spans:
        marks[first:stop] = True
    return marks
