"""A talk's terms: the words and pairs of words that say what it is about, in any language."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import compress, pairwise
from pathlib import Path

import numpy as np
import regex

from videograph.models.runtime.store import artifact_folder, make_once
from videograph.models.sentences.encoder import SentenceEncoder

UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
UNSPACED = regex.compile(f"[{UNSPACED_SCRIPTS}]+")  # writing that puts no space between words
_LETTER = rf"[[\p{{L}}\p{{M}}\d]--[{UNSPACED_SCRIPTS}]]"
_TOKEN = regex.compile(rf"(?V1){UNSPACED.pattern}|{_LETTER}+(?:['-]{_LETTER}+)*|\S")
_CLITIC = re.compile(r"^(?:[cdjlmnst]|qu|dell|all)'|'(?:s|m|d|re|ve|ll)$", re.IGNORECASE)
_JOINED_PRONOUN = re.compile(r"-[a-z]{1,2}$")  # "est-ce", "faut-il", "chama-se"

_ENGLISH_SHARE = 0.45  # English speech has about 0.8 of its words in the everyday list
# A word this close to an everyday English word is taken to mean it. The encoder puts the words
# that it hardly knows near everything, so a rare word must come closer than a common one.
_TRANSLATION_COSINE_BY_NATS = {12.0: 0.8, 13.0: 0.88, 17.0: 1.0}
_MAX_TRANSLATED = 800  # a talk's commonest words, which bounds the encoder's work
_MIN_PAIR_COUNT = 3  # times that two words must stand together to make one term
_MIN_PAIR_SHARE = 0.3  # of the uses of the rarer of the two
_COMMON_NATS, _RARE_NATS = 8.0, 16.0  # a term's weight rises from 0 to 1 between these rarities


@dataclass(frozen=True)
class Terms:
    of_sentence: list[list[str]]
    weights: dict[str, float]  # from 0 to 1: how rare each is in writing at large
    word_counts: np.ndarray  # (S,) of all words, everyday ones too


def find_terms(sentences: Sequence[str], encoder: SentenceEncoder) -> Terms:
    tokens = [_tokens(sentence, encoder) for sentence in sentences]
    counts = Counter(token.lower() for row in tokens for token in row if token[0].isalnum())
    spelling = _spellings(tokens, _content_words(counts, encoder))
    rows = _join_pairs([[spelling.get(token.lower(), "") for token in row] for row in tokens])
    weights = {term: _weight(term, encoder) for term in sorted({t for row in rows for t in row})}
    word_counts = [sum(token[0].isalnum() for token in row) for row in tokens]
    return Terms(rows, weights, np.array(word_counts))


def mentions(text: str, term: str) -> bool:
    """Whether a word of the text starts with the term, so that a plural counts too."""
    text, term = text.lower(), term.lower()
    if term not in text:
        return False
    return bool(UNSPACED.match(term) or re.search(rf"\b{re.escape(term)}", text))


def _tokens(sentence: str, encoder: SentenceEncoder) -> list[str]:
    """Words and punctuation. Where writing has no spaces, the encoder's pieces stand for words."""
    tokens: list[str] = []
    for token in _TOKEN.findall(sentence.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")):
        is_unspaced = UNSPACED.match(token)
        tokens += encoder.pieces(token) if is_unspaced else [_CLITIC.sub("", token)]
    return list(filter(None, tokens))


def _content_words(counts: Counter[str], encoder: SentenceEncoder) -> set[str]:
    """All but everyday words. The encoder carries our English list to other languages."""
    everyday = everyday_words()
    words = [
        word
        for word, _ in counts.most_common()
        if word not in everyday and word[0].isalpha() and len(word) >= (3 if word.isascii() else 2)
    ]
    if sum(counts[word] for word in everyday) >= _ENGLISH_SHARE * counts.total():
        return set(words)
    words = [word for word in words if not _JOINED_PRONOUN.search(word)][:_MAX_TRANSLATED]
    closest = (encoder.encode(words) @ _everyday_vectors(encoder).T).max(axis=1)
    rarities, cosines = zip(*_TRANSLATION_COSINE_BY_NATS.items(), strict=True)
    limits = np.interp(list(map(encoder.rarity, words)), rarities, cosines)
    return set(compress(words, closest < limits))


def _spellings(tokens: list[list[str]], words: set[str]) -> dict[str, str]:
    """For each word, its commonest form: with or without capitals, and a plural's s."""

    def stem(word: str) -> str:
        return word[:-1] if word.endswith("s") and word[:-1] in words else word

    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for row in tokens:
        for position, token in enumerate(row):
            if token.lower() in words:
                forms[stem(token.lower())][token] += position > 0  # any first word has a capital
    return {word: forms[stem(word)].most_common(1)[0][0] for word in words if stem(word) in forms}


def _join_pairs(rows: list[list[str]]) -> list[list[str]]:
    """Makes one term of two that go together ("pull request"). Other tokens come in as ""."""
    singles = Counter(word for row in rows for word in row)
    pairs = Counter(pair for row in rows for pair in pairwise(row) if all(pair))
    joined_rows = []
    for row in rows:
        joined: list[str] = []
        previous = ""
        for word in row:
            needed = _MIN_PAIR_SHARE * min(singles[previous], singles[word])
            if previous != word and pairs[previous, word] >= max(_MIN_PAIR_COUNT, needed):
                joined[-1] += word if UNSPACED.match(word) else f" {word}"
                previous = ""
            else:
                joined += [word] if word else []
                previous = word
        joined_rows.append(joined)
    return joined_rows


def _weight(term: str, encoder: SentenceEncoder) -> float:
    share = (encoder.rarity(term.lower()) - _COMMON_NATS) / (_RARE_NATS - _COMMON_NATS)
    return round(min(max(share, 0.0), 1.0), 2)


@cache
def everyday_words() -> frozenset[str]:
    return frozenset((files(__package__) / "everyday_words.txt").read_text("utf-8").split())


def _everyday_vectors(encoder: SentenceEncoder) -> np.ndarray:
    words = sorted(everyday_words())

    def fill(folder: Path) -> None:
        np.save(folder / "table.npy", encoder.encode(words))

    folder = artifact_folder("everyday-words", encoder.identity, words)
    return np.load(make_once(folder, fill) / "table.npy")
