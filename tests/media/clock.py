"""A video that tells the time: each frame shows its number, and a beep starts on each second."""

import numpy as np

from tests.support import ffmpeg, frames_of

BITS = 10
RATE = 25


def write_clock(folder, seconds=30):
    numbers = np.arange(seconds * RATE)
    bars = (numbers[:, None] >> np.arange(BITS) & 1).astype(np.uint8) * 255
    picture = np.zeros((len(numbers), 96, BITS * 16), np.uint8)
    picture[:, :48] = bars.repeat(16, axis=1)[:, None]  # the lower half stays dark
    picture.tofile(folder / "clock.gray")
    sound = r"aevalsrc=0.1*sin(2*PI*110*t)+0.6*sin(2*PI*1000*t)*lt(mod(t\,1)\,0.1):s=48000"
    ffmpeg(
        *("-f", "rawvideo", "-pix_fmt", "gray", "-s", "160x96", "-r", RATE),
        *("-i", folder / "clock.gray", "-f", "lavfi", "-i", f"{sound}:d={seconds}"),
        *("-pix_fmt", "yuv420p", "-c:v", "ffv1", "-c:a", "pcm_s16le", folder / "clock.nut"),
    )
    return folder / "clock.nut"


def numbers_in(frames):
    """Takes (count, height, width, 3) frames of any size."""
    _, height, width, _ = frames.shape
    bars = frames[:, height // 4, ((np.arange(BITS) + 0.5) * width / BITS).astype(int), 1]
    return (bars > 100) @ (1 << np.arange(BITS))


def numbers_shown(path):
    return numbers_in(frames_of(path, 160, 96))


def beep_seconds(sound):
    loud = np.flatnonzero(np.abs(sound) > 0.4 * np.abs(sound).max())
    return loud[np.diff(loud, prepend=-48000) > 4800] / 48000
