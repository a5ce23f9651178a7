"""Where a query is said in one video.

Shapes:  S: sentences
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from videograph.data.records.passages import Passages
from videograph.data.records.search import SPEECH, Hit
from videograph.pipeline.search.spoken.cues import Comparison
from videograph.pipeline.search.spoken.model import Presence, SpokenModel, shipped_model
from videograph.pipeline.search.spoken.occurrences import Run, exact_runs
from videograph.pipeline.search.spoken.passages import LONGEST_HIT_SECONDS
from videograph.pipeline.search.spoken.query import SpokenQuery
from videograph.pipeline.search.spoken.stretches import Stretches
from videograph.pipeline.talks.terms import UNSPACED

__all__ = ["VERSION", "SpokenQuery", "said_in"]

VERSION = 5  # raise it with new weights too
_NEAR_MISSES = 3  # the search ends once so many stretches have fallen under the threshold
_RIVAL_PENALTY = 0.5  # taken from a hit's logit for each factor of e in relevance that it trails by
# The range of scores for a phrase in quotes, and the least for a query that is said word for word.
_QUOTED_SCORES, _VERBATIM_FLOOR = (0.9, 1.0), (0.5, 0.6)


@dataclass(frozen=True)
class _Scored:
    run: Run
    score: float


def said_in(passages: Passages, query: SpokenQuery, model: SpokenModel | None = None) -> list[Hit]:
    """Best first. They do not overlap, and the last few may be under the threshold."""
    exact = exact_runs(passages, query)
    if not len(passages) or not query.whole.words or (query.quotes and not exact):
        return []
    model = model or shipped_model()
    comparison = Comparison(passages, query, model.common)
    relevance, presence = model.relevance(comparison), model.presence(comparison)

    def score_of(logit: float) -> float:
        return 0.5 + 0.5 * math.tanh(model.score_slope * logit / 2)

    either, found = np.maximum(*presence), []
    for run, logit in zip(exact, _exact_logits(exact, relevance, either), strict=True):
        (low, high), score = _QUOTED_SCORES if query.quotes else _VERBATIM_FLOOR, score_of(logit)
        floor = low + (high - low) * score
        found.append(_Scored(run, floor if query.quotes else max(floor, score)))
    if not query.quotes:
        ceiling = max((scored.score for scored in found), default=1.0)  # the very words come first
        found += [
            _Scored(run, min(ceiling, score_of(logit)))
            for run, logit in _likely_runs(comparison, relevance, presence, exact)
        ]
    found.sort(key=lambda scored: -scored.score)
    return [_hit(passages, scored, either) for scored in found]


def _exact_logits(runs: list[Run], relevance: np.ndarray, presence: np.ndarray) -> list[float]:
    """All have the same words, so they share the best one's presence, and relevance orders them."""
    if not runs:
        return []
    firsts = [first for first, _ in runs]
    shares = np.log(relevance[firsts] / relevance[firsts].max())
    return (presence[firsts].max() + _RIVAL_PENALTY * shares).tolist()


def _likely_runs(
    comparison: Comparison, relevance: np.ndarray, presence: Presence, exact: list[Run]
) -> Iterator[tuple[Run, float]]:
    """Runs with their logits. No match scores above one that is more relevant."""
    stretches = Stretches(comparison, relevance, exact)
    best_total = max((float(relevance[slice(*run)].sum()) for run in exact), default=0.0)
    ceiling, misses = math.inf, 0
    for run, total in stretches.most_relevant():
        best_total = max(best_total, total)
        logit = float(presence.by_words[slice(*run)].max()) + _RIVAL_PENALTY * math.log(
            total / best_total
        )
        # A sentence that means the same matches, however little its surroundings do.
        logit = min(max(logit, float(presence.by_meaning[slice(*run)].max())), ceiling)
        yield run, logit
        if logit >= 0:
            ceiling = logit
        elif (misses := misses + 1) == _NEAR_MISSES:
            break
    for sentence in stretches.free_sentences(presence.by_meaning):
        yield (sentence, sentence + 1), min(float(presence.by_meaning[sentence]), ceiling)


def _hit(passages: Passages, scored: _Scored, presence: np.ndarray) -> Hit:
    first, stop = scored.run
    starts, ends = passages.start_seconds, passages.end_seconds
    start, end = float(starts[first]), float(ends[stop - 1])
    best = first + int(presence[first:stop].argmax())
    best_seconds = float(starts[best] + ends[best]) / 2
    if end - start > LONGEST_HIT_SECONDS:  # a phrase runs from one long sentence into another
        best_seconds = float(ends[first])
        start = min(max(start, best_seconds - LONGEST_HIT_SECONDS / 2), end - LONGEST_HIT_SECONDS)
        end = start + LONGEST_HIT_SECONDS
    sentences = passages.sentences[first:stop]
    words = ("" if UNSPACED.match(sentences[-1]) else " ").join(sentences)
    return Hit(start, end, scored.score, best_seconds, SPEECH, words)
