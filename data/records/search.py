"""Where a query was found.

A score, from 0 to 1, estimates the chance that the query is there. It depends on the query and the
one video alone, so scores compare across videos, and between picture and speech.

Shapes:  T: samples
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `videograph --help` reads the threshold, and must not wait for NumPy
    import numpy as np

PICTURE, SPEECH = "picture", "speech"  # the kinds of hit
MATCH_THRESHOLD = 0.5  # a hit that scores less is not a match, unless the user asks for it


@dataclass(frozen=True)
class Hit:
    """A moment of one video in which the query is seen or said."""

    start_seconds: float
    end_seconds: float
    score: float
    best_seconds: float  # the time of the frame that shows it best
    kind: str = PICTURE
    words: str = ""  # what is said, in a hit of speech


@dataclass(frozen=True)
class Moments:
    """Where a query may be seen in one video, best first. Some are under the threshold."""

    start_seconds: np.ndarray
    end_seconds: np.ndarray
    scores: np.ndarray
    saliency: np.ndarray  # (T,) how well each sample shows the query


@dataclass(frozen=True)
class Ranking:
    """The matches of a query among several videos, best first, as the cache holds them."""

    videos: np.ndarray  # indices
    start_seconds: np.ndarray
    end_seconds: np.ndarray
    scores: np.ndarray
    best_seconds: list[float] = field(default_factory=list)
    kinds: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    has_more: bool = False  # whether other matches were left off the list

    def hits(self) -> list[tuple[int, Hit]]:
        arrays = self.start_seconds.tolist(), self.end_seconds.tolist(), self.scores.tolist()
        hits = map(Hit, *arrays, self.best_seconds, self.kinds, self.words)
        return list(zip(self.videos.tolist(), hits, strict=True))
