"""The videos of a folder as a collection to search."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass

import numpy as np

from videograph.data.records.passages import Passages
from videograph.data.records.search import Ranking
from videograph.pipeline.search.clips import Clips
from videograph.pipeline.search.ranking import Found
from videograph.pipeline.search.spoken.hits import SpokenQuery


@dataclass(frozen=True)
class CachedVideos:
    """Each is known by its number, and loaded only while it is looked at.

    There is no shortlist, since a video takes less time to score than to load.
    """

    numbers: Sequence[int]
    clips: Callable[[int], Clips]
    passages: Callable[[int], Passages]

    def pictured(self, direction: np.ndarray, count: int) -> Sequence[int]:
        return self.numbers

    def spoken(self, query: SpokenQuery, count: int) -> Sequence[int]:
        return self.numbers


def as_ranking(found: Found[int]) -> Ranking:
    videos = np.array([number for number, _ in found.hits], int)
    rows = [astuple(hit) for _, hit in found.hits]
    starts, ends, scores, best, kinds, words = ([row[i] for row in rows] for i in range(6))
    times_and_scores = np.array(starts), np.array(ends), np.array(scores)
    return Ranking(videos, *times_and_scores, best, kinds, words, found.has_more)
