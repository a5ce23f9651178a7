"""A query, as it is looked for in speech. All that does not depend on the video is done once."""

import re
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from videograph.models.sentences.encoder import SentenceEncoder
from videograph.pipeline.search.spoken.numbers import NUMBER_LANGUAGES, with_digits
from videograph.pipeline.search.spoken.spelling import stem, terms_of, words_of, words_with_digits
from videograph.pipeline.talks.terms import everyday_words

_DOUBLE_QUOTES = '"\u201c\u201d\u201e\u00ab\u00bb\u300c\u300d\u300e\u300f\uff02'
_QUOTED = re.compile(f"[{_DOUBLE_QUOTES}]([^{_DOUBLE_QUOTES}]+)[{_DOUBLE_QUOTES}]")


@dataclass(frozen=True)
class SpokenQuery:
    text: str
    vector: np.ndarray  # (C,) of unit length
    quotes: list[str]  # what stands in quotation marks, as it was typed
    # For a full-text index of `Passages.terms`. Each is one or more of its words, in order.
    terms: list[str]  # a video that has more of these is likelier to have a hit
    phrases: list[str]  # a video that lacks any of these has none

    @classmethod
    def of(cls, text: str, encoder: SentenceEncoder) -> "SpokenQuery":
        quotes = [quote for quote in _QUOTED.findall(text) if words_of(quote)]
        words = (word for code in NUMBER_LANGUAGES for word in words_with_digits(text, code))
        terms = dict.fromkeys(stem(word) for word in words if word not in everyday_words())
        phrases = [phrase for quote in quotes for phrase in _without_number_words(quote)]
        return cls(text, encoder.encode([text])[0], quotes, list(terms), phrases)


def _without_number_words(quote: str) -> list[str]:
    """The runs of terms between them. How a number is indexed depends on the talk's language."""

    def is_number(word: str) -> bool:
        return any(with_digits(word, code) != word for code in NUMBER_LANGUAGES)

    runs = [
        run
        for number, run in groupby(words_of(quote), is_number)
        if not number
        for run in [list(run)]
    ]
    return list(filter(None, (" ".join(terms_of(" ".join(run), "")) for run in runs)))
