"""One spelling for what is typed and what is transcribed, so that the two can be compared."""

import re
import unicodedata

import regex
from Stemmer import Stemmer

from videograph.pipeline.search.spoken.numbers import with_digits
from videograph.pipeline.talks.terms import UNSPACED_SCRIPTS

HESITATIONS = ("uh", "um", "uhm", "erm", "mm", "hmm", "euh", "ahm")

_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED_SCRIPTS}]]"
# Where writing has no spaces, each character is a word. "3.5" and "C++" are one word each.
_WORD = regex.compile(
    rf"(?V1)[{UNSPACED_SCRIPTS}]|(?:{_LETTER}|(?<=\d)\.(?=\d))+(?:(?<=\b[a-z])(?:\+\+|#))?"
)
# The accents of Latin, Greek and Cyrillic letters, and the vowel marks of Hebrew and Arabic.
_ACCENTS = re.compile("[\u0300-\u036f\u05b0-\u05bd\u064b-\u0652]")
_PLAIN_LETTERS = str.maketrans(
    {"œ": "oe", "æ": "ae", "ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "\u02bc": "'"}
)
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}([,.' ])\d{3}(?:\1\d{3})*(?!\d)")
_DECIMAL = re.compile(r"(?<![\d.,])(\d+)[.,](\d+)(?![.,]?\d)")
_STEMMER = Stemmer("english", 0)  # with no cache, so that threads can share it


def words_of(text: str) -> list[str]:
    """Without case, accents or punctuation. "1,000" is "1000", and "2,50" is "2.5"."""
    text = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN_LETTERS)
    text = unicodedata.normalize("NFC", _ACCENTS.sub("", text))
    text = _THOUSANDS.sub(lambda number: number[0].replace(number[1], ""), text)
    text = _DECIMAL.sub(lambda number: f"{number[1]}.{number[2]}".rstrip("0").rstrip("."), text)
    return _WORD.findall(text)


def words_with_digits(text: str, language: str) -> list[str]:
    """The same, with "forty-two" as "42", and without hesitations."""
    return [word for word in words_of(with_digits(text, language)) if word not in HESITATIONS]


def stem(word: str) -> str:
    """By the English rules in every language, since a query does not say which it is in."""
    return _STEMMER.stemWord(word)


def terms_of(text: str, language: str) -> list[str]:
    return list(map(stem, words_with_digits(text, language)))
