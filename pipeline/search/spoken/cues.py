"""How each sentence of a talk, and what is said around it, matches a query.

Shapes:  S: sentences    K: the query's keywords    C: the sentence encoder's width
"""

import numpy as np

from videograph.data.records.passages import Passages
from videograph.pipeline.search.spoken.occurrences import sentences_with
from videograph.pipeline.search.spoken.query import SpokenQuery

Cues = dict[str, np.ndarray]  # each (S,), by name

_REACH_SECONDS = {"near": 15.0, "around": 45.0, "far": 150.0}  # on either side of a sentence
_FEWEST_SENTENCES = 20  # a talk with fewer counts as having so many, like the shortest in training
_TINY = 1e-6


class Comparison:
    """One query against one talk.

    `common` (C,) is what all speech shares. Without it, a vector says what is particular to its
    sentence, and small talk is no longer close to every query.
    """

    def __init__(self, passages: Passages, query: SpokenQuery, common: np.ndarray) -> None:
        self.passages, self.keywords = passages, query.keywords[passages.language]
        vectors, scales = passages.vectors.astype(np.float32), passages.vector_scales
        cosines = vectors @ query.vector * scales

        def centred_cosines(centre: np.ndarray) -> np.ndarray:
            along, offset = vectors @ centre * scales, query.vector - centre
            squares = (1 - 2 * along + centre @ centre) * (offset @ offset)
            return (cosines - along - centre @ offset) / np.sqrt(squares.clip(min=0.05))

        lengths = np.expm1(passages.worth)
        self.likeness = centred_cosines(common)
        self._likeness_in_talk = centred_cosines(lengths * scales @ vectors / (lengths.sum() + 1))

        middles = (passages.start_seconds + passages.end_seconds) / 2
        self._reaches = {
            name: (middles.searchsorted(middles - seconds), middles.searchsorted(middles + seconds))
            for name, seconds in _REACH_SECONDS.items()
        }
        self._is_said = np.zeros((len(passages), len(self.keywords)), np.float32)  # (S, K)
        for column, keyword in enumerate(self.keywords):
            self._is_said[sentences_with(passages, keyword.term), column] = 1
        self._weights = np.array([keyword.weight for keyword in self.keywords], np.float32)
        self.share_said = self._is_said @ self._weights / (self._weights.sum() + _TINY)
        # For each reach, (S, K): a half if the keyword is said once within it, and at most 1.
        self._stress = {
            reach: uses / (uses + 1)
            for reach, uses in self._sums_within_reach(self._is_said).items()
        }

    def relevance_cues(self) -> Cues:
        """How a sentence stands against the rest of its talk."""
        worth = self.passages.worth
        # A keyword counts for more the fewer sentences of this talk have it.
        weights = np.log((len(worth) + 1) / (self._is_said.sum(axis=0) + 0.5))
        weights /= np.linalg.norm(weights) + _TINY
        cues = {"worth": worth, "likeness": self.likeness, "keywords": self._is_said @ weights}
        sums = self._sums_within_reach(np.column_stack([self._likeness_in_talk * worth, worth]))
        for reach, stress in self._stress.items():
            cues[f"likeness_{reach}"] = sums[reach][:, 0] / (sums[reach][:, 1] + 1)
            cues[f"keywords_{reach}"] = stress @ weights
        return cues

    def presence_cues(self) -> Cues:
        """How well it matches by a measure that holds for any talk."""
        worth, ones = self.passages.worth, np.ones(len(self.passages), np.float32)
        weights, total = self._weights, self._weights.sum() + _TINY
        has_any = self.share_said > 0  # small talk is no match for being near a keyword
        return {
            "likeness": self.likeness,
            "worth": worth,
            "likeness_by_worth": self.likeness * worth,
            "talk_size": ones * np.log(max(len(ones), _FEWEST_SENTENCES)),
            "query_size": ones * np.log1p(total),
            "keywords_near": has_any * np.log1p((self._stress["near"] > 0) @ weights),
            "keywords_far": has_any * (self._stress["far"] @ weights) / np.sqrt(total),
            "keywords_unsaid": ones * np.log1p(~self._is_said.any(axis=0) @ weights),
        }

    def has_required(self) -> np.ndarray:
        """(S,) whether a sentence has one of the names and numbers, and the others are near."""
        required = [keyword.is_required for keyword in self.keywords]
        if not any(required):
            return np.ones(len(self.passages), bool)
        are_near = self._stress["near"][:, required].all(axis=1)
        return self._is_said[:, required].any(axis=1) & are_near

    def has_all(self) -> np.ndarray:
        """(S,) whether a sentence has every keyword."""
        return self._is_said.sum(axis=1) == max(len(self.keywords), 1)

    def _sums_within_reach(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        totals = np.zeros((len(rows) + 1, rows.shape[1]), np.float32)
        np.cumsum(rows, axis=0, out=totals[1:])
        return {
            name: totals.take(stops, axis=0) - totals.take(firsts, axis=0)
            for name, (firsts, stops) in self._reaches.items()
        }
