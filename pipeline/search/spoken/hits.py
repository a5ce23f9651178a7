"""Where a query is said in one video.

Shapes:  S: sentences
"""

import re

import numpy as np

from videograph.data.records.passages import Passages
from videograph.data.records.search import Hit
from videograph.pipeline.search.spoken.query import SpokenQuery
from videograph.pipeline.search.spoken.spelling import words_of

__all__ = ["VERSION", "SpokenQuery", "said_in"]

VERSION = 1

_NEAR_MISSES = 3  # hits under the threshold that are given too
_LIKENESS_AT_THRESHOLD = 0.65


def said_in(passages: Passages, query: SpokenQuery) -> list[Hit]:
    """Best first. They do not overlap, and the last few may be under the threshold."""
    if not len(passages):
        return []
    likeness = passages.vectors @ query.vector * passages.vector_scales
    for term in query.terms:
        likeness += 0.4 / len(query.terms) * _holding(term, passages.terms, passages.term_offsets)
    scores = 1 / (1 + np.exp(-10 * (likeness - _LIKENESS_AT_THRESHOLD)))
    for quote in query.quotes:
        is_said = _holding(" ".join(words_of(quote)), passages.words, passages.word_offsets)
        scores = is_said * (scores > 0) * (1 + scores) / 2
    count = min((scores >= 0.5).sum() + _NEAR_MISSES, (scores > 0).sum())
    starts, ends = passages.start_seconds.tolist(), passages.end_seconds.tolist()
    return [
        Hit(starts[n], ends[n], float(scores[n]), starts[n], "speech", passages.sentences[n])
        for n in np.argsort(-scores, kind="stable")[:count]
    ]


def _holding(phrase: str, text: str, offsets: np.ndarray) -> np.ndarray:
    """(S,) whether the phrase starts in each sentence."""
    places = [found.start() for found in re.finditer(re.escape(f" {phrase}") + "(?= )", text)]
    return np.bincount(np.searchsorted(offsets, places, "right") - 1, minlength=len(offsets)) > 0
