"""The sound of summary.mp4: as long as the picture to the sample, and with no click at a cut."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import ffmpeg
import numpy as np

from videograph.data.records.video import Timeline, VideoInfo
from videograph.pipeline.exports.video_picture import Piece
from videograph.pipeline.media.sound import mix_sound

_SAMPLE_RATE = 48_000
_FADE_SAMPLES = _SAMPLE_RATE // 50  # 20 ms on each side of a cut
# The fast AAC coder takes half the time, but distorts a tone that is louder than this (RMS).
_LOUDEST_FOR_FAST_CODER = 0.35
_LOUDNESS_SAMPLES = 2048  # the coder's window


@dataclass(frozen=True)
class SoundTrack:
    stream: Any  # for a command that runs in the export's folder
    encoder_options: dict[str, str]


def cut_sound(
    source: Path, info: VideoInfo, timeline: Timeline, pieces: Sequence[Piece], folder: Path
) -> SoundTrack:
    """Writes raw samples in `folder`."""
    ends = accumulate((piece.seconds for piece in pieces), initial=0.0)
    rows = list(pairwise(round(seconds * _SAMPLE_RATE) for seconds in ends))
    spans = [
        (piece.stretch.start_seconds, stop - first)
        for piece, (first, stop) in zip(pieces, rows, strict=True)
    ]
    mix = mix_sound(source, info, timeline, spans, folder / "sound.pcm", _SAMPLE_RATE)
    samples = mix.samples()
    for first, stop in rows:
        _fade_ends(samples[first:stop])
    if mix.peak > 1:
        samples /= mix.peak
    coder = "fast" if _loudness(samples) < _LOUDEST_FOR_FAST_CODER else "twoloop"
    stream = ffmpeg.input(mix.path.name, f="f32le", ar=_SAMPLE_RATE, ac=mix.channels).audio
    return SoundTrack(stream, {"acodec": "aac", "aac_coder": coder, "audio_bitrate": "160k"})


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
