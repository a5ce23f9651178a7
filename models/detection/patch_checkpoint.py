"""The checkpoint of the patch detector's head."""

from typing import TYPE_CHECKING

from videograph.models.detection.patch_config import PatchHeadConfig
from videograph.models.runtime.checkpoint import SHIPPED, Checkpoint

if TYPE_CHECKING:
    from torch import nn

SHIPPED_PATH = SHIPPED / "objects.safetensors"


class PatchHeadCheckpoint(Checkpoint[PatchHeadConfig]):
    header, config_kind = "patch_head", PatchHeadConfig
    title, command = "patch detector", "python -m videograph.pipeline.research.objects"

    def untrained(self) -> "nn.Module":
        from videograph.models.detection.patch_head import PatchHead

        return PatchHead(self.config)

    def input_shapes(self) -> list[tuple[str, tuple[int, ...]]]:
        c = self.config
        return [("float32", (c.shared_width,)), ("float32", (c.grid**2, c.patch_width))]
