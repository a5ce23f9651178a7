"""OWL-ViT: the most confident objects in a frame, with boxes, names and features."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from zlib import crc32

import numpy as np

from videograph.models.runtime.backend import Backend
from videograph.models.runtime.encoder import Encoder
from videograph.models.runtime.store import HubModel

if TYPE_CHECKING:
    from torch import nn

MAX_REGIONS = 36
_SAME_OBJECT_OVERLAP = 0.7


class Detector(Encoder):
    name = "owlvit"
    source = HubModel(
        "google/owlvit-base-patch32",
        "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
        (
            "config.json",
            "merges.txt",
            "special_tokens_map.json",
            "tokenizer_config.json",
            "vocab.json",
            "model.safetensors",
        ),
    )
    side = 384
    feature_width = 512

    def __init__(self, backend: Backend, vocabulary: Sequence[str]) -> None:
        super().__init__(backend)
        self.vocabulary = tuple(vocabulary)

    @property
    def identity(self) -> str:
        return f"{super().identity}, vocabulary {crc32(repr(self.vocabulary).encode()):08x}"

    def build(self, folder: Path) -> "nn.Module":
        from videograph.models.detection.owlvit_network import OwlPatches

        return OwlPatches(folder, self.vocabulary)

    def encode(self, pictures: np.ndarray, count: int = MAX_REGIONS) -> dict[str, np.ndarray]:
        """Gives each picture's best `count` regions."""
        centred, confidences, labels, features = self.run(pictures)
        centres, halves = centred[..., :2], centred[..., 2:] / 2
        boxes = np.concatenate([centres - halves, centres + halves], axis=-1).clip(0, 1)
        kept = np.arange(len(pictures))[:, None], distinct_regions(boxes, confidences, count)
        return {
            "boxes": boxes[kept],
            "confidences": confidences[kept],
            "labels": labels[kept].astype(np.int16),
            "features": features[kept].astype(np.float16),
        }


def distinct_regions(boxes: np.ndarray, confidences: np.ndarray, count: int) -> np.ndarray:
    """Non-maximum suppression of (B, P, 4) boxes, giving (B, count) indices.

    Suppressed boxes fill up the count when too few are left.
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
        suppressed |= shared > _SAME_OBJECT_OVERLAP * (areas[best] + areas - shared)
        priorities[best] = -np.inf
        kept.append(best[1])
    return np.hstack(kept)
