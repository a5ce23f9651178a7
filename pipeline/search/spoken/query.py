"""A query, as it is looked for in speech. All that does not depend on the video is done once."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby

import numpy as np
import regex

from videograph.models.sentences.encoder import SentenceEncoder
from videograph.pipeline.search.spoken.numbers import NUMBER_LANGUAGES, may_be_in_number
from videograph.pipeline.search.spoken.spelling import stem, terms_of, words_of, words_with_digits
from videograph.pipeline.talks.terms import UNSPACED, everyday_words

_MARKS = '"\u201c\u201d\u201e\u00ab\u00bb\u2039\u203a\u300c\u300d\u300e\u300f\uff02'
# After a digit a mark means inches. A single one is an apostrophe, except around whole words.
_QUOTED = re.compile(
    f"(?<![0-9])[{_MARKS}]([^{_MARKS}]+)[{_MARKS}]"
    r"|(?<!\S)['\u2018\u201a](\S.*?)['\u2019\u2018](?!\w)"
)
_LETTERS = regex.compile(r"[\p{L}\p{M}]+")
_PARTICLES = regex.compile(r"^[的了是在和\p{Hiragana}]+|[的了\p{Hiragana}]+$")
_COMMON_NATS, _RARE_NATS = 8.0, 14.0  # a keyword's weight rises to 1 between these rarities
_FUNCTION_WORD_NATS = 9.5  # "une", "dans" and "nicht" are commoner than this, and "mer" is not
_LEAST_WEIGHT = 0.1
_MOST_KEYWORDS_TO_REQUIRE = 4  # a longer query may be answered without its names and numbers
_NO_NAMES = ("de", "")  # German gives every noun a capital, and others may have another script
_UNKNOWN_WORD_NATS = 18.0  # a word this rare is a name if it has a capital


@dataclass(frozen=True)
class Keyword:
    term: str  # as `Passages.terms` spells it
    weight: float  # 0 to 1: how rare it is in writing at large
    is_required: bool  # a name or a number, which nothing of like meaning can stand for


@dataclass(frozen=True)
class Phrase:
    """Words to find exactly, in the two spellings that they may have in a talk."""

    words: list[str]
    with_digits: dict[str, list[str]]  # by the talk's language

    @classmethod
    def of(cls, text: str) -> "Phrase":
        return cls(words_of(text), {c: words_with_digits(text, c) for c in NUMBER_LANGUAGES})


@dataclass(frozen=True)
class SpokenQuery:
    vector: np.ndarray  # (C,) of unit length
    whole: Phrase
    quotes: list[Phrase]  # what stands in quotation marks
    keywords: dict[str, list[Keyword]]  # by the talk's language, in which numbers are read
    # For a full-text index of `Passages.terms`. Each is one or more of its words, in order.
    terms: list[str]  # a video that has more of these is likelier to have a hit
    phrases: list[str]  # a video that lacks any of these has none

    @classmethod
    def of(cls, text: str, encoder: SentenceEncoder) -> "SpokenQuery":
        whole, quoted = Phrase.of(text), ["".join(groups) for groups in _QUOTED.findall(text)]
        quoted = list(filter(words_of, quoted))
        keywords = _keywords(text, whole, encoder)
        terms = [keyword.term for found in keywords.values() for keyword in found]
        return cls(
            encoder.encode([_QUOTED.sub(r"\1\2", text)])[0],
            whole,
            list(map(Phrase.of, quoted)),
            keywords,
            list(dict.fromkeys(terms)) or _indexed_phrases(text),
            [phrase for quote in quoted for phrase in _indexed_phrases(quote)],
        )


def _keywords(text: str, whole: Phrase, encoder: SentenceEncoder) -> dict[str, list[Keyword]]:
    rarity = cache(encoder.rarity)
    accented = _accented_words(text)
    names = {"".join(words_of(w)) for w in _LETTERS.findall(text) if _is_name(w, rarity)}

    def keyword(word: str, language: str, is_short: bool) -> Keyword:
        if word[0].isdigit():
            return Keyword(stem(word), 1.0, is_short)
        nats = rarity(accented.get(word, word))
        weight = float(np.interp(nats, [_COMMON_NATS, _RARE_NATS], [_LEAST_WEIGHT, 1]))
        is_name = word in names and language not in _NO_NAMES
        return Keyword(" ".join(map(stem, words_of(word))), weight, is_short and is_name)

    def is_function_word(word: str, language: str) -> bool:
        """Our list of everyday words is English. Elsewhere they are the commonest."""
        if language == "en" or not word.isalpha() or UNSPACED.match(word):
            return False
        return rarity(accented.get(word, word)) < _FUNCTION_WORD_NATS

    content_words = cache(lambda words: _content_words(words, encoder))
    keywords = {}
    for language, words in whole.with_digits.items():
        content = [w for w in content_words(tuple(words)) if not is_function_word(w, language)]
        if "1" not in whole.words and len(words) > 1:  # "one" is seldom meant as a number
            content = [word for word in content if word != "1"]
        is_short = len(content) <= _MOST_KEYWORDS_TO_REQUIRE
        found = (keyword(word, language, is_short) for word in content)
        keywords[language] = list({keyword.term: keyword for keyword in found}.values())
    return keywords


def _is_name(word: str, rarity: Callable[[str], float]) -> bool:
    """A capital alone does not tell: people type "Global Warming" too."""
    if not word[0].isupper():
        return False
    return rarity(word) < rarity(word.lower()) or rarity(stem(word.lower())) > _UNKNOWN_WORD_NATS


def _content_words(words: Sequence[str], encoder: SentenceEncoder) -> list[str]:
    """Where writing has no spaces, the encoder's pieces stand for words."""
    content: list[str] = []
    for is_unspaced, run in groupby(words, lambda word: bool(UNSPACED.match(word))):
        if is_unspaced:
            content += filter(None, (_PARTICLES.sub("", p) for p in encoder.pieces("".join(run))))
        else:
            content += (word for word in run if word not in everyday_words())
    return [word for word in content if not re.fullmatch("[a-z]|re|ve|ll", word)]  # "it's", "l'eau"


def _indexed_phrases(text: str) -> list[str]:
    """The runs of terms between the number words, whose terms depend on the talk's language."""
    accented = _accented_words(text)
    groups = groupby(words_of(text), lambda word: may_be_in_number(accented.get(word) or word))
    runs = (" ".join(run) for is_number, run in groups if not is_number)
    return list(filter(None, (" ".join(terms_of(run, "")) for run in runs)))


def _accented_words(text: str) -> dict[str, str]:
    """The words in lower case as they were typed, by their plain spelling."""
    return {"".join(words_of(word)): word.lower() for word in _LETTERS.findall(text)}
