"""The sampled pictures, beside a frames entry: JPEGs laid end to end, with their sizes."""

import io
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from PIL import Image

from videograph.data.cache.entries import Entry, EntryWriter

PICTURES = "pictures"
_JPEG_QUALITY = 90
_READ_AHEAD = 32


def compress(picture: Image.Image) -> bytes:
    stream = io.BytesIO()
    picture.save(stream, "JPEG", quality=_JPEG_QUALITY)
    return stream.getvalue()


def append_pictures(writer: EntryWriter, jpegs: Sequence[bytes]) -> None:
    sizes = np.array(list(map(len, jpegs)))
    writer.append(jpeg_bytes=np.frombuffer(b"".join(jpegs), np.uint8), jpeg_sizes=sizes)


def read_pictures(
    entry: Entry, samples: np.ndarray, side: int, aspect_ratio: float = 1, threads: int = 1
) -> Generator[np.ndarray, None, None]:
    """Yields the given samples as (side, side, 3) RGB arrays or, with a side of 0, as stored.

    They show the whole frame, squashed. Given the video's aspect ratio, they show its middle.
    """
    kept = np.minimum([1 / aspect_ratio, aspect_ratio], 1)

    def expand(jpeg: np.ndarray) -> np.ndarray:
        picture = Image.open(io.BytesIO(jpeg.data))
        left, top, right, bottom = picture.width * np.append(1 - kept, 1 + kept) / 2
        box = left, top, right, bottom
        return np.asarray(
            picture.resize((side, side), Image.Resampling.BICUBIC, box) if side else picture
        )

    with entry.beside(PICTURES).reading() as file, ThreadPoolExecutor(threads) as pool:
        edges = np.concatenate([[0], np.cumsum(file["jpeg_sizes"])])
        stored = file["jpeg_bytes"]
        for first in range(0, len(samples), _READ_AHEAD):
            block = samples[first : first + _READ_AHEAD]
            yield from pool.map(expand, [stored[edges[at] : edges[at + 1]] for at in block])
