"""Divides a talk into parts where its terms change.

Each part is taken to draw its terms from a distribution of its own, and the division that makes
the talk likeliest wins (Utiyama and Isahara 2001; Eisenstein and Barzilay 2008).

Shapes:  S: sentences    B: blocks of sentences, between which a part may start
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from videograph.data.records.speech import Transcript
from videograph.pipeline.talks.reading import pauses_before

_MAX_BLOCKS = 400  # so the search takes a bounded time, however long the talk
_MIN_BLOCK_SECONDS = 10.0


@dataclass(frozen=True)
class PartSettings:
    """Checked against people's chapter marks: see docs/benchmarks.md."""

    parts_per_root_minute: float = 1.2  # 4 parts in 10 minutes, 9 in an hour, and 19 in four
    prior_uses: float = 0.3  # that a part is credited with for each term, before it is read
    evenness: float = 3.0  # nats lost by a part of e times, or 1/e of, the mean length
    pause_nats: float = 3.0  # gained by a start, for each e-fold of the pause before it
    leaning_nats: float = 3.0  # lost by a start that leans on the sentence before
    min_seconds: float = 30.0  # of a part


def find_parts(
    transcript: Transcript,
    terms_of_sentence: Sequence[Sequence[str]],
    leans_back: np.ndarray,
    settings: PartSettings = PartSettings(),
) -> np.ndarray:
    """(S,) the number of each sentence's part, rising from 0."""
    # Long silences do not count, so a talk with a break in it has no more parts for that.
    pauses = pauses_before(transcript)
    steps = transcript.end_seconds - transcript.start_seconds + pauses.clip(max=5)
    clock = np.append(0, steps.cumsum())
    wanted = round(settings.parts_per_root_minute * math.sqrt(clock[-1] / 60))
    start_merits = settings.pause_nats * np.log1p(pauses.clip(max=20))
    start_merits -= settings.leaning_nats * leans_back
    edges = _block_edges(clock, start_merits)
    count = min(wanted, int(clock[-1] / (2 * settings.min_seconds)), len(edges) - 1)
    if count < 2:
        return np.zeros(len(transcript), int)

    seconds = (clock[edges] - clock[edges, None]).clip(min=1e-3)  # from the row's to the column's
    merits = _likelihoods(terms_of_sentence, edges, settings.prior_uses)
    merits += np.append(start_merits, 0)[edges, None]
    merits -= settings.evenness * np.log(seconds * count / clock[-1]) ** 2
    merits -= 1e6 * (seconds < settings.min_seconds)  # allowed only if nothing else is
    starts = edges[_best_division(merits, count)]
    return np.searchsorted(starts, np.arange(len(transcript)), side="right") - 1


def _block_edges(clock: np.ndarray, start_merits: np.ndarray) -> np.ndarray:
    """(B + 1,) sentence numbers: 0, the best start in each later stretch of time, and S."""
    stretches = clock[:-1] // max(_MIN_BLOCK_SECONDS, clock[-1] / _MAX_BLOCKS)
    order = np.lexsort((-start_merits, stretches))
    best = order[np.unique(stretches[order], return_index=True)[1]]
    return np.r_[0, best[1:], len(start_merits)]


def _likelihoods(
    terms_of_sentence: Sequence[Sequence[str]], edges: np.ndarray, prior_uses: float
) -> np.ndarray:
    """(B + 1, B + 1) the log likelihood of a part from the row's edge to the column's.

    A term's chance is its share of the part so far, with `prior_uses` added to every count.
    """
    rows = [sorted(set(terms)) for terms in terms_of_sentence]
    uses = Counter(term for row in rows for term in row)
    rows = [[term for term in row if uses[term] > 1] for row in rows]
    names, terms = np.unique([term for row in rows for term in row], return_inverse=True)
    offsets = np.append(0, np.cumsum(list(map(len, rows))))[edges]
    earlier_uses = np.zeros(len(terms), int)  # of the same term, in the whole talk
    earlier_uses[np.argsort(terms, kind="stable")] = np.concatenate(
        [np.zeros(0, int), *map(np.arange, np.bincount(terms))]
    )
    likelihoods = np.full((len(edges), len(edges)), -np.inf)
    for edge, first in enumerate(offsets[:-1]):
        before_part = np.bincount(terms[:first], minlength=len(names))
        in_part = earlier_uses[first:] - before_part[terms[first:]]
        chances = (in_part + prior_uses) / (np.arange(len(in_part)) + prior_uses * len(names))
        totals = np.append(0, np.log(chances).cumsum())
        likelihoods[edge, edge + 1 :] = totals[offsets[edge + 1 :] - first]
    return likelihoods


def _best_division(merits: np.ndarray, count: int) -> list[int]:
    """The first edge of each of `count` parts, for the greatest total merit."""
    totals, previous_edges = merits[0], []
    for _ in range(count - 1):
        candidates = totals[:, None] + merits
        previous_edges.append(candidates.argmax(axis=0))
        totals = candidates.max(axis=0)
    starts = [len(merits) - 1]
    for previous in reversed(previous_edges):
        starts.append(int(previous[starts[-1]]))
    return [0, *starts[:0:-1]]
