"""A transcript as the models read it: its sentences' vectors, and its terms.

Shapes:  S: sentences    C: the sentence encoder's width
"""

from dataclasses import dataclass

import numpy as np

from videograph.data.records.speech import Transcript
from videograph.models.sentences.encoder import SentenceEncoder
from videograph.pipeline.talks.outline import leading_terms
from videograph.pipeline.talks.terms import find_terms
from videograph.pipeline.talks.wording import fluent

VERSION = 1
_GUIDE_TERMS = 8


@dataclass(frozen=True)
class Reading:
    vectors: np.ndarray  # (S, C) float16, of unit length
    word_counts: np.ndarray  # (S,)
    terms_of_sentence: list[list[str]]
    term_weights: dict[str, float]
    subject: np.ndarray  # (C,) the vector of the talk's leading terms


def read_talk(transcript: Transcript, encoder: SentenceEncoder) -> Reading:
    sentences = list(map(fluent, transcript.sentences))
    vectors = encoder.encode(sentences).astype(np.float16)
    terms = find_terms(sentences, encoder)
    leading = leading_terms(terms.of_sentence, terms.weights, _GUIDE_TERMS)
    subject = encoder.encode([", ".join(leading)])[0]
    return Reading(vectors, terms.word_counts, terms.of_sentence, terms.weights, subject)


def pauses_before(transcript: Transcript) -> np.ndarray:
    """(S,) seconds. The first sentence has none."""
    return np.append(0, transcript.start_seconds[1:] - transcript.end_seconds[:-1]).clip(min=0)
