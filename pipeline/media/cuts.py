"""Hard cuts, exact to the frame, from a thumbnail of every frame."""

from collections.abc import Iterable
from itertools import product

import numpy as np

THUMBNAIL_SHAPE = (3, 24, 36)  # planar YUV
_BLOCK = 6
_REACH = 3  # thumbnail pixels that a block may move between frames

# Differences are in grey levels, summed over the planes and averaged over the picture.
_STILL = 8
_CUT_FLOOR = 8
_CUT_CONTRAST = 1.35
_CONTEXT_SECONDS = 0.14
_CONTEXT_FRAMES = 3


def frame_differences(blocks: Iterable[np.ndarray]) -> np.ndarray:
    """How much of each frame the one before it does not explain, even when its parts are moved."""
    differences = [np.zeros(0, np.float32)]
    last = None
    for block in blocks:
        frames = np.concatenate([block[:1] if last is None else last, block]).astype(np.int16)
        plain = 3 * np.abs(np.diff(frames, axis=0)).mean(axis=(1, 2, 3), dtype=np.float32)
        moving = np.flatnonzero(plain > _STILL)
        if len(moving):
            plain[moving] = _after_motion(frames[moving], frames[moving + 1])
        differences.append(plain)
        last = block[-1:]
    return np.concatenate(differences)


def find_cuts(frame_seconds: np.ndarray, differences: np.ndarray) -> np.ndarray:
    """The frames that start a shot: they differ from the last far more than their neighbours do.

    The largest neighbour is left out of the comparison, since it may be another cut.
    """
    cuts = []
    for frame in np.flatnonzero(differences[1:] >= _CUT_FLOOR) + 1:
        offsets = np.array([-1, -_CONTEXT_SECONDS, _CONTEXT_SECONDS, 1]) * 1.01
        earliest, first, last, latest = frame_seconds.searchsorted(frame_seconds[frame] + offsets)
        before = differences[max(earliest, min(first, frame - _CONTEXT_FRAMES)) : frame]
        after = differences[frame + 1 : min(latest, max(last, frame + 1 + _CONTEXT_FRAMES))]
        usual = np.sort(np.concatenate([[0, 0], before, after]))[-2]
        if differences[frame] >= _CUT_FLOOR + _CUT_CONTRAST * usual:
            cuts.append(frame)
    return np.array(cuts, int)


def _after_motion(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Block matching. Frames go on the last axis, where NumPy's inner loops are long."""
    _, height, width = THUMBNAIL_SHAPE
    margins = ((0, 0), (_REACH, _REACH), (_REACH, _REACH), (0, 0))
    reference = np.pad(np.ascontiguousarray(np.moveaxis(before, 0, -1)), margins, "edge")
    target = np.ascontiguousarray(np.moveaxis(after, 0, -1))
    residuals = []
    for top, left in product(range(2 * _REACH + 1), repeat=2):
        error = np.abs(target - reference[:, top : top + height, left : left + width])
        rows = error.reshape(3, height // _BLOCK, _BLOCK, -1).sum(axis=(0, 2), dtype=np.int16)
        residuals.append(rows.reshape(-1, _BLOCK, len(after)).sum(axis=1, dtype=np.int16))
    return np.min(residuals, axis=0).mean(axis=0) / _BLOCK**2
