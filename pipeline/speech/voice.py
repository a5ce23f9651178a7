"""Where someone is speaking. The sound is decoded here, once, and its voiced parts are kept."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from videograph.data.cache.entries import Entry, EntryWriter
from videograph.data.records.speech import VoiceActivity
from videograph.data.records.video import Timeline, VideoInfo
from videograph.models.speech.voice import FRAME_SAMPLES, SAMPLE_RATE, VoiceDetector
from videograph.pipeline.media.sound import mix_sound
from videograph.pipeline.progress import Progress

VERSION = 2
SOUND = "sound"  # the cache's folder for the samples, which are evicted apart from the times
FRAME_SECONDS = FRAME_SAMPLES / SAMPLE_RATE

_BLOCK_FRAMES = 18_750  # ten minutes are decoded at a time
_FULL_SCALE = 32_767
_START_PROBABILITY = 0.5  # a stretch of voice must reach this; Silero's own default
_HOLD_PROBABILITY = 0.2  # and it lasts while it stays over this, which keeps a fading last word
_SHORTEST_GAP_SECONDS = 0.09  # a shorter one is a stop consonant
# Music and noise set the detector off briefly and weakly. So a passage, which is stretches with
# less than _PASSAGE_GAP_SECONDS between them, counts only if the detector is sure for a moment,
# or leans that way for seconds, as it does with a voice over a radio.
_PASSAGE_GAP_SECONDS = 2.0
_SURE_PROBABILITY = 0.85
_LEAST_SURE_SECONDS = 0.3
_LEAST_LIKELY_SECONDS = 3.0
_KEPT_MARGIN_FRAMES = 16  # of sound on each side of a voice


def decoded_blocks(
    video: Path, info: VideoInfo, timeline: Timeline, scratch: Path, progress: Progress
) -> Iterator[np.ndarray]:
    """The sound in mono, on the picture's clock, as (frames, FRAME_SAMPLES)."""
    frame_count = int(np.ceil(timeline.duration_seconds / FRAME_SECONDS)) if info.sound else 0
    for first in range(0, frame_count, _BLOCK_FRAMES):
        progress(first / frame_count)
        span = first * FRAME_SECONDS, min(_BLOCK_FRAMES, frame_count - first) * FRAME_SAMPLES
        mix = mix_sound(video, info, timeline, [span], scratch / "mix", SAMPLE_RATE, 1)
        yield np.array(mix.samples()).reshape(-1, FRAME_SAMPLES)


def detect_voice(blocks: Iterable[np.ndarray], sound: EntryWriter) -> VoiceActivity:
    """Also stores the frames near a voice in `sound`, for `VoicedSound` to read."""
    detector, found, kept = VoiceDetector(), [np.zeros(0)], [np.zeros(0, bool)]
    for frames in blocks:
        found.append(detector.probabilities(frames))
        margin = np.ones(2 * _KEPT_MARGIN_FRAMES + 1)
        nearby = np.convolve(found[-1] >= _HOLD_PROBABILITY, margin)
        kept.append(nearby[_KEPT_MARGIN_FRAMES:-_KEPT_MARGIN_FRAMES] > 0)
        if kept[-1].any():
            sound.append(frames=(frames[kept[-1]].clip(-1, 1) * _FULL_SCALE).astype(np.int16))
    sound.put(frame_numbers=np.flatnonzero(np.concatenate(kept)))
    return voice_of(np.concatenate(found))


def voice_of(probabilities: np.ndarray) -> VoiceActivity:
    """From the detector's value for each frame."""
    edges = np.flatnonzero(np.diff(probabilities >= _HOLD_PROBABILITY, prepend=0, append=0))
    runs = [
        (a, b) for a, b in edges.reshape(-1, 2) if probabilities[a:b].max() >= _START_PROBABILITY
    ]
    stretches = joined(np.reshape(runs, (-1, 2)), _SHORTEST_GAP_SECONDS / FRAME_SECONDS)
    is_speech = np.zeros(len(probabilities), bool)
    for first, stop in joined(stretches, _PASSAGE_GAP_SECONDS / FRAME_SECONDS):
        sure, likely = (
            FRAME_SECONDS * (probabilities[first:stop] >= level).sum()
            for level in (_SURE_PROBABILITY, _START_PROBABILITY)
        )
        is_speech[first:stop] = sure >= _LEAST_SURE_SECONDS or likely >= _LEAST_LIKELY_SECONDS
    starts, ends = (stretches[is_speech[stretches[:, 0].astype(int)]] * FRAME_SECONDS).T
    return VoiceActivity(starts, ends)


def joined(spans: np.ndarray, shortest_gap: float) -> np.ndarray:
    """Joins spans, (N, 2) in order of their starts, that overlap or have less between them."""
    if not len(spans):
        return spans
    ends = np.maximum.accumulate(spans[:, 1])
    is_apart = spans[1:, 0] - ends[:-1] >= shortest_gap
    return np.column_stack([spans[np.r_[True, is_apart], 0], ends[np.r_[is_apart, True]]])


class VoicedSound:
    """What `detect_voice` stored. Far from any voice it is silent."""

    def __init__(self, entry: Entry) -> None:
        self._entry = entry
        with entry.reading() as file:
            self._frame_numbers = file["frame_numbers"][()]

    def between(self, start_seconds: float, end_seconds: float) -> np.ndarray:
        start, end = round(start_seconds * SAMPLE_RATE), round(end_seconds * SAMPLE_RATE)
        first, stop = start // FRAME_SAMPLES, end // FRAME_SAMPLES + 1
        rows = slice(*np.searchsorted(self._frame_numbers, [first, stop]))
        frames = np.zeros((stop - first, FRAME_SAMPLES), np.float32)
        with self._entry.reading() as file:
            frames[self._frame_numbers[rows] - first] = file["frames"][rows] / _FULL_SCALE
        return frames.ravel()[start % FRAME_SAMPLES :][: end - start]
