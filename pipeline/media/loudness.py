"""Measuring loudness, and the steady gain that makes unlike recordings sound alike."""

import ffmpeg
import numpy as np

from videograph.pipeline.media import process
from videograph.pipeline.media.sound import Mix

TARGET_LUFS = -23.0  # as in EBU R 128
_SILENCE_LUFS = -70.0  # the meter's floor
# Sound under the first level is only a room's hiss, and is not raised. From the second, it is
# raised all the way.
_QUIET_LUFS = (-60.0, -48.0)
_HIGHEST_PEAK = 10 ** (-1 / 20)  # -1 dBFS
_METER_KEY = "lavfi.r128.I"
_METER_BLOCK_SECONDS = 0.4


def loudness_lufs(mix: Mix) -> float:
    """The integrated loudness of ITU-R BS.1770, when the mix is played on two speakers."""
    log = mix.path.with_suffix(".loudness")
    raw = ffmpeg.input(mix.path.name, f="f32le", ar=mix.sample_rate, ac=mix.channels)
    meter = (
        raw.filter("apad", whole_len=round(2 * _METER_BLOCK_SECONDS * mix.sample_rate))
        .filter("ebur128", metadata=1, dualmono=1)
        .filter("ametadata", "print", key=_METER_KEY, file=log.name)
    )
    seconds = len(mix.samples()) / mix.sample_rate
    process.run([meter.output("-", f="null")], "measure the loudness", mix.path.parent, seconds)
    _, found, last_reading = log.read_text("ascii").rpartition(f"{_METER_KEY}=")
    return float(last_reading.split()[0]) if found else _SILENCE_LUFS


def levelling_gain(mix: Mix) -> float:
    """One factor for the whole mix, so nothing pumps. It stops short of clipping."""
    loudness = loudness_lufs(mix)
    decibels = (TARGET_LUFS - loudness) * np.interp(loudness, _QUIET_LUFS, (0, 1))
    return float(min(10 ** (decibels / 20), _HIGHEST_PEAK / max(mix.peak, 1e-9)))
