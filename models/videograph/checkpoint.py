"""VideoGraph's checkpoints."""

from pathlib import Path
from typing import TYPE_CHECKING

from videograph.models.runtime.checkpoint import SHIPPED, Checkpoint
from videograph.models.videograph.config import NetworkConfig
from videograph.models.videograph.inputs import input_shapes

if TYPE_CHECKING:
    from torch import nn


def shipped_path(guide: str, detector: str = "") -> Path:
    """The weights for that detector if we ship any, and otherwise the guide's default ones."""
    for_detector = SHIPPED / f"summary-{guide}-{detector}.safetensors"
    return for_detector if for_detector.exists() else SHIPPED / f"summary-{guide}.safetensors"


class SummaryCheckpoint(Checkpoint[NetworkConfig]):
    header, config_kind = "videograph", NetworkConfig
    title, command = "VideoGraph", "videograph train summary"

    def untrained(self) -> "nn.Module":
        from videograph.models.videograph.network import VideoGraph

        return VideoGraph(self.config)

    def input_shapes(self) -> list[tuple[str, tuple[int, ...]]]:
        return input_shapes(self.config)
