"""QD-DETR's checkpoints: ours, and published ones, which are converted once."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from safetensors import safe_open

from videograph.models.qd_detr.config import MomentConfig
from videograph.models.qd_detr.ranker import Ranker
from videograph.models.runtime.checkpoint import SHIPPED, Checkpoint
from videograph.models.runtime.store import artifact_folder, make_once

if TYPE_CHECKING:
    from torch import nn

SHIPPED_PATH = SHIPPED / "moments.safetensors"
_RANKER = "ranker."  # how the names of its weights begin
_TORCH_SUFFIXES = {".ckpt", ".pt", ".pth"}


class MomentCheckpoint(Checkpoint[MomentConfig]):
    header, config_kind = "qd_detr", MomentConfig
    title, command = "QD-DETR", "videograph train moments"

    @classmethod
    def choose(cls, path: str) -> "MomentCheckpoint":
        """An empty path means the shipped one."""
        source = Path(path) if path else SHIPPED_PATH
        if source.suffix.lower() not in _TORCH_SUFFIXES or not source.is_file():
            return cls.open(source)

        def fill(folder: Path) -> None:
            from videograph.models.qd_detr.published import read_published

            config, weights = read_published(source)
            content = cls.serialize(weights, config, {"framing": "centre"}, {"from": source.name})
            (folder / SHIPPED_PATH.name).write_bytes(content)

        with source.open("rb") as file:
            folder = artifact_folder("published", hashlib.file_digest(file, "sha256").hexdigest())
        return cls.open(make_once(folder, fill) / SHIPPED_PATH.name)

    @cached_property
    def ranker(self) -> Ranker:
        """Only with `rule_anchors`."""
        with safe_open(self.path, "numpy") as file:
            names = [name for name in file.keys() if name.startswith(_RANKER)]  # noqa: SIM118
            return Ranker(self.config, {n.removeprefix(_RANKER): file.get_tensor(n) for n in names})

    @cached_property
    def typical_query(self) -> np.ndarray:
        """The mean of the queries that it was trained on, or zeros if it keeps none."""
        if not self.config.similarity_inputs:
            return np.zeros(self.config.text_width, np.float32)
        with safe_open(self.path, "numpy") as file:
            return file.get_tensor("similarity.query_bank").mean(axis=0)

    def untrained(self) -> "nn.Module":
        from videograph.models.qd_detr.network import QDDetr
        from videograph.models.qd_detr.ranker_network import AnchoredDetr

        return (AnchoredDetr if self.config.rule_anchors else QDDetr)(self.config)

    def input_shapes(self) -> list[tuple[str, tuple[int, ...]]]:
        c = self.config
        return [
            ("float32", (c.window, c.video_width)),
            ("float32", (c.window,)),
            ("bool", (c.window,)),
            ("float32", (-1, c.text_width)),
            ("bool", (-1,)),
            ("float32", (c.text_width,)),
        ]
