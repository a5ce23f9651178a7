"""Guessing which videos say a query, from the sketches and the full-text index alone.

The guess mimics the logit that `said_in` gives a video's best sentence, and its weights are rounded
from that model's. They only order the shortlist, and no score depends on them.

Shapes:  S: sentences    C: the sentence encoder's width    V: one more than the greatest video id
"""

import numpy as np

from videograph.data.library.contents import Contents
from videograph.data.library.sketches import Sketch, SketchIndex
from videograph.data.library.vectors import in_blocks
from videograph.data.records.passages import Passages
from videograph.pipeline.search.spoken.hits import SpokenQuery
from videograph.pipeline.search.spoken.model import shipped_model

_MEANING_WEIGHT = 2.0  # of a sentence's likeness, times one plus its worth
_KEYWORD_WEIGHT = 5.0  # of how much the video uses the query's keywords
_UNSAID_WEIGHT = 2.5  # against the keywords that it lacks
_LENGTH_WEIGHT = 1.2  # against the log of its sentence count, since a long talk says most things
_FEWEST_SENTENCES = 20  # a shorter talk counts as this long
_FEWEST_WORDS = 3  # a shorter sentence is found by its words alone


def sketch_of_sentences(passages: Passages) -> Sketch:
    kept = passages.worth >= min(np.log1p(_FEWEST_WORDS - 0.5), passages.worth.max())
    rows = _particular(passages.unit_vectors()[kept]) * (1 + passages.worth[kept, None])
    handicap = _LENGTH_WEIGHT * np.log(max(len(passages), _FEWEST_SENTENCES))
    return Sketch.of(list(in_blocks(_MEANING_WEIGHT * rows)), np.full(len(rows), -handicap))


def likeliest_speakers(contents: Contents, index: SketchIndex, query: SpokenQuery) -> np.ndarray:
    """Video ids, best first. Those that lack a quoted phrase, a name or a number are left out."""
    guesses = index.guess(contents.connection, _particular(query.vector))
    logits = np.full(guesses.videos.max(initial=0) + 1, -np.inf)  # (V,)
    np.maximum.at(logits, guesses.videos, guesses.products)

    # A number is spelled in the talk's language, so a term is required only if it is in all.
    by_language = list(query.keywords.values())
    weights = {keyword.term: keyword.weight for keywords in by_language for keyword in keywords}
    required = set.intersection(*({k.term for k in ks if k.is_required} for ks in by_language))
    weights = {term: weights.get(term, 1.0) for term in query.terms}
    used, unsaid = np.zeros(len(logits)), np.zeros(len(logits))
    for term in {*weights, *query.phrases}:
        uses = contents.uses_of(term, len(logits))
        used += weights.get(term, 0) * uses
        unsaid += weights.get(term, 0) * (uses == 0)
        if term in (query.phrases if query.quotes else required):
            logits[uses == 0] = -np.inf
    logits += _KEYWORD_WEIGHT * used / np.sqrt(sum(weights.values()) or 1)
    logits -= _UNSAID_WEIGHT * np.log1p(unsaid)
    return np.argsort(-logits)[: np.isfinite(logits).sum()]


def _particular(vectors: np.ndarray) -> np.ndarray:
    """Unit vectors, without what all speech shares."""
    centred = vectors - shipped_model().common
    return centred / np.linalg.norm(centred, axis=-1, keepdims=True).clip(min=0.2)
