"""How important each sample is, and what was chosen.

Shapes:  T: samples    N: regions of a sample
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Scores:
    by_iteration: np.ndarray  # (T, iterations + 1) importance, 0 to 1, as the graphs are refined
    dominance: np.ndarray  # (T, N) 0 to 1, within each sample

    @property
    def values(self) -> np.ndarray:
        return self.by_iteration[:, -1]


@dataclass(frozen=True)
class Selection:
    """The chosen shots, in time order. An end is the time of the first frame left out.

    There are none only when a query has no match.
    """

    start_seconds: np.ndarray
    end_seconds: np.ndarray
    scores: np.ndarray

    def __post_init__(self) -> None:
        if (self.end_seconds <= self.start_seconds).any():
            raise ValueError("a shot may not be empty")

    @property
    def duration_seconds(self) -> float:
        return float((self.end_seconds - self.start_seconds).sum())
