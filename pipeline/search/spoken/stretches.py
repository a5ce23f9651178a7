"""From each sentence's relevance to the runs of sentences that are worth playing.

Shapes:  S: sentences
"""

from collections.abc import Iterator, Sequence

import numpy as np

from videograph.pipeline.search.spoken.cues import Comparison
from videograph.pipeline.search.spoken.occurrences import Run
from videograph.pipeline.search.spoken.passages import LONGEST_HIT_SECONDS

# Relevance comes mostly from the context, which neighbours share. So a hit is trimmed by what each
# sentence says itself: its likeness, plus this much if it has all the keywords.
_KEYWORDS_AS_LIKENESS = 0.5
_CHANCE_LIKENESS = 0.1  # unrelated sentences often have this much
# A hit's first and last sentences match at least this share as well as its best, by the number of
# keywords. The answer to a long query is spread over more of them.
_EDGE_SHARES = {3: 0.45, 7: 0.2}
# What is said this soon before or after a hit is no other hit, unless it has every keyword.
_APART_SECONDS = 10.0


class Stretches:
    """Hands out runs of sentences that are apart from each other, and from those `taken`."""

    def __init__(
        self, comparison: Comparison, relevance: np.ndarray, taken: Sequence[Run] = ()
    ) -> None:
        starts, ends = comparison.passages.start_seconds, comparison.passages.end_seconds
        self._starts, self._ends = starts, ends
        self._left = relevance * comparison.has_required()  # 0 where a sentence is not free
        self._has_all = comparison.has_all()
        self._own_match = np.sqrt(comparison.passages.worth + 0.01) * (
            (comparison.likeness - _CHANCE_LIKENESS).clip(min=0.01)
            + _KEYWORDS_AS_LIKENESS * comparison.share_said
        )
        counts, shares = zip(*_EDGE_SHARES.items(), strict=True)
        self._edge_share = np.interp(len(comparison.keywords), counts, shares)
        # Of the longest run that may start with each sentence.
        self._stops = ends.searchsorted(starts + LONGEST_HIT_SECONDS + 1e-9, "right")
        for run in taken:
            self._take(*run)

    def most_relevant(self) -> Iterator[tuple[Run, float]]:
        """Best first, each with the total relevance that it had before it was trimmed."""
        totals = np.zeros(len(self._left) + 1)
        while True:
            np.cumsum(self._left, out=totals[1:])
            sums = totals[self._stops] - totals[:-1]
            first = int(sums.argmax())
            if sums[first] <= 0:
                return
            run = self._trimmed(first, self._stops[first])
            self._take(*run)
            yield run, float(sums[first])

    def free_sentences(self, logits: np.ndarray) -> Iterator[int]:
        """Those still free whose `logits` (S,) reach 0, highest first."""
        for sentence in sorted(np.flatnonzero(logits >= 0).tolist(), key=lambda n: -logits[n]):
            if self._left[sentence] > 0:
                self._take(sentence, sentence + 1)
                yield sentence

    def _trimmed(self, first: int, stop: int) -> Run:
        matches = self._own_match[first:stop] * (self._left[first:stop] > 0)
        best = first + int(matches.argmax())
        if self._has_all[best]:  # then a sentence with less adds nothing
            matches = matches * self._has_all[first:stop]
        kept = first + np.flatnonzero(matches >= self._edge_share * matches.max())
        gaps = self._starts[kept[1:]] - self._ends[kept[:-1]]
        group = np.append(0, np.cumsum(gaps > _APART_SECONDS))  # what lies beyond is another hit
        kept = kept[group == group[kept.searchsorted(best)]]
        return int(kept[0]), int(kept[-1]) + 1

    def _take(self, first: int, stop: int) -> None:
        start, end = self._starts[first], self._ends[stop - 1]
        near, reaching = self._ends.searchsorted(
            [start - _APART_SECONDS, start - LONGEST_HIT_SECONDS]
        )
        nearby = slice(near, self._starts.searchsorted(end + _APART_SECONDS))
        self._left[nearby] *= self._has_all[nearby]
        self._left[first:stop] = 0
        self._stops[reaching:stop] = np.minimum(self._stops[reaching:stop], first)
