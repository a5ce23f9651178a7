"""The paper's detector, behind the interface of the others. detectron2 is optional."""

from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from videograph.models.detection.regions import MAX_REGIONS
from videograph.models.errors import ModelError
from videograph.models.runtime.backend import Backend
from videograph.models.runtime.store import quiet_libraries
from videograph.models.runtime.torch_runner import BatchSplitter, explaining_full_memory

_SHORT_SIDE, _LONG_SIDE = 600, 1000


def require_detectron2() -> None:
    if find_spec("detectron2") is None:
        raise ModelError(
            "--detector bottom-up needs detectron2; install it with "
            "'micromamba install -c conda-forge detectron2', then VideoGraph beside it"
        )


class BottomUpDetector:
    feature_width = 2048
    sure_confidence = 0.1  # from here on, a sighting counts in full towards a keyword
    side = 0  # it takes frames in their own shape, at `picture_size`

    def __init__(
        self,
        backend: Backend,
        vocabulary: Sequence[str],
        weights: Path,
        config: Path | None,
        proposals: int,
        digest: str,
    ) -> None:
        """`digest` stands for the contents of the weights, the class list and the config."""
        self.vocabulary = tuple(vocabulary)
        self.identity = f"Faster R-CNN {digest[:12]}, {proposals} proposals"
        self.precision = backend.precision if backend.device == "cuda" else "fp32"
        self.batch_size = 8 if backend.device == "cuda" else 2
        self._arguments = weights, config, proposals, backend.device
        self._splitter = BatchSplitter()

    @staticmethod
    def picture_size(aspect_ratio: float) -> tuple[int, int]:
        shape = np.array([aspect_ratio, 1])
        width, height = (shape * min(_SHORT_SIDE / shape.min(), _LONG_SIDE / shape.max())).round()
        return max(64, int(width)), max(64, int(height))

    def encode(self, pictures: np.ndarray, count: int = MAX_REGIONS) -> dict[str, np.ndarray]:
        with quiet_libraries():
            from videograph.models.detection.rcnn import detect

            batches = self._splitter.run(
                lambda rows: detect(self._model, pictures[rows], count, self.precision),
                len(pictures),
            )
        return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}

    @cached_property
    def _model(self) -> Any:
        from videograph.models.detection.rcnn import build_rcnn

        with explaining_full_memory():
            model = build_rcnn(*self._arguments)
        if (classes := model.roi_heads.num_classes) != len(self.vocabulary):
            raise ModelError(
                f"the detector has {classes} classes and the list names {len(self.vocabulary)}; "
                "give --detector-classes one name on each line"
            )
        return model
