"""Subtitles as a transcript. Cues are lines for a screen, so they are joined and split."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from videograph.data.records.speech import Transcript, VoiceActivity
from videograph.data.subtitles import Cue
from videograph.pipeline.speech.sentences import Word, no_transcript, sentences_of
from videograph.pipeline.speech.voice import joined

_SLACK_SECONDS = 0.7  # how far a full stop, timed by its cue, may be from the pause that it means
_HEARD_SHARE = 0.15  # of a cue; with less voice in it, the cue's own times have to do
_UNHEARD_MARGIN_SECONDS = 0.15  # taken from each end of such a cue, so that it can stand alone
_ROLLING_SHARE = 0.4  # of cues that start by repeating the one before, in rolling captions
_ROLLING_GAP_SECONDS = 0.5  # a line that comes again after longer is said again

# What is not said: [Music], (applause) as a whole cue, and sung lines between notes.
_NOT_SPOKEN = re.compile(
    r"\[[^\[\]]*\]|^[-\s]*\([^()]*\)$|[\u266a\u266b][^\u266a\u266b]*[\u266a\u266b]?"
)
_NEW_SPEAKER = re.compile(r"(?:^|(?<=[.!?]) )[-\u2013](?![-\d])\s*|\s*>>+\s*")
# Chinese and Japanese have no spaces, so each of their characters counts as a word. French sets
# some marks off with a space.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf" ?(?:[{_UNSPACED}][^\w\s]*|[^\s{_UNSPACED}]+)(?: [?!:;\u00bb.,]+(?!\S))*")


def transcript_of_cues(
    cues: Sequence[Cue], voice: VoiceActivity | None = None, language: str = ""
) -> Transcript:
    """`cues` are in order of time. With `voice`, the sentences' edges move to its pauses."""
    cues = spoken_cues(cues)
    if not cues:
        return no_transcript()
    if voice is not None:
        voice = _with_unheard_cues(voice, cues) if len(voice.start_seconds) else None
    clock = _VoiceClock(voice)
    words: list[Word] = []
    for cue in cues:
        if words and _NEW_SPEAKER.match(cue.text):
            words[-1] = replace(words[-1], ends_turn=True)
        words += _words_of(cue, clock)
    return sentences_of(words, voice, _SLACK_SECONDS, language)


def spoken_cues(cues: Sequence[Cue]) -> list[Cue]:
    """Only what is said, each word once, in cues that do not overlap."""
    spoken: list[Cue] = []
    for cue in _unrolled(cues):
        text = " ".join(_NOT_SPOKEN.sub(" ", cue.text).split())
        if not re.search(r"\w", text):
            continue
        start, end = cue.start_seconds, cue.end_seconds
        if spoken and start <= spoken[-1].start_seconds:  # two lines that are shown together
            earlier = spoken.pop()
            text, end = f"{earlier.text} {text}", max(end, earlier.end_seconds)
        elif spoken and start < spoken[-1].end_seconds:
            spoken[-1] = replace(spoken[-1], end_seconds=start)
        spoken.append(Cue(start, end, text))
    return spoken


def _unrolled(cues: Sequence[Cue]) -> Sequence[Cue]:
    """Live and automatic captions scroll, so each cue starts with the end of the one before."""
    counts = [_repeated_words(*pair) for pair in pairwise(cues)]
    if sum(count > 1 for count in counts) < max(1, _ROLLING_SHARE * len(counts)):
        return cues
    unrolled = [cues[0]]
    for cue, count in zip(cues[1:], counts, strict=True):
        if new_text := "".join(_WORD.findall(cue.text)[count:]).strip():
            unrolled.append(replace(cue, text=new_text))
    # Cues that only ever repeat each other whole are a refrain, and no scrolling.
    is_scrolling = any(
        0 < n < len(_WORD.findall(c.text)) for c, n in zip(cues[1:], counts, strict=True)
    )
    return unrolled if is_scrolling else cues


def _repeated_words(earlier: Cue, later: Cue) -> int:
    if later.start_seconds - earlier.end_seconds > _ROLLING_GAP_SECONDS:
        return 0
    old, new = ([word.strip() for word in _WORD.findall(cue.text)] for cue in (earlier, later))
    return next((n for n in range(min(len(old), len(new)), 0, -1) if old[-n:] == new[:n]), 0)


class _VoiceClock:
    """A clock that runs only while someone speaks. With no voice to go by, it always runs."""

    def __init__(self, voice: VoiceActivity | None) -> None:
        starts, ends = (voice.start_seconds, voice.end_seconds) if voice else ([0.0], [1e9])
        self._edges = np.column_stack([starts, ends]).ravel()
        self._elapsed = np.repeat(np.cumsum([0, *np.subtract(ends, starts)]), 2)[1:-1]

    def voiced_span(self, cue: Cue) -> np.ndarray:
        return np.interp([cue.start_seconds, cue.end_seconds], self._edges, self._elapsed)

    def spread(self, cue: Cue, weights: Sequence[int]) -> np.ndarray:
        """The edges of parts that share a cue's voiced time by their weights."""
        first, last = self.voiced_span(cue)
        voiced = first + (last - first) * np.cumsum([0, *weights]) / sum(weights)
        times = np.interp(voiced, self._elapsed, self._edges)
        return times.clip(cue.start_seconds, cue.end_seconds)


def _with_unheard_cues(voice: VoiceActivity, cues: Sequence[Cue]) -> VoiceActivity:
    """The detector misses whispers, and speech under loud music. The cues know better."""
    clock = _VoiceClock(voice)
    spans = list(zip(voice.start_seconds, voice.end_seconds, strict=True))
    for cue in cues:
        seconds = cue.end_seconds - cue.start_seconds
        if np.ptp(clock.voiced_span(cue)) < _HEARD_SHARE * seconds:
            margin = min(_UNHEARD_MARGIN_SECONDS, seconds / 4)
            spans.append((cue.start_seconds + margin, cue.end_seconds - margin))
    return VoiceActivity(*joined(np.array(sorted(spans)), 1e-6).T)


def _words_of(cue: Cue, clock: _VoiceClock) -> Iterator[Word]:
    """Each takes a share of the cue's time by its length."""
    turns = [_WORD.findall(f" {turn}") for turn in _NEW_SPEAKER.split(cue.text)]
    texts = [text for turn in turns for text in turn]
    if re.match(f" [{_UNSPACED}]", texts[0]):
        texts[0] = texts[0].lstrip()
    turn_ends = set(np.cumsum([len(turn) for turn in turns]).tolist()) - {len(texts)}
    edges = clock.spread(cue, [len(text) for text in texts]).tolist()
    for count, (text, (start, end)) in enumerate(zip(texts, pairwise(edges), strict=True), 1):
        yield Word(text, start, end, count == len(texts), count in turn_ends)
