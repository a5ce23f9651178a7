"""What is said. Whisper hears only the voice, packed into full windows that end in pauses."""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from videograph.data.records.speech import Transcript, VoiceActivity
from videograph.models.speech.whisper import WINDOW_SECONDS, Reading, Recognizer
from videograph.pipeline.progress import Progress
from videograph.pipeline.speech.sentences import Word, sentences_of

VERSION = 5

_MARGIN_SECONDS = 0.2  # of sound on each side of a voice; the rest of a pause is left out
_LEAST_FILL_SECONDS = 24.0  # a window ends at the longest pause after this
_WINDOWS_FOR_LANGUAGE = 3
_RIVAL_LANGUAGE_SHARE = 0.08  # of the likeliest one's probability
_MOST_LANGUAGES_TRIED = 3
_TRIAL_TOKENS = 40  # that are read in each of those
_SLACK_SECONDS = 0.25  # how far Whisper's times may be out
# Whisper's own tests of a failed window (Radford et al. 2022, section 4.5).
_LOOP_COMPRESSION_RATIO = 2.4
_LEAST_LOG_PROBABILITY = -1.0
_NO_SPEECH_PROBABILITY = 0.6
_SHORTEST_RETRY_SECONDS = 8.0  # a failed window is heard again in halves, unless it is shorter

_OPENING_MARKS = "\"'([\u00a1\u00bf\u00ab\u201c\u201e-"

Sound = Callable[[float, float], np.ndarray]  # the samples between two times


@dataclass(frozen=True)
class Window:
    """Spans of the source that Whisper hears as one."""

    spans: np.ndarray  # (N, 2) start and end, in seconds

    @property
    def seconds(self) -> float:
        return float(np.diff(self.spans).sum())

    def samples(self, sound: Sound) -> np.ndarray:
        return np.concatenate([sound(start, end) for start, end in self.spans])

    def source_seconds(self, seconds: np.ndarray) -> np.ndarray:
        offsets = np.cumsum([0, *np.diff(self.spans).ravel()[:-1]])
        span = np.searchsorted(offsets, seconds, "right") - 1
        return self.spans[span, 0] + seconds - offsets[span]

    def halves(self) -> list["Window"]:
        if len(self.spans) == 1:
            (start, end), middle = self.spans[0], self.spans.mean()
            return [Window(np.array([span])) for span in ((start, middle), (middle, end))]
        filled = np.cumsum(np.diff(self.spans))[:-1]
        count = int(np.abs(filled - self.seconds / 2).argmin()) + 1
        return [Window(self.spans[:count]), Window(self.spans[count:])]


def transcribe(
    voice: VoiceActivity, sound: Sound, recognizer: Recognizer, language: str, progress: Progress
) -> Transcript:
    """With no `language`, it is detected."""
    windows = list(pack_windows(voice))
    words: list[Word] = []
    pool = ThreadPoolExecutor(recognizer.lanes)
    try:
        listener = _Listener(sound, recognizer)
        language = language or listener.detect_language(windows, pool)
        rounds = -(-len(windows) // (recognizer.batch_size * recognizer.lanes))
        count = min(len(windows), rounds * recognizer.lanes)  # so that the lanes end together
        batches = [
            [windows[n] for n in part] for part in np.array_split(range(len(windows)), count)
        ]
        for done, heard in enumerate(pool.map(lambda b: listener.words(b, language), batches), 1):
            words += heard
            progress(done / len(batches))
    finally:
        pool.shutdown(cancel_futures=True)
    return sentences_of(words, voice, _SLACK_SECONDS, language)


def pack_windows(voice: VoiceActivity) -> Iterator[Window]:
    spans, pauses = _padded_spans(voice)
    filled = np.cumsum([0, *np.diff(spans).ravel()])
    first = 0
    while first < len(spans):
        stop = int(np.searchsorted(filled, filled[first] + WINDOW_SECONDS - 0.1, "right")) - 1
        if stop < len(spans):
            earliest = min(int(np.searchsorted(filled, filled[first] + _LEAST_FILL_SECONDS)), stop)
            stop = earliest + int(pauses[earliest - 1 : stop].argmax())
        yield Window(spans[first:stop])
        first = stop


def _padded_spans(voice: VoiceActivity) -> tuple[np.ndarray, np.ndarray]:
    """The stretches with their margins, divided to fit in a window, and the pause after each."""
    gaps = np.append(voice.start_seconds[1:] - voice.end_seconds[:-1], np.inf)
    margins = np.minimum(gaps / 2, _MARGIN_SECONDS)
    starts, ends = (voice.start_seconds - np.roll(margins, 1)).clip(0), voice.end_seconds + margins
    spans, pauses = [], []
    for start, end, gap in zip(starts, ends, gaps, strict=True):
        edges = np.linspace(start, end, int((end - start) / (WINDOW_SECONDS - 1)) + 2)
        spans.append(np.column_stack([edges[:-1], edges[1:]]))
        pauses += [*[0.0] * (len(edges) - 2), gap]
    return np.concatenate(spans), np.array(pauses)


class _Listener:
    def __init__(self, sound: Sound, recognizer: Recognizer) -> None:
        self._sound, self._recognizer = sound, recognizer
        self._encoded: dict[bytes, np.ndarray] = {}  # windows that wait to be read, by their spans

    def detect_language(self, windows: Sequence[Window], pool: ThreadPoolExecutor) -> str:
        """From windows all through the video, since its opening may be a jingle or a greeting."""
        parts = np.array_split(range(len(windows)), min(len(windows), _WINDOWS_FOR_LANGUAGE))
        chosen = [windows[part[len(part) // 2]] for part in parts]
        encoded = list(pool.map(self._encode, chosen))
        votes: defaultdict[str, float] = defaultdict(float)
        for window, view in zip(chosen, encoded, strict=True):
            self._encoded[window.spans.tobytes()] = view
            for code, probability in self._recognizer.languages(view).items():
                votes[code] += probability * window.seconds
        likeliest = sorted(votes, key=votes.__getitem__, reverse=True)[:_MOST_LANGUAGES_TRIED]
        rivals = [c for c in likeliest if votes[c] >= _RIVAL_LANGUAGE_SHARE * votes[likeliest[0]]]
        if len(rivals) == 1:
            return rivals[0]

        # The detector goes by the accent: it takes a Dutchman's English for Dutch. Whisper is much
        # surer of its words in the language that is really spoken.
        fullest = encoded[int(np.argmax([window.seconds for window in chosen]))]

        def fluency(code: str) -> float:
            [reading] = self._recognizer.read([fullest], code, _TRIAL_TOKENS)
            return -np.inf if _is_loop(reading) or not reading.tokens else reading.log_probability

        return rivals[int(np.argmax(list(pool.map(fluency, rivals))))]

    def words(self, windows: Sequence[Window], language: str) -> list[Word]:
        encoded = list(map(self._encode, windows))
        readings = self._recognizer.read(encoded, language)
        words: list[Word] = []
        for window, view, reading in zip(windows, encoded, readings, strict=True):
            has_failed = reading.is_cut_short or _is_loop(reading)
            if has_failed and window.seconds >= _SHORTEST_RETRY_SECONDS:
                words += self.words(window.halves(), language)
            elif reading.tokens and not has_failed and not _is_invented(reading):
                texts, edges = self._recognizer.time_words(view, window.seconds, reading, language)
                words += _with_their_marks(texts, window.source_seconds(edges).tolist())
        return words

    def _encode(self, window: Window) -> np.ndarray:
        encoded = self._encoded.pop(window.spans.tobytes(), None)
        return self._recognizer.encode(window.samples(self._sound)) if encoded is None else encoded


def _is_loop(reading: Reading) -> bool:
    text = reading.text.encode()
    return len(text) > _LOOP_COMPRESSION_RATIO * len(zlib.compress(text))


def _is_invented(reading: Reading) -> bool:
    is_unsure = reading.log_probability < _LEAST_LOG_PROBABILITY
    return is_unsure and reading.no_speech_probability > _NO_SPEECH_PROBABILITY


def _with_their_marks(texts: Sequence[str], edge_seconds: Sequence[float]) -> list[Word]:
    """A punctuation mark joins its word, but its time does not: that is mostly the pause."""
    words: list[Word] = []
    opening = ""
    for text, (start, end) in zip(texts, pairwise(edge_seconds), strict=True):
        if re.search(r"\w", text):
            words.append(Word(opening + text, start, end))
            opening = ""
        elif text.startswith(" ") and text[-1] in _OPENING_MARKS:
            opening = text
        elif words:
            words[-1] = replace(words[-1], text=words[-1].text + text)
    return words
