"""The architecture of the patch detector's head. Its checkpoint records this."""

from dataclasses import dataclass

BOX_SIZES = (0.1, 0.27, 0.7)  # the side that each proposal starts from, as a share of the picture


@dataclass(frozen=True)
class PatchHeadConfig:
    grid: int  # patches along a side of the picture
    patch_width: int
    shared_width: int  # of the space of pictures and text
    name_count: int
    width: int = 128
    layers: int = 3
    feature_width: int = 64  # of a region, as VideoGraph takes it
    dropout: float = 0.1
