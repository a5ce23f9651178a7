"""Where given words stand in a talk."""

import re
from bisect import bisect_left

import numpy as np

from videograph.data.records.passages import Passages
from videograph.pipeline.search.spoken.passages import LONGEST_HIT_SECONDS
from videograph.pipeline.search.spoken.query import Phrase, SpokenQuery
from videograph.pipeline.search.spoken.spelling import HESITATIONS, stem, words_with_digits

Run = tuple[int, int]  # the first of some sentences, and the one after the last

_BETWEEN_WORDS = f" (?:(?:{'|'.join(HESITATIONS)}) )*"
# Outside English, a term of this many letters is found whatever its ending, and inside a compound.
_INFLECTED_LETTERS, _COMPOUNDED_LETTERS = 5, 6
_ENDING = re.compile(r"(?<=\w{5})(?:[aeiou][nrm]?|[аеиоуыэюяйь]{1,2}[мхв]?и?)$")
_HANGUL_WORD = re.compile("[\uac00-\ud7a3]{2,}")  # Korean joins its particles to the word


def sentences_with(passages: Passages, term: str) -> np.ndarray:
    """The number of a sentence for each time that the term is said."""
    before = after = " "
    if passages.language != "en" and term.isalpha():
        if len(term) >= _INFLECTED_LETTERS or _HANGUL_WORD.match(term):
            term, after = _ENDING.sub("", term), ""
        if len(term) >= _COMPOUNDED_LETTERS and passages.language in ("de", "nl", "da"):
            before = ""
    sought, places = before + term + after, []
    place = passages.terms.find(sought)
    while place >= 0:
        places.append(place)
        place = passages.terms.find(sought, place + 1)
    return passages.term_offsets.searchsorted(places, "right") - 1


def exact_runs(passages: Passages, query: SpokenQuery) -> list[Run]:
    """Where all that is in quotes is said, or with no quotes, the whole query. None overlap."""
    if not query.quotes:
        return _apart(passages, _runs_with(passages, query.whole, is_quoted=False))
    runs, *others = (_runs_with(passages, quote, is_quoted=True) for quote in query.quotes)
    for other in others:
        joined = (_joined_with_nearest(passages, run, other) for run in runs if other)
        runs = sorted(run for run in joined if _seconds(passages, run) <= LONGEST_HIT_SECONDS)
    return _apart(passages, runs)


def _joined_with_nearest(passages: Passages, run: Run, others: list[Run]) -> Run:
    place = bisect_left(others, run)
    neighbours = others[max(place - 1, 0) : place + 1]
    joined = [(min(run[0], first), max(run[1], stop)) for first, stop in neighbours]
    return min(joined, key=lambda both: _seconds(passages, both))


def _apart(passages: Passages, runs: list[Run]) -> list[Run]:
    """Joins the runs that share a sentence. If that is too long, the earlier one keeps it."""
    apart: list[Run] = []
    for first, stop in runs:
        if not apart or first >= apart[-1][1]:
            apart.append((first, stop))
        elif stop > apart[-1][1]:
            if _seconds(passages, (apart[-1][0], stop)) <= LONGEST_HIT_SECONDS:
                apart[-1] = apart[-1][0], stop
            else:
                apart.append((apart[-1][1], stop))
    return apart


def _seconds(passages: Passages, run: Run) -> float:
    return passages.end_seconds[run[1] - 1] - passages.start_seconds[run[0]]


def _runs_with(passages: Passages, phrase: Phrase, is_quoted: bool) -> list[Run]:
    """The sentences in which the phrase is said, each time that it is.

    A number may be in words or in digits. Without quotation marks, the last word may be a plural.
    """
    if not phrase.words:
        return []
    words, with_digits = phrase.words, phrase.with_digits[passages.language]
    has_number = any(word[0].isdigit() for word in with_digits)
    runs = []
    if is_quoted or not has_number:  # else "forty" would be found in "forty-two"
        escaped = list(map(re.escape, words))
        if not is_quoted and len(words[-1]) > 2:
            escaped[-1] += "(?:s|(?<=[hosxz])es)?" if words[-1][-1] != "s" else ""
        runs += _runs(_BETWEEN_WORDS.join(escaped), passages.words, passages.word_offsets)
    if has_number:
        stems = re.escape(" ".join(map(stem, with_digits)))
        runs += [
            run
            for run in _runs(stems, passages.terms, passages.term_offsets)
            if not is_quoted or _holds(passages, run, with_digits)
        ]
    return sorted(set(runs))


def _runs(pattern: str, text: str, offsets: np.ndarray) -> list[Run]:
    spans = [found.span() for found in re.finditer(f" {pattern}(?= )", text)]
    if not spans:
        return []
    edges = np.array(spans)
    firsts, stops = (
        offsets.searchsorted(edges[:, 0], "right") - 1,
        offsets.searchsorted(edges[:, 1]),
    )
    return list(zip(firsts.tolist(), stops.tolist(), strict=True))


def _holds(passages: Passages, run: Run, words: list[str]) -> bool:
    """Whether the words themselves are said there, and not only their stems."""
    sentences = passages.sentences[slice(*run)]
    said = (word for text in sentences for word in words_with_digits(text, passages.language))
    return f" {' '.join(words)} " in f" {' '.join(said)} "
