"""The sampled pictures, beside a frames entry: JPEGs laid end to end, with their sizes."""

import io
from collections.abc import Generator, Sequence

import numpy as np
from PIL import Image

from data.cache import Entry, EntryWriter

PICTURES = "pictures"
_JPEG_QUALITY = 90


def append_pictures(writer: EntryWriter, pictures: Sequence[Image.Image]) -> None:
    stream = io.BytesIO()
    ends = []
    for picture in pictures:
        picture.save(stream, "JPEG", quality=_JPEG_QUALITY)
        ends.append(stream.tell())
    writer.append(
        jpeg_bytes=np.frombuffer(stream.getvalue(), np.uint8), jpeg_sizes=np.diff([0, *ends])
    )


def read_pictures(
    entry: Entry, samples: np.ndarray, side: int, aspect_ratio: float = 1
) -> Generator[np.ndarray, None, None]:
    """Yields the given samples as (side, side, 3) RGB arrays or, with a side of 0, as stored.

    They show the whole frame, squashed. Given the video's aspect ratio, they show its middle.
    """
    kept = np.minimum([1 / aspect_ratio, aspect_ratio], 1)
    with entry.beside(PICTURES).reading() as file:
        edges = np.concatenate([[0], np.cumsum(file["jpeg_sizes"])])
        stored = file["jpeg_bytes"]
        for sample in samples:
            picture = Image.open(io.BytesIO(stored[edges[sample] : edges[sample + 1]]))
            left, top, right, bottom = picture.width * np.append(1 - kept, 1 + kept) / 2
            box = left, top, right, bottom
            yield np.asarray(
                picture.resize((side, side), Image.Resampling.BICUBIC, box) if side else picture
            )
