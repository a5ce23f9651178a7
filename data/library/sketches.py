"""Sketches: enough of every vector to guess, in one pass, which blocks are worth reading.

A sketch keeps each block's centre, and one bit for each value of a vector: the sign of its
difference from that centre. A scale for each vector makes the guess unbiased, as in RaBitQ (Gao and
Long, 2024). A query is rounded to three bits a value, so that a product is a count of bits.

Shapes:  B: blocks    R: vectors    C: width    W: 64-bit words in a vector's signs
"""

import sqlite3
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

_QUERY_BITS = 3
_QUERY_STEP = 0.586  # in standard deviations: the best spacing of 8 levels on a bell curve
_SHARD_VECTORS = 1 << 14  # their signs fit in a processor's cache
_CENTRES_SAMPLED = 2000  # to learn on which axes a library varies; a smaller one is not damped
_NOISE_SHARE = 0.15  # an axis with this share of the mean variance is damped by half
_MIXED_VALUES = 128  # a width is a multiple of this


@dataclass(frozen=True)
class Sketch:
    """Of one video's pictures, or of its sentences."""

    centres: np.ndarray  # (B, C) int8
    centre_scales: np.ndarray  # (B,) float32
    counts: np.ndarray  # (B,) uint8: the vectors in each block
    signs: np.ndarray  # (R, C / 8) uint8
    sign_scales: np.ndarray  # (R,) float32
    bonuses: np.ndarray  # (R,) float32: added to the guess for a direction of unit length

    @classmethod
    def of(cls, blocks: Sequence[np.ndarray], bonuses: np.ndarray) -> "Sketch":
        means = np.stack([block.mean(axis=0, dtype=np.float32) for block in blocks])
        centre_scales = np.abs(means).max(axis=1).clip(min=1e-9) / 127
        centres = np.round(means / centre_scales[:, None]).astype(np.int8)
        counts = np.array([len(block) for block in blocks], np.uint8)
        centre_of_row = np.repeat(centres * centre_scales[:, None], counts, axis=0)
        differences = _mixed(np.concatenate(blocks, dtype=np.float32) - centre_of_row)
        sign_scales = (differences**2).sum(axis=1) / np.abs(differences).sum(axis=1).clip(min=1e-9)
        signs = np.packbits(differences > 0, axis=1)
        centre_scales, sign_scales, bonuses = (
            values.astype("<f4") for values in (centre_scales, sign_scales, bonuses)
        )
        return cls(centres, centre_scales, counts, signs, sign_scales, bonuses)

    def columns(self) -> list[bytes]:
        return [array.tobytes() for array in vars(self).values()]


@dataclass(frozen=True)
class Guesses:
    """For each block, about how far its best vector lies in a direction."""

    videos: np.ndarray  # (B,)
    numbers: np.ndarray  # (B,) of the block in its video
    products: np.ndarray  # (B,)
    centres: np.ndarray  # (B,) the product with the block's centre


class SketchIndex:
    """The sketches of one kind, in memory. It reads only those that are new since the last call."""

    def __init__(self, kind: str, damps_noise: bool) -> None:
        self._kind, self._damps_noise, self._lock = kind, damps_noise, threading.Lock()
        self._damping: tuple[object, np.ndarray] | None = None  # and the shards that it is from
        self._library = ""
        self._shards: list[_Shard] = []

    def guess(self, connection: sqlite3.Connection, direction: np.ndarray) -> Guesses:
        """Of the blocks that this connection sees."""
        shards = self.load(connection)
        if not shards:
            return Guesses(np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros(0))
        direction = direction.astype(np.float32)
        planes, step = _bit_planes(_mixed(self._damped(direction, shards)))
        guessed = np.concatenate([shard.guess(direction, planes, step) for shard in shards], axis=1)
        sketch_ids, videos, numbers = np.concatenate([shard.owners for shard in shards], axis=1)
        current = connection.execute("SELECT id FROM sketches WHERE kind = ?", (self._kind,))
        is_current = np.isin(sketch_ids, [sketch_id for (sketch_id,) in current])
        return Guesses(videos[is_current], numbers[is_current], *guessed[:, is_current])

    def load(self, connection: sqlite3.Connection) -> "list[_Shard]":
        (library,) = connection.execute("SELECT identity FROM library").fetchone()
        with self._lock:
            if library != self._library:
                self._library, self._shards = library, []
            last_id = self._shards[-1].last_id if self._shards else 0
            if self._rows_after(connection, last_id).fetchone():
                full = [shard for shard in self._shards if shard.is_full]
                rows = self._rows_after(connection, full[-1].last_id if full else 0)
                self._shards = full + list(_shards_of(rows))
            return self._shards

    def _damped(self, direction: np.ndarray, shards: "list[_Shard]") -> np.ndarray:
        """Along an axis on which the vectors hardly vary, the signs add only noise to a guess.

        So such axes are damped, by a Wiener filter made from the blocks' centres.
        """
        full = [shard for shard in shards if shard.is_full]
        block_count = sum(shard.owners.shape[1] for shard in full)
        if not self._damps_noise or block_count < _CENTRES_SAMPLED:
            return direction
        source, damping = (self._library, len(full)), self._damping
        if damping is None or damping[0] != source:
            centres = np.concatenate([s.centres(block_count // _CENTRES_SAMPLED) for s in full])
            centres -= centres.mean(axis=0)
            spread = centres.T @ centres
            noise = np.eye(len(spread), dtype="f4") * (
                _NOISE_SHARE * spread.diagonal().mean() + 1e-6
            )
            damping = self._damping = source, noise @ np.linalg.inv(spread + noise)
        return direction - damping[1] @ direction

    def _rows_after(self, connection: sqlite3.Connection, sketch_id: int) -> sqlite3.Cursor:
        return connection.execute(
            "SELECT id, video, centres, centre_scales, counts, signs, sign_scales, bonuses"
            " FROM sketches WHERE kind = ? AND id > ? ORDER BY id",
            (self._kind, sketch_id),
        )


class _Shard:
    """Many videos' sketches, joined."""

    def __init__(self, rows: list[tuple], is_full: bool) -> None:
        sketch_ids, videos, *columns = zip(*rows, strict=True)
        centres, centre_scales, counts, signs, scales, bonuses = columns
        self.last_id, self.is_full = sketch_ids[-1], is_full
        self._centre_scales = _joined(centre_scales, "<f4")
        self._sign_scales, self._bonuses = _joined(scales, "<f4"), _joined(bonuses, "<f4")
        self._centres = _joined(centres, "i1").reshape(len(self._centre_scales), -1)
        self._signs = _joined(signs, "u8").reshape(len(self._sign_scales), -1).T.copy()  # (W, R)
        self._first_rows = _starts(_joined(counts, "u1"))
        block_counts = np.array(list(map(len, counts)))
        owners = np.repeat([sketch_ids, videos, _starts(block_counts)], block_counts, axis=1)
        owners[2] = np.arange(owners.shape[1]) - owners[2]
        self.owners = owners  # (3, B): each block's sketch, its video, and its number there

    def centres(self, stride: int) -> np.ndarray:
        return self._centres[::stride] * self._centre_scales[::stride, None]

    def guess(self, direction: np.ndarray, planes: np.ndarray, step: float) -> np.ndarray:
        disagreements = np.zeros(self._signs.shape[1], np.uint16)
        for plane in planes:  # the highest bit comes first
            disagreements *= 2
            disagreements += np.bitwise_count(self._signs ^ plane[:, None]).sum(0, np.uint16)
        most = (2**_QUERY_BITS - 1) * len(direction)
        differences = (np.float32(most / 2) - disagreements) * self._sign_scales * step
        differences += self._bonuses * np.linalg.norm(direction)
        centres = np.vecdot(self._centres.astype(np.float32), direction) * self._centre_scales
        return np.stack([centres + np.maximum.reduceat(differences, self._first_rows), centres])


def _shards_of(rows: Iterable[tuple]) -> Iterable[_Shard]:
    waiting, vector_count = [], 0
    for row in rows:
        waiting.append(row)
        vector_count += len(row[-1]) // 4
        if vector_count >= _SHARD_VECTORS:
            yield _Shard(waiting, is_full=True)
            waiting, vector_count = [], 0
    if waiting:
        yield _Shard(waiting, is_full=False)


def _bit_planes(values: np.ndarray) -> tuple[np.ndarray, float]:
    """Rounds values to evenly spaced levels. Gives their bits (bits, W), and the spacing."""
    step = _QUERY_STEP * float(np.sqrt(np.mean(values**2))) or 1.0
    levels = (values / step + 2 ** (_QUERY_BITS - 1)).clip(0, 2**_QUERY_BITS - 1).astype(np.uint8)
    bits = levels >> np.arange(_QUERY_BITS, dtype=np.uint8)[::-1, None] & 1
    return np.packbits(bits, axis=1).view(np.uint64), step


def _mixed(vectors: np.ndarray) -> np.ndarray:
    """A rotation that evens out the values. An encoder has a few that are far above the rest."""
    return (vectors.reshape(-1, _MIXED_VALUES) @ _hadamard()).reshape(vectors.shape)


@cache
def _hadamard() -> np.ndarray:
    numbers = np.arange(_MIXED_VALUES)
    signs = (-1.0) ** np.bitwise_count(numbers[:, None] & numbers)
    return (signs / np.sqrt(_MIXED_VALUES)).astype(np.float32)


def _joined(parts: Sequence[bytes], dtype: str) -> np.ndarray:
    return np.frombuffer(b"".join(parts), dtype)


def _starts(counts: np.ndarray) -> np.ndarray:
    return np.cumsum(counts, dtype=int) - counts
