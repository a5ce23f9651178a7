"""A talk's keywords, and the titles and key sentences of its parts. None of this runs a model."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from videograph.data.records.speech import SentenceScores
from videograph.pipeline.talks.terms import UNSPACED, mentions

_TITLE_TERMS = 3
_LEANING_DISCOUNT = 0.6  # of its value, for a key sentence that needs the one before it


def keywords(scores: SentenceScores, count: int = 8) -> list[str]:
    """What the whole talk is about, the most telling first."""
    return leading_terms(scores.terms_of_sentence, scores.term_weights, count)


def leading_terms(
    terms_of_sentence: Sequence[Sequence[str]], weights: Mapping[str, float], count: int
) -> list[str]:
    uses = _count_sentences(terms_of_sentence)
    return _best({term: uses[term] * weights[term] for term in uses}, count)


def parts(scores: SentenceScores) -> list[range]:
    """The numbers of each part's sentences."""
    starts = np.flatnonzero(np.diff(scores.part_of_sentence, prepend=-1)).tolist()
    return [range(*ends) for ends in pairwise([*starts, len(scores.part_of_sentence)])]


def titles(scores: SentenceScores, spans: Iterable[Iterable[int]]) -> list[str]:
    """For each span of sentences, the terms that set it apart from the rest of the talk.

    A span that has no term gets "".
    """
    everywhere = _count_sentences(scores.terms_of_sentence)
    found = []
    for span in spans:
        here = _count_sentences(scores.terms_of_sentence[index] for index in span)
        # Often said here, and mostly here. The 1 keeps down a term that is said only once.
        merits = {
            term: uses * math.sqrt(uses / (everywhere[term] + 1)) * scores.term_weights[term]
            for term, uses in here.items()
        }
        terms = _best(merits, _TITLE_TERMS)
        title = ("\N{IDEOGRAPHIC COMMA}" if UNSPACED.match("".join(terms)) else ", ").join(terms)
        found.append(title[:1].upper() + title[1:] if terms and terms[0].islower() else title)
    return found


def key_sentences(scores: SentenceScores, span: Iterable[int], count: int = 3) -> list[int]:
    """The numbers of the span's best sentences to read alone, in order of time."""

    def merit(index: int) -> float:
        return scores.values[index] * (_LEANING_DISCOUNT if scores.leans_back[index] else 1)

    return sorted(sorted(span, key=merit, reverse=True)[:count])


def _count_sentences(terms_of_sentence: Iterable[Sequence[str]]) -> Counter[str]:
    return Counter(term for terms in terms_of_sentence for term in dict.fromkeys(terms))


def _best(merits: Mapping[str, float], count: int) -> list[str]:
    """The terms of most merit, without one that repeats another ("branch", "main branch")."""
    chosen: list[str] = []
    for term in sorted(merits, key=merits.__getitem__, reverse=True):
        if len(chosen) == count:
            break
        if not any(mentions(term, other) or mentions(other, term) for other in chosen):
            chosen.append(term)
    return chosen
