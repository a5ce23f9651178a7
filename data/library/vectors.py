"""A video's vectors, one a second, in blocks of a byte a value.

Each block spreads its 256 levels over its own range of each value, so nothing is trained, and a
cosine changes by about 0.0002. A picture that is held for several seconds is stored once.

Shapes:  L: seconds in a block    R: its distinct rows    C: width
"""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

BLOCK_ROWS = 128
_HEADER = struct.Struct("<HH")  # L and C
_LEVELS = 255
_UNIT = 2.0**-14  # of a range's low end and length, which are 16-bit integers


@dataclass(frozen=True)
class Block:
    low: np.ndarray  # (C,) int16
    span: np.ndarray  # (C,) uint16
    row_of_second: np.ndarray  # (L,) uint8
    codes: np.ndarray  # (R, C) uint8

    @classmethod
    def of(cls, vectors: np.ndarray) -> "Block":
        is_new = np.r_[True, (vectors[1:] != vectors[:-1]).any(axis=1)]
        rows = vectors[is_new].astype(np.float32) / _UNIT
        low = np.floor(rows.min(axis=0))
        span = np.ceil(rows.max(axis=0) - low).clip(min=1)
        codes = np.round((rows - low) * (_LEVELS / span)).astype(np.uint8)
        row_of_second = (np.cumsum(is_new) - 1).astype(np.uint8)
        return cls(low.astype("<i2"), span.astype("<u2"), row_of_second, codes)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Block":
        seconds, width = _HEADER.unpack_from(stored)
        low = np.frombuffer(stored, "<i2", width, _HEADER.size)
        span = np.frombuffer(stored, "<u2", width, _HEADER.size + low.nbytes)
        rest = np.frombuffer(stored, np.uint8, offset=_HEADER.size + low.nbytes + span.nbytes)
        return cls(low, span, rest[:seconds], rest[seconds:].reshape(-1, width))

    def to_bytes(self) -> bytes:
        header = _HEADER.pack(len(self.row_of_second), len(self.low))
        return b"".join([header, *(array.tobytes() for array in vars(self).values())])

    def vector(self, row: int | np.integer) -> np.ndarray:
        return (self.codes[row] * (self.span / _LEVELS) + self.low) * _UNIT

    def products(self, directions: np.ndarray) -> np.ndarray:
        """(R, directions): of each distinct row, without decoding it."""
        steps = directions * (self.span * np.float32(_UNIT / _LEVELS))
        above_low = (self.codes.astype(np.float32) @ steps[:, :, None])[:, :, 0].T  # the quickest
        return above_low + directions @ self.low * np.float32(_UNIT)


def vectors_of(blocks: Sequence[Block]) -> np.ndarray:
    """Float32, with a row for each second."""
    seconds = sum(len(block.row_of_second) for block in blocks)
    vectors = np.empty((seconds, len(blocks[0].low)), np.float32)
    for block, rows in zip(blocks, in_blocks(vectors), strict=True):
        rows[:] = block.codes[block.row_of_second]
        rows *= block.span * np.float32(_UNIT / _LEVELS)
        rows += block.low * np.float32(_UNIT)
    return vectors


def in_blocks(rows: np.ndarray) -> Iterator[np.ndarray]:
    return (rows[first : first + BLOCK_ROWS] for first in range(0, len(rows), BLOCK_ROWS))


def group_alike(vectors: np.ndarray, least_cosine: float) -> tuple[np.ndarray, np.ndarray]:
    """Chooses few leaders, such that each unit vector has at least this cosine with one of them.

    Gives the leaders' indices, and for each vector the number of the leader that is nearest.
    """
    rows = vectors.astype(np.float32)
    cosines = rows @ rows.T
    covers = (cosines >= least_cosine) | np.eye(len(rows), dtype=bool)
    gains, is_open, leaders = covers.sum(axis=1), np.ones(len(rows), bool), []
    while is_open.any():
        leaders.append(leader := gains.argmax())
        gains -= covers[:, covers[leader] & is_open].sum(axis=1)
        is_open &= ~covers[leader]
    chosen = np.sort(leaders)
    nearest = cosines[:, chosen].argmax(axis=1)
    nearest[chosen] = np.arange(len(chosen))  # whatever the rounding
    return chosen, nearest
