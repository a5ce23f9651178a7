"""What all detectors share: choosing a picture's regions from its proposals.

Shapes:  B: pictures    P: proposals
"""

from collections.abc import Sequence
from zlib import crc32

import numpy as np

MAX_REGIONS = 36


def vocabulary_identity(names: Sequence[str]) -> str:
    return f"vocabulary {crc32(repr(tuple(names)).encode()):08x}"


def regions_at(
    kept: np.ndarray,
    boxes: np.ndarray,
    confidences: np.ndarray,
    labels: np.ndarray,
    features: np.ndarray,
) -> dict[str, np.ndarray]:
    """The proposals at the (B, count) indices, named and typed as a `Regions` record has them."""
    index = np.arange(len(kept))[:, None], kept
    return {
        "boxes": boxes[index],
        "confidences": confidences[index],
        "labels": labels[index].astype(np.int16),
        "features": features[index].astype(np.float16),
    }


def distinct_regions(
    boxes: np.ndarray, confidences: np.ndarray, count: int, overlap: float = 0.7
) -> np.ndarray:
    """Non-maximum suppression of (B, P, 4) boxes, giving (B, count) indices.

    A box is suppressed by a more confident one whose IoU with it passes `overlap`. Suppressed boxes
    fill up the count when too few are left.
    """
    left, top, right, bottom = np.ascontiguousarray(np.moveaxis(boxes, -1, 0))
    areas = (right - left) * (bottom - top)
    priorities = confidences.astype(np.float64)
    suppressed = np.zeros(confidences.shape, bool)
    pictures, kept = np.arange(len(boxes))[:, None], []
    for _ in range(count):
        best = pictures, np.argmax(priorities - 2 * suppressed, axis=1, keepdims=True)
        widths = (np.minimum(right, right[best]) - np.maximum(left, left[best])).clip(min=0)
        heights = (np.minimum(bottom, bottom[best]) - np.maximum(top, top[best])).clip(min=0)
        shared = widths * heights
        suppressed |= shared > overlap * (areas[best] + areas - shared)
        priorities[best] = -np.inf
        kept.append(best[1])
    return np.hstack(kept)
