"""OWL-ViT: the most confident objects in a frame, with boxes, names and features."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from videograph.models.detection.regions import (
    MAX_REGIONS,
    distinct_regions,
    regions_at,
    vocabulary_identity,
)
from videograph.models.runtime.backend import Backend
from videograph.models.runtime.encoder import Encoder
from videograph.models.runtime.store import HubModel

if TYPE_CHECKING:
    from torch import nn


class OwlVitDetector(Encoder):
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
    sure_confidence = 0.1  # from here on, a sighting counts in full towards a keyword

    def __init__(self, backend: Backend, vocabulary: Sequence[str]) -> None:
        super().__init__(backend)
        self.vocabulary = tuple(vocabulary)

    @property
    def identity(self) -> str:
        return f"{super().identity}, {vocabulary_identity(self.vocabulary)}"

    def build(self, folder: Path) -> "nn.Module":
        from videograph.models.detection.owlvit_network import OwlPatches

        return OwlPatches(folder, self.vocabulary)

    def encode(self, pictures: np.ndarray, count: int = MAX_REGIONS) -> dict[str, np.ndarray]:
        """Gives each picture's best `count` regions."""
        centred, confidences, labels, features = self.run(pictures)
        centres, halves = centred[..., :2], centred[..., 2:] / 2
        boxes = np.concatenate([centres - halves, centres + halves], axis=-1).clip(0, 1)
        kept = distinct_regions(boxes, confidences, count)
        return regions_at(kept, boxes, confidences, labels, features)
