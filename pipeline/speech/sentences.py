"""From timed words to whole sentences, whose edges lie in the pauses of the voice.

A boundary is the place after a word, and has that word's number.
Shapes:  W: words    V: stretches of voice
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from videograph.data.records.speech import Transcript, VoiceActivity
from videograph.pipeline.speech.voice import joined

SHORTEST_PAUSE_SECONDS = 0.18  # sentences with less between them are kept together
_MOST_WORDS_A_STOP = 60  # text with fewer full stops is unpunctuated, as automatic captions are
_LONGEST_RUN_SECONDS = 35.0  # an editor may have cut out every pause; then a lesser break must do
_SHORTEST_PART_SECONDS = 3.0  # that dividing a long sentence leaves
_CLAUSE_BONUS_SECONDS = 0.3  # added to a pause at a comma, or at a cue's end, in choosing one
_SHORTEST_WORD_SECONDS = 0.001

_CLOSERS = "\"'\u201d\u2019\u00bb)\\]\u300d\u300f "
# With the marks of Chinese and Japanese, Arabic, Urdu, Devanagari, Armenian and Ethiopic.
_FULL_STOP = re.compile(
    f"[.!?\u2026\u3002\uff01\uff1f\u061f\u06d4\u0964\u0589\u1362][{_CLOSERS}]*$"
)
_COMMA = re.compile(f"[,;:\u2014\u3001\uff0c\u060c][{_CLOSERS}]*$")
_SPACE_OR_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_ABBREVIATION = re.compile(r"\W*(Mr|Mrs|Ms|Dr|Prof|St|Mme|Sr|Sra|vs|cf|[A-HJ-Z]|(\w\.)+\w)\.")


@dataclass(frozen=True)
class _Limits:
    """Where a sentence ends although it has no full stop."""

    silence_seconds: float  # at a pause this long
    sentence_seconds: float  # at its best pause, if it is longer than this


_PUNCTUATED, _UNPUNCTUATED = _Limits(5.0, 25.0), _Limits(0.8, 12.0)


@dataclass(frozen=True)
class Word:
    text: str  # with its punctuation, and the space before it if it has one
    start_seconds: float
    end_seconds: float
    ends_line: bool = False  # it is the last of its cue
    ends_turn: bool = False  # someone else speaks next


def no_transcript() -> Transcript:
    return Transcript([], np.zeros(0), np.zeros(0), np.zeros((0, 2)))


def sentences_of(
    words: Sequence[Word], voice: VoiceActivity | None, slack_seconds: float, language: str
) -> Transcript:
    """`slack_seconds` is how far the words' times may be out. With no `voice` they are trusted."""
    if not words:
        return no_transcript()
    is_stop = _full_stops(words)
    times = _in_order(np.array([(word.start_seconds, word.end_seconds) for word in words]))
    if voice is None:
        is_open = np.ones(len(words), bool)
    else:
        stretches = np.column_stack([voice.start_seconds, voice.end_seconds])
        owners = _stretch_of_word(times, stretches, is_stop, slack_seconds)
        times = _fitted(times, stretches, owners)
    gaps = np.append(times[1:, 0] - times[:-1, 1], np.inf)
    if voice is not None:
        is_open = gaps >= SHORTEST_PAUSE_SECONDS

    ends_clause = np.array([word.ends_line or bool(_COMMA.search(word.text)) for word in words])
    merits = np.where(is_open, gaps + _CLAUSE_BONUS_SECONDS * ends_clause, -np.inf)
    stop_count = sum(bool(_FULL_STOP.search(word.text)) for word in words)
    limits = _PUNCTUATED if stop_count * _MOST_WORDS_A_STOP >= len(words) else _UNPUNCTUATED
    is_end = (is_stop & is_open) | (gaps >= limits.silence_seconds)
    _divide_long_sentences(is_end, times, merits, limits.sentence_seconds)
    last_resorts = np.where((gaps > 0) | is_stop, gaps + _CLAUSE_BONUS_SECONDS * is_stop, -np.inf)
    _divide_long_sentences(is_end, times, last_resorts, _LONGEST_RUN_SECONDS)

    firsts, lasts = np.flatnonzero(np.r_[True, is_end[:-1]]), np.flatnonzero(is_end)
    spelled = [_SPACE_OR_CONTROL.sub(" ", word.text) for word in words]
    texts = [
        "".join(spelled[first : last + 1]).strip()
        for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True)
    ]
    # A full stop or a comma with no pause is listed too, with no length, as a last resort.
    inside = np.flatnonzero(~is_end & ((gaps > 0) | is_stop | ends_clause))
    pauses = np.column_stack([times[inside, 1], times[inside + 1, 0]])
    starts, ends, sentence_of_word = times[firsts, 0], times[lasts, 1], np.cumsum(is_end) - is_end
    return Transcript(texts, starts, ends, pauses, language, spelled, times, sentence_of_word)


def _full_stops(words: Sequence[Word]) -> np.ndarray:
    """(W,) whether each word ends a sentence, by the text alone."""
    has_capitals = any(word.text != word.text.lower() for word in words)

    def is_stop(word: Word, following: Word) -> bool:
        if not _FULL_STOP.search(word.text) or _ABBREVIATION.fullmatch(word.text):
            return word.ends_turn
        runs_on = has_capitals and re.sub(r"^\W+", "", following.text)[:1].islower()
        return word.ends_turn or not runs_on

    return np.array([*(is_stop(*pair) for pair in pairwise(words)), True])


def _in_order(times: np.ndarray) -> np.ndarray:
    """(W, 2) in which each word has some length, and none starts before the last has ended."""
    least = _SHORTEST_WORD_SECONDS * ((np.arange(times.size) + 1) // 2)
    ordered = np.maximum.accumulate(times.ravel() - least) + least
    return np.maximum.accumulate(ordered.round(6)).reshape(-1, 2)


def _stretch_of_word(
    times: np.ndarray, stretches: np.ndarray, is_stop: np.ndarray, slack_seconds: float
) -> np.ndarray:
    """(W,) the stretch of voice that each word is in. The numbers never fall."""
    after = np.searchsorted(stretches[:, 0], times.mean(axis=1))
    nearby = (after[:, None] + np.arange(-2, 2)).clip(0, len(stretches) - 1)
    overlaps = np.minimum(stretches[nearby, 1], times[:, 1:]) - np.maximum(
        stretches[nearby, 0], times[:, :1]
    )
    owners = np.maximum.accumulate(nearby[np.arange(len(times)), overlaps.argmax(axis=1)])

    # A pause that falls just beside a full stop belongs at it: the words between were mistimed.
    changes = np.flatnonzero(np.diff(owners))
    for boundary in changes[~is_stop[changes]]:
        before, later = owners[boundary], owners[boundary + 1]
        first, stop = np.searchsorted(owners, before), np.searchsorted(owners, later, "right")
        stops = first + np.flatnonzero(is_stop[first : stop - 1])
        pause_start, pause_end = stretches[before, 1], stretches[later, 0]
        errors = np.maximum(pause_start - times[stops + 1, 0], times[stops, 1] - pause_end)
        if len(stops) and errors.min() <= slack_seconds:
            moved_to = stops[errors.argmin()] + 1
            owners[first:moved_to], owners[moved_to:stop] = before, later
    return owners


def _fitted(times: np.ndarray, stretches: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """(W, 2) times in which the words of each stretch of voice fill it exactly.

    Voice with no words, such as "um", goes with the words that it has no pause from.
    """
    phrases = joined(stretches, SHORTEST_PAUSE_SECONDS)
    phrase_of_word = np.searchsorted(phrases[:, 0], stretches[owners, 0], "right") - 1
    is_last = np.append(np.diff(owners) > 0, True)
    ends_phrase = np.append(np.diff(phrase_of_word) > 0, True)
    is_first, starts_phrase = np.roll(is_last, 1), np.roll(ends_phrase, 1)

    inner_ends = times[:, 1].clip(*stretches[owners].T)
    ends = np.where(is_last, stretches[owners, 1], inner_ends)
    starts = np.where(is_first, stretches[owners, 0], np.roll(inner_ends, 1))
    starts[starts_phrase] = phrases[phrase_of_word[starts_phrase], 0]
    ends[ends_phrase] = phrases[phrase_of_word[ends_phrase], 1]
    return np.column_stack([starts, ends])


def _divide_long_sentences(
    is_end: np.ndarray, times: np.ndarray, merits: np.ndarray, most_seconds: float
) -> None:
    """Marks more ends, each at the boundary of most merit in a sentence that is too long."""
    waiting = list(pairwise([0, *(np.flatnonzero(is_end) + 1)]))
    while waiting:
        first, stop = waiting.pop()
        start, end = times[first, 0], times[stop - 1, 1]
        if end - start <= most_seconds or stop - first < 2:
            continue
        shorter = np.minimum(times[first : stop - 1, 1] - start, end - times[first + 1 : stop, 0])
        evenness = 0.01 * shorter / (end - start)  # only to settle ties
        values = np.where(shorter >= _SHORTEST_PART_SECONDS, merits[first : stop - 1], -np.inf)
        if np.isfinite(values.max()):
            boundary = first + int((values + evenness).argmax())
            is_end[boundary] = True
            waiting += [(first, boundary + 1), (boundary + 1, stop)]
