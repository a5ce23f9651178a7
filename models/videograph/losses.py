"""VideoGraph's objectives, Eq. 18 to 23. Scores and targets are (B, T)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from videograph.models.videograph.layers import cosines

_TINY = 1e-8


def binary_loss(scores: Tensor, keyframes: Tensor) -> Tensor:
    """Eq. 18: cross-entropy in which keyframes and background weigh the same in each video."""
    share = keyframes.mean(dim=1, keepdim=True)
    weights = 0.5 / torch.where(keyframes > 0.5, share, 1 - share).clamp(min=_TINY)
    return functional.binary_cross_entropy(scores, keyframes, weights)


def score_loss(scores: Tensor, targets: Tensor) -> Tensor:
    """Eq. 19."""
    return functional.mse_loss(scores, targets)


def edge_entropy(edges: Tensor, is_summed: bool = False) -> Tensor:
    """Eq. 20, for each video: the paper's sum over its nodes, or else their mean."""
    entropies = -edges * (edges + _TINY).log()
    by_node = entropies.sum(dim=-1) - entropies.diagonal(dim1=-2, dim2=-1)  # less self-edges
    return by_node.sum() / len(edges) if is_summed else by_node.mean()


class Decoder(nn.Module):
    """Rebuilds the frames' features from their nodes. Unlike Eq. 22's, it never sees its target."""

    def __init__(self, node_width: int, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(node_width, min(width, 4 * node_width)),
            nn.ELU(),
            nn.Linear(min(width, 4 * node_width), width),
        )

    def forward(self, frames: Tensor) -> Tensor:
        return self.layers(frames)


def reconstruction_loss(scores: Tensor, decoded: Tensor, originals: Tensor) -> Tensor:
    """Eq. 22 with soft keyframes: each frame is rebuilt from the high-scoring frames like it."""
    likeness = (10 * cosines(originals, originals)).softmax(dim=-1)
    weights = likeness * scores[:, None]
    rebuilt = weights / (weights.sum(dim=-1, keepdim=True) + _TINY) @ decoded
    return functional.mse_loss(rebuilt, originals) / (originals.square().mean() + _TINY)


def diversity_loss(scores: Tensor, decoded: Tensor) -> Tensor:
    """Eq. 23 with soft keyframes: the mean cosine of pairs, each weighted by both its scores."""
    others = 1 - torch.eye(scores.shape[1], device=scores.device)
    pairs = scores[:, :, None] * scores[:, None] * others
    total = (pairs * cosines(decoded, decoded)).sum(dim=(1, 2))
    return (total / (pairs.sum(dim=(1, 2)) + _TINY)).mean()


def budget_loss(scores: Tensor, share: float) -> Tensor:
    """Holds each video's mean score near the summary's share of it."""
    return (scores.mean(dim=1) - share).square().mean()


def salience_loss(scores: Tensor, salience: Tensor) -> Tensor:
    """Not in the paper: one minus the scores' correlation with a standardized, label-free cue."""
    centred = scores - scores.mean(dim=1, keepdim=True)
    spread = (centred.square().mean(dim=1) + 1e-4).sqrt()
    return 1 - ((centred * salience).mean(dim=1) / spread).mean()
