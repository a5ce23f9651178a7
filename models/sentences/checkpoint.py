"""The scorer of sentences: its settings, and its checkpoints.

A sentence's logit is a linear map of its cues and its vector, plus what VideoGraph adds to that.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from safetensors import SafetensorError, safe_open

from videograph.models.runtime.checkpoint import SHIPPED, Checkpoint
from videograph.models.sentences.encoder import SENTENCE_WIDTH
from videograph.models.videograph.config import NetworkConfig
from videograph.models.videograph.inputs import input_shapes

if TYPE_CHECKING:
    from torch import nn

SHIPPED_TALKS = SHIPPED / "talks.safetensors"
CUE_COUNT, BASELINE_CUE_COUNT, QUERY_CUE_COUNT = 25, 8, 8
# The logistic regressions that a checkpoint holds, with their number of inputs.
REGRESSIONS = {
    "pick_weights": CUE_COUNT + SENTENCE_WIDTH,
    "baseline_weights": BASELINE_CUE_COUNT,  # only evaluation reads it
    "query_weights": QUERY_CUE_COUNT,
}


@dataclass(frozen=True)
class TalkConfig(NetworkConfig):
    """VideoGraph with sentences in the place of frames. Each has one object: its own vector."""

    guide: str = "title"  # one vector: of the title, or else of the talk's own terms
    objects: int = 1
    object_width: int = SENTENCE_WIDTH
    clip_width: int = SENTENCE_WIDTH
    embed_width: int = 32
    node_width: int = 24
    hidden_width: int = 24
    attention_width: int = 16
    heads: int = 2
    iterations: int = 1
    spatial_graph: bool = False
    temporal_scale: float = 10.0
    nodes: int = 64  # sentences in one graph
    window: int = 64
    linear_share: float = 0.0
    dropout: float = 0.2
    smoothing_seconds: float = 0.0
    network: bool = True  # without it, the linear map alone scores

    @property
    def context_width(self) -> int:
        return CUE_COUNT if self.context else 0


class TalkCheckpoint(Checkpoint[TalkConfig]):
    header, config_kind = "videograph-talks", TalkConfig
    title, command = "VideoGraph talk", "videograph train summary"

    @classmethod
    def is_at(cls, path: Path) -> bool:
        """Whether the file is of this kind, by its header."""
        if not path.is_file():
            return False
        try:
            with safe_open(path, "numpy") as file:
                return cls.header in (file.metadata() or {})
        except (SafetensorError, OSError):
            return False

    @cached_property
    def regressions(self) -> dict[str, np.ndarray]:
        """The weights of each, and last its intercept."""
        with safe_open(self.path, "numpy") as file:
            return {name: file.get_tensor(name) for name in REGRESSIONS}

    def untrained(self) -> "nn.Module":
        return talk_network(self.config)

    def input_shapes(self) -> list[tuple[str, tuple[int, ...]]]:
        return input_shapes(self.config)


def talk_network(config: TalkConfig) -> "nn.Module":
    """VideoGraph, carrying the regressions' weights so that one file holds them all."""
    import torch

    from videograph.models.videograph.network import VideoGraph

    module = VideoGraph(config) if config.network else torch.nn.Module()
    for name, width in REGRESSIONS.items():
        module.register_buffer(name, torch.zeros(width + 1))
    return module
