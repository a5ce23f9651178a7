"""The stills stage: the few small pictures that the library shows for a video's hits."""

import io
from collections.abc import Iterator

import numpy as np
from PIL import Image

from videograph.data.cache.entries import Entry
from videograph.data.cache.pictures import read_pictures
from videograph.data.library.vectors import Block, group_alike, in_blocks
from videograph.data.records.library import Stills
from videograph.data.records.video import SAMPLES_PER_SECOND, glanced_samples
from videograph.models.embedding.specs import ENCODER

VERSION = 1
# Vectors and stills share this. The rest of 5 MB an hour is for speech and the indexes.
_PICTURE_BYTES_A_SECOND = 1000
_LEAST_STILL_BYTES = 4000  # for all of a block's stills, so that a short clip has a fair one
_LONGEST_SIDE, _SHORTEST_SIDE = 384, 128  # pixels, along a still's longer edge
_USUAL_BYTES_A_PIXEL = 0.08  # for a first guess at the side
_QUALITY = 30  # of WebP
_STILLS_ALWAYS_KEPT = 4  # in a block, even with no room, so that a short clip's shots each have one
# A second differs from its still by no more than this, in units of the encoder's usual distance
# between two pictures. Where there is no room for so many stills, the next one is tried.
_DISTANCES = (0.6, 0.7, 0.8, 0.9, 1.0, 1.2, 1.5, 2.0, 10.0)


def choose_stills(frames: Entry, sample_count: int, vectors: np.ndarray, shape: float) -> Stills:
    """`vectors` has a row for each second, and `shape` is the video's aspect ratio.

    Calm footage gets few large stills, and a fast edit many small ones.
    """
    samples = glanced_samples(sample_count)[::SAMPLES_PER_SECOND]
    files: list[bytes] = []
    numbers = []
    for block, block_samples in zip(in_blocks(vectors), in_blocks(samples), strict=True):
        room = _PICTURE_BYTES_A_SECOND * len(block) - len(Block.of(block).to_bytes())
        nearest, block_files = _fitting_stills(
            frames, block_samples, block, shape, max(room, _LEAST_STILL_BYTES)
        )
        numbers.append(len(files) + nearest)
        files += block_files
    sizes = np.array(list(map(len, files)))
    return Stills(np.concatenate(numbers), np.frombuffer(b"".join(files), np.uint8), sizes)


def _fitting_stills(
    frames: Entry, samples: np.ndarray, vectors: np.ndarray, shape: float, room_bytes: int
) -> tuple[np.ndarray, list[bytes]]:
    """Gives each second's still, and the files. It gives up size first, and then number."""
    area_share = min(shape, 1 / shape)  # of a square with the same longer edge
    bytes_a_pixel = _USUAL_BYTES_A_PIXEL
    for distance in _DISTANCES:
        leaders, nearest = group_alike(vectors, 1 - distance * ENCODER.scale.distance)
        while True:
            fitting_side = int(np.sqrt(room_bytes / (len(leaders) * bytes_a_pixel * area_share)))
            if fitting_side < _SHORTEST_SIDE and len(leaders) > _STILLS_ALWAYS_KEPT:
                break
            side = int(np.clip(fitting_side, _SHORTEST_SIDE, _LONGEST_SIDE))
            files = list(_compressed(frames, samples[leaders], side, shape))
            if (size := sum(map(len, files))) <= room_bytes or fitting_side < _SHORTEST_SIDE:
                return nearest, files
            bytes_a_pixel = 1.08 * size / (len(leaders) * side**2 * area_share)  # errs small
    raise AssertionError("the last distance leaves one still")


def _compressed(frames: Entry, samples: np.ndarray, side: int, shape: float) -> Iterator[bytes]:
    width, height = (side * np.minimum([shape, 1 / shape], 1)).round().clip(8).astype(int)
    for pixels in read_pictures(frames, samples, side=0):
        stream = io.BytesIO()
        picture = Image.fromarray(pixels).resize((width, height), Image.Resampling.BICUBIC)
        picture.save(stream, "WEBP", quality=_QUALITY)
        yield stream.getvalue()
