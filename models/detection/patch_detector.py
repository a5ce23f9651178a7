"""The default detector: CLIP's picture tower with a small head, distilled from OWL-ViT.

One pass gives a frame's vector and its objects, for little more than the vector alone costs.
"""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from videograph.models.detection.patch_checkpoint import SHIPPED_PATH, PatchHeadCheckpoint
from videograph.models.detection.regions import (
    MAX_REGIONS,
    distinct_regions,
    regions_at,
    vocabulary_identity,
)
from videograph.models.embedding.clip import Clip
from videograph.models.errors import ModelError
from videograph.models.runtime.encoder import Encoder

if TYPE_CHECKING:
    from torch import nn

_SAME_OBJECT_OVERLAP = 0.5  # IoU; neighbouring patches learn the same box, and differ a little


def head_inputs(clip: Clip, vocabulary: Sequence[str]) -> dict[str, str]:
    """What a head's checkpoint records that it was trained on."""
    return {"clip": clip.identity, "names": vocabulary_identity(vocabulary)}


class PatchDetector(Encoder):
    sure_confidence = 0.2  # from here on, a sighting counts in full towards a keyword

    def __init__(self, clip: Clip, vocabulary: Sequence[str], head: Path = SHIPPED_PATH) -> None:
        super().__init__(clip.backend)
        self.name, self.source, self.side = clip.spec.name, clip.source, clip.spec.side
        self.vocabulary = tuple(vocabulary)
        self._clip, self._head_path = clip, head

    @property
    def identity(self) -> str:
        return f"the patch detector {self._head.digest[:12]}"

    @property
    def feature_width(self) -> int:
        return self._head.config.feature_width

    def is_prepared(self) -> bool:
        return super().is_prepared() and self._clip.names_folder(self.vocabulary).exists()

    def prepare(self) -> None:
        """The text side too, which the names' vectors need."""
        super().prepare()
        self._clip.name_vectors(self.vocabulary)

    def build(self, folder: Path) -> "nn.Module":
        from videograph.models.detection.patch_head import TowerWithHead

        return TowerWithHead(self._clip.picture_tower(folder), self._head.build())

    def encode(self, pictures: np.ndarray) -> dict[str, np.ndarray]:
        """Gives each picture's unit vector, as `rows`, and its best regions."""
        vectors, boxes, confidences, labels, features = self.run(pictures)
        kept = distinct_regions(boxes, confidences, MAX_REGIONS, _SAME_OBJECT_OVERLAP)
        regions = regions_at(kept, boxes, confidences, labels, features)
        return {"rows": vectors.astype(np.float16), **regions}

    @cached_property
    def _head(self) -> PatchHeadCheckpoint:
        head = PatchHeadCheckpoint.open(self._head_path)
        if head.features != head_inputs(self._clip, self.vocabulary):
            raise ModelError(
                f"{str(head.path)!r} was trained on another encoder or vocabulary; "
                f"train it again with '{head.command}'"
            )
        return head
