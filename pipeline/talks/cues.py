"""What the scorer is told of each sentence, besides its vector. No cue depends on the language.

Most are measured against the rest of their talk, so that a lecture's compare with a meeting's.

Shapes:  S: sentences    C: the sentence encoder's width
"""

from collections import Counter

import numpy as np

from videograph.data.records.speech import Transcript
from videograph.models.videograph.inputs import smooth
from videograph.pipeline.talks.reading import Reading, pauses_before
from videograph.pipeline.talks.terms import mentions

_NEAR, _FAR = 2.0, 8.0  # sentences: the deviations of two neighbourhoods
_RECENT = 10  # sentences within which a term is still fresh in the mind
_EDGE_SHARE = 0.05  # of a talk: its opening, and its close
_LIMIT = 3.0  # deviations, beyond which a cue says no more


def sentence_cues(
    transcript: Transcript, reading: Reading, guide: np.ndarray
) -> dict[str, np.ndarray]:
    """Each is (S,), and about 1 in size. `guide` is a vector (C,)."""
    seconds = (transcript.end_seconds - transcript.start_seconds).clip(0.2, 40)
    length, words = np.log(seconds) - 1, standardize(np.log1p(reading.word_counts))
    term_counts = np.array(list(map(len, reading.terms_of_sentence)))
    terms = standardize(np.log1p(term_counts))
    density = standardize(term_counts / (reading.word_counts + 5))
    position = (transcript.start_seconds - transcript.start_seconds[0]) / max(
        transcript.end_seconds[-1] - transcript.start_seconds[0], 1
    )
    pauses = np.log1p(pauses_before(transcript).clip(max=5))
    vectors = centred_vectors(reading)
    guided = standardize(reading.vectors @ guide)
    cues = {
        "length": length,
        "words": words,
        "terms": terms,
        "words_before": _shifted(words, 1),
        "words_after": _shifted(words, -1),
        "position": 2 * position - 1,
        "opening": 2 * np.exp(-position / _EDGE_SHARE),
        "close": 2 * np.exp((position - 1) / _EDGE_SHARE),
        # Those above are the simple baseline's.
        "density": density,
        "pace": standardize(np.log((reading.word_counts + 1) / (seconds + 0.3))),
        "words_near": standardize(smooth(words, _NEAR)),
        "words_far": standardize(smooth(words, _FAR)),
        "terms_near": standardize(smooth(terms, _NEAR)),
        "terms_far": standardize(smooth(terms, _FAR)),
        "pause_before": standardize(pauses),
        "pause_after": standardize(_shifted(pauses, -1)),
        "question": np.array([s.rstrip().endswith(("?", "\uff1f")) for s in transcript.sentences]),
        "like_before": _likeness(vectors, range(1, _RECENT)),
        "like_after": _likeness(vectors, range(-_RECENT + 1, 0)),
        "like_guide": guided,
        "like_guide_near": standardize(smooth(guided, _NEAR)),
    }
    return cues | _term_cues(reading)


def query_cues(
    reading: Reading, query: str, query_vector: np.ndarray, pick_logits: np.ndarray
) -> np.ndarray:
    """(S, 8): a sentence's worth, and how it and its neighbours match in meaning and in terms."""
    cosines = reading.vectors @ query_vector
    rows = [dict.fromkeys(terms) for terms in reading.terms_of_sentence]
    uses = Counter(term for row in rows for term in row)
    rarity = {term: np.log(len(rows) / uses[term]) for term in uses if mentions(query, term)}
    shared = np.log1p([sum(rarity.get(term, 0) for term in row) for row in rows])
    columns = [pick_logits, 5 * cosines, standardize(cosines), shared]
    for reach in (_NEAR, _FAR):
        columns += [standardize(smooth(cosines, reach)), smooth(shared, reach)]
    return np.column_stack(columns)


def centred_vectors(reading: Reading) -> np.ndarray:
    """(S, C), less what the talk's sentences share, such as its subject and its language."""
    vectors = reading.vectors.astype(np.float32)
    return vectors - np.average(vectors, axis=0, weights=reading.word_counts + 1).astype(np.float32)


def standardize(values: np.ndarray) -> np.ndarray:
    values = values.astype(np.float32)
    return ((values - values.mean()) / (values.std() + 1e-3)).clip(-_LIMIT, _LIMIT)


def _term_cues(reading: Reading) -> dict[str, np.ndarray]:
    """A sentence matters if it holds the talk's main terms, or brings in those that then recur."""
    rows = [set(terms) for terms in reading.terms_of_sentence]
    uses = Counter(term for row in rows for term in row)
    last_use: dict[str, int] = {}
    totals = np.zeros((len(rows), 4))
    for index, row in enumerate(rows):
        following = Counter(t for later in rows[index + 1 : index + 1 + _RECENT] for t in later)
        for term in sorted(row):
            prominence = reading.term_weights[term] * np.log(uses[term])
            is_first = term not in last_use
            is_fresh = is_first or index - last_use[term] > _RECENT
            taken_up = is_fresh * np.log1p(following[term])
            totals[index] += prominence, is_first * prominence, is_fresh, taken_up
            last_use[term] = index
    names = "main_terms", "first_mentions", "fresh_terms", "terms_taken_up"
    return dict(zip(names, map(standardize, np.log1p(totals.T)), strict=True))


def _likeness(vectors: np.ndarray, shifts: range) -> np.ndarray:
    products = [(vectors * _shifted(vectors, shift)).sum(axis=1) for shift in shifts]
    return standardize(np.sum(products, axis=0))


def _shifted(values: np.ndarray, shift: int) -> np.ndarray:
    """Each sentence gets the value of the one `shift` before it, or 0 if there is none."""
    sources = np.arange(len(values)) - shift
    shifted = values[sources.clip(0, len(values) - 1)]
    shifted[(sources < 0) | (sources >= len(values))] = 0
    return shifted
