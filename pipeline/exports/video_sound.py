"""The sound of summary.mp4: as long as the picture to the sample, and with no click at a cut."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from pathlib import Path
from typing import Any

import ffmpeg
import numpy as np

from videograph.pipeline.exports.video_picture import Piece
from videograph.pipeline.media.loudness import levelling_gain
from videograph.pipeline.media.sound import SAMPLE_TYPE, Mix, mix_sound

_SAMPLE_RATE = 48_000
_FADE_SAMPLES = _SAMPLE_RATE // 50  # 20 ms on each side of a cut
# The fast AAC coder takes half the time, but distorts a tone that is louder than this (RMS).
_LOUDEST_FOR_FAST_CODER = 0.35
_LOUDNESS_SAMPLES = 2048  # the coder's window

_PlacedPieces = list[tuple[Piece, tuple[int, int]]]  # each with its rows of samples


@dataclass(frozen=True)
class SoundTrack:
    stream: Any  # for a command that runs in the export's folder
    encoder_options: dict[str, str]


def cut_sound(pieces: Sequence[Piece], folder: Path) -> SoundTrack:
    """Writes raw samples in `folder`. Some source must have sound."""
    ends = accumulate((piece.seconds for piece in pieces), initial=0.0)
    rows = list(pairwise(round(seconds * _SAMPLE_RATE) for seconds in ends))
    placed = list(zip(pieces, rows, strict=True))
    by_source = [list(group) for _, group in groupby(placed, lambda pair: pair[0].excerpt.source)]
    target = folder / "sound.pcm"
    mix = _mix_of(placed, target) if len(by_source) == 1 else _levelled_mix(by_source, target)
    samples = mix.samples()
    for first, stop in rows:
        _fade_ends(samples[first:stop])
    if mix.peak > 1:
        samples /= mix.peak
    coder = "fast" if _loudness(samples) < _LOUDEST_FOR_FAST_CODER else "twoloop"
    stream = ffmpeg.input(mix.path.name, f="f32le", ar=_SAMPLE_RATE, ac=mix.channels).audio
    return SoundTrack(stream, {"acodec": "aac", "aac_coder": coder, "audio_bitrate": "160k"})


def _mix_of(placed: _PlacedPieces, target: Path) -> Mix:
    """Takes pieces of one source."""
    excerpt = placed[0][0].excerpt
    spans = [(piece.stretch.start_seconds, stop - first) for piece, (first, stop) in placed]
    return mix_sound(excerpt.source, excerpt.info, excerpt.timeline, spans, target, _SAMPLE_RATE)


def _levelled_mix(by_source: list[_PlacedPieces], target: Path) -> Mix:
    """In stereo, with each source at one loudness, and silence for one that has no sound."""
    _, (_, sample_count) = by_source[-1][-1]
    samples, peak = np.memmap(target, SAMPLE_TYPE, "w+", shape=(sample_count, 2)), 0.0
    for placed in by_source:
        (piece, (first, _)), (_, (_, stop)) = placed[0], placed[-1]
        if piece.excerpt.info.sound:
            part = _mix_of(placed, target.with_name("part.pcm"))
            gain = levelling_gain(part)
            np.multiply(part.samples(), gain, out=samples[first:stop])
            peak = max(peak, gain * part.peak)
    return Mix(target, _SAMPLE_RATE, 2, peak)


def _loudness(samples: np.ndarray) -> float:
    """The RMS of the loudest window of any channel."""
    whole = samples[: len(samples) - len(samples) % _LOUDNESS_SAMPLES]
    windows = whole.reshape(-1, _LOUDNESS_SAMPLES, samples.shape[1])
    energy = np.einsum("wsc,wsc->wc", windows, windows).max(initial=0)
    return float(np.sqrt(energy / _LOUDNESS_SAMPLES))


def _fade_ends(samples: np.ndarray) -> None:
    length = min(_FADE_SAMPLES, len(samples) // 2)
    fade = np.sin(np.linspace(0, np.pi / 2, length))[:, None] ** 2
    samples[:length] *= fade
    samples[len(samples) - length :] *= fade[::-1]
