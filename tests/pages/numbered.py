"""Videos whose frames show their own numbers, in binary, as black and white bars."""

import io

import numpy as np
from PIL import Image

from tests.support import ffmpeg

RATE, FRAMES, BITS = 25, 100, 8


def write_numbered(path, first=0):
    bits = (np.arange(first, first + FRAMES)[:, None] >> np.arange(BITS)) & 1
    raw = path.with_suffix(".raw")
    np.tile(255 * bits.repeat(16, axis=1)[:, None], (1, 16, 1)).astype(np.uint8).tofile(raw)
    size = ("-pix_fmt", "gray", "-s", "128x16", "-r", RATE)
    ffmpeg("-f", "rawvideo", *size, "-i", raw, "-pix_fmt", "yuv420p", path)
    raw.unlink()


def number_on(screen):
    """Read from a screenshot of the element, so it is what a person would see."""
    pixels = np.asarray(Image.open(io.BytesIO(screen.screenshot())).convert("L"))
    bars = pixels[len(pixels) // 2, (pixels.shape[1] * (np.arange(BITS) + 0.5) / BITS).astype(int)]
    return int((bars > 127) @ (1 << np.arange(BITS)))
