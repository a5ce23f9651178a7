"""What is said in chosen spans of a video, as lines that fit on a screen."""

from collections.abc import Iterator, Sequence

import numpy as np

from videograph.data.records.speech import Transcript
from videograph.data.subtitles import Cue

_MOST_CHARACTERS = 84  # two rows of 42, as broadcasters have it
_MOST_SECONDS = 7.0
_LINGER_SECONDS = 0.6  # a line stays on for this long after its last word, if there is room
_PUNCTUATION_MERIT = 0.3  # in choosing where to divide a line; it counts as a pause of so long

Span = tuple[float, float]  # start and end, in seconds


def words_between(transcript: Transcript, start: float, end: float) -> range:
    """The numbers of the words whose middle is in the span."""
    return range(*np.searchsorted(transcript.word_seconds.mean(axis=1), [start, end]))


def text_of(transcript: Transcript, words: range) -> str:
    return "".join(transcript.words[words.start : words.stop]).strip()


def subtitle_lines(transcript: Transcript, spans: Sequence[Span]) -> list[Cue]:
    """Timed to a video that shows the spans one after another."""
    cues, elapsed = [], 0.0
    for start, end in unbroken(spans):
        lines = list(_lines(transcript, words_between(transcript, start, end)))
        starts = [max(start, transcript.word_seconds[line[0], 0]) for line in lines]
        for line, shown, limit in zip(lines, starts, [*starts[1:], end], strict=False):
            hidden = min(limit, transcript.word_seconds[line[-1], 1] + _LINGER_SECONDS)
            shift = elapsed - start
            cues.append(Cue(shown + shift, hidden + shift, text_of(transcript, line)))
        elapsed += end - start
    return [cue for cue in cues if cue.end_seconds - cue.start_seconds > 0.002]


def unbroken(spans: Sequence[Span]) -> list[Span]:
    """Joins the spans that follow straight on from each other."""
    joined: list[Span] = []
    for start, end in spans:
        follows_on = joined and abs(start - joined[-1][1]) < 1e-6
        joined.append((joined.pop()[0] if follows_on else start, end))
    return joined


def _lines(transcript: Transcript, words: range) -> Iterator[range]:
    """Each sentence starts a line."""
    sentences = transcript.sentence_of_word[words.start : words.stop]
    firsts = (words.start + np.flatnonzero(np.diff(sentences, prepend=-1))).tolist()
    for first, stop in zip(firsts, [*firsts[1:], words.stop], strict=False):
        yield from _divided(transcript, range(first, stop))


def _divided(transcript: Transcript, line: range) -> Iterator[range]:
    """Halves a long line, at a pause or a comma if there is one near its middle."""
    texts = transcript.words[line.start : line.stop]
    times = transcript.word_seconds[line.start : line.stop]
    lengths = np.cumsum([len(text) for text in texts])
    if len(line) < 2 or (lengths[-1] <= _MOST_CHARACTERS and np.ptp(times) <= _MOST_SECONDS):
        yield line
        return
    pauses = (times[1:, 0] - times[:-1, 1]).clip(max=_PUNCTUATION_MERIT)
    marks = _PUNCTUATION_MERIT * np.array([not text[-1].isalnum() for text in texts[:-1]])
    off_centre = (2 * lengths[:-1] / lengths[-1] - 1) ** 2
    count = int((pauses + marks - off_centre).argmax()) + 1
    yield from _divided(transcript, line[:count])
    yield from _divided(transcript, line[count:])
