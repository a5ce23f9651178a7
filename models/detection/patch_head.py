"""A small network that finds objects in the patches that the picture tower has already computed.

Each patch proposes one box of each size. Names come mostly from the shared space of pictures and
text, so a name that the training footage seldom showed can still be given.

Shapes:  B: pictures    P: patches    R: proposals, P for each size    V: names
         C: the width of the shared space    F: feature width
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from videograph.models.detection.patch_config import BOX_SIZES, PatchHeadConfig

_LOGIT_GAIN = 50.0  # brings cosines near the size of logits
_PRIOR_LOGIT = -3.0  # few proposals are objects


@dataclass(frozen=True)
class Proposals:
    boxes: Tensor  # (B, R, 4) left, top, right, bottom, as shares of the picture
    object_logits: Tensor  # (B, R) whether the box fits an object
    name_logits: Tensor  # (B, R, V)
    features: Tensor  # (B, R, F)


class PatchHead(nn.Module):
    def __init__(self, config: PatchHeadConfig) -> None:
        super().__init__()
        self.config = c = config
        self.name_vectors = nn.Buffer(torch.zeros(c.name_count, c.shared_width))
        self.dropout = nn.Dropout(c.dropout)
        self.embed = nn.Linear(c.patch_width, c.width)
        self.places = nn.Parameter(0.02 * torch.randn(c.grid**2, c.width))
        self.blocks = nn.Sequential(*(_Block(c) for _ in range(c.layers)))
        self.norm = nn.LayerNorm(c.width)
        self.describe = nn.Linear(c.width, len(BOX_SIZES) * c.feature_width)
        self.locate = nn.Linear(c.width, len(BOX_SIZES) * 5)  # a box and its logit
        self.classify = nn.Linear(c.feature_width, c.name_count)
        # How much a name's logit owes to the proposal's patch, to its box and to the whole picture.
        self.match_weights = nn.Parameter(torch.full((3,), 0.5))
        for layer in (self.locate, self.classify):
            nn.init.zeros_(layer.weight)
            nn.init.zeros_(layer.bias)
        steps = (torch.arange(c.grid) + 0.5) / c.grid
        centres = torch.cartesian_prod(steps, steps).flip(-1)  # x and y, row by row
        self.centres = nn.Buffer(centres, persistent=False)
        sizes = torch.tensor(BOX_SIZES).repeat(len(centres))[:, None]
        anchors = torch.cat([centres.repeat_interleave(len(BOX_SIZES), dim=0), sizes], dim=1)
        self.anchors = nn.Buffer(anchors, persistent=False)  # (R, 3) each proposal's x, y and size
        homes = torch.eye(len(centres)).repeat_interleave(len(BOX_SIZES), dim=0)
        self.home_patches = nn.Buffer(homes, persistent=False)  # (R, P) marks each one's patch

    def forward(self, vectors: Tensor, patches: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Gives boxes (B, R, 4), confidences and labels (B, R), and unit features (B, R, F)."""
        found = self.propose(vectors, patches)
        chances, labels = found.name_logits.softmax(dim=-1).max(dim=-1)
        confidences = found.object_logits.sigmoid() * chances
        features = functional.normalize(found.features, dim=-1)
        return found.boxes.clamp(0, 1), confidences, labels, features

    def propose(self, vectors: Tensor, patches: Tensor) -> Proposals:
        """Takes what the picture tower gives: (B, C) and (B, P, patch_width)."""
        c, count = self.config, len(self.anchors)
        tokens = self.norm(self.blocks(self.dropout(self.embed(patches)) + self.places))
        located = self.locate(tokens).reshape(-1, count, 5)
        features = self.describe(tokens).reshape(-1, count, c.feature_width)
        centres, sizes = self.anchors[:, :2], self.anchors[:, 2:]
        centres = centres + located[..., :2] * sizes / 2
        halves = sizes * located[..., 2:4].exp() / 2

        names = _LOGIT_GAIN * self.name_vectors.t()
        by_patch = patches[..., -c.shared_width :] @ names
        # Patches count less the farther they are from the middle of the box.
        offsets = (self.centres - centres.detach()[:, :, None]) / halves.detach()[:, :, None]
        inside = (-offsets.square().sum(dim=-1)).softmax(dim=-1)
        patch_weight, box_weight, picture_weight = self.match_weights
        name_logits = (
            (patch_weight * self.home_patches + box_weight * inside) @ by_patch
            + picture_weight * (vectors @ names)[:, None]
            + self.classify(self.dropout(features))
        )
        boxes = torch.cat([centres - halves, centres + halves], dim=-1)
        return Proposals(boxes, located[..., 4] + _PRIOR_LOGIT, name_logits, features)


class TowerWithHead(nn.Module):
    """From pictures to their vectors, followed by all that the head gives."""

    def __init__(self, tower: nn.Module, head: nn.Module) -> None:
        super().__init__()
        self.tower, self.head = tower, head

    def forward(self, pictures: Tensor) -> tuple[Tensor, ...]:
        vectors, patches = self.tower(pictures)
        # In 16 bits the confidences would be too coarse to rank.
        with torch.autocast(pictures.device.type, enabled=False):
            return vectors, *self.head(vectors, patches)


class _Block(nn.Module):
    """Mixes each patch with its neighbours and with the whole picture, then transforms it."""

    def __init__(self, config: PatchHeadConfig) -> None:
        super().__init__()
        self.grid, width = config.grid, config.width
        self.neighbours = nn.Conv2d(width, width, 5, padding=2, groups=width)
        self.norm = nn.LayerNorm(width)
        self.compare = nn.Linear(width, width // 4)
        self.extent = nn.Linear(config.grid**2, width)
        self.transform = nn.Sequential(
            nn.Linear(3 * width, 2 * width),
            nn.GELU(),
            nn.Linear(2 * width, width),
            nn.Dropout(config.dropout),
        )

    def forward(self, tokens: Tensor) -> Tensor:
        normed = self.norm(tokens)
        maps = normed.transpose(1, 2).reshape(-1, normed.shape[-1], self.grid, self.grid)
        nearby = self.neighbours(maps).flatten(2).transpose(1, 2)
        keys = self.compare(normed)
        attention = (keys @ keys.transpose(1, 2) / keys.shape[-1] ** 0.5).softmax(dim=-1)
        # Where the patches like this one lie says how far its object reaches.
        alike = attention @ normed + self.extent(self.grid * attention)
        return tokens + self.transform(torch.cat([normed, nearby, alike], dim=-1))
