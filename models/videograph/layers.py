"""The parts of VideoGraph. Equation numbers are the paper's.

Shapes:  B: videos    T: frames    N: objects    M: nodes of either kind    C: width
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


class RecurrentNorm(nn.Module):
    """Batch normalization for a layer that runs once per pass: each pass has its own statistics."""

    def __init__(self, width: int, passes: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))
        self.bias = nn.Parameter(torch.zeros(width))
        self.statistics = nn.ModuleList(nn.BatchNorm1d(width, affine=False) for _ in range(passes))

    def forward(self, nodes: Tensor, turn: int) -> Tensor:
        kept = self.statistics[turn]
        assert isinstance(kept, nn.BatchNorm1d)
        rows = nodes.flatten(0, -2)
        return functional.batch_norm(
            rows, kept.running_mean, kept.running_var, self.weight, self.bias, self.training
        ).view_as(nodes)


class GuideEncoder(nn.Module):
    """Eq. 5 and 6: embeds each word or sentence, then their concatenation."""

    def __init__(self, text_width: int, slot_width: int, slots: int, width: int) -> None:
        super().__init__()
        self.each = nn.Linear(text_width, slot_width)
        self.all = nn.Linear(slots * slot_width, width)

    def forward(self, texts: Tensor) -> Tensor:
        """(B, slots, text_width) to (B, width)."""
        return self.all(functional.elu(self.each(texts)).flatten(1))


class GuidedAttention(nn.Module):
    """Eq. 7 and 11, keeping every node: its value, weighted by the guide's attention, is added."""

    def __init__(self, guide_width: int, width: int, inner_width: int, heads: int) -> None:
        super().__init__()
        self.query = nn.Linear(guide_width, inner_width)
        self.key = nn.Linear(width, inner_width)
        self.value = nn.Linear(width, inner_width)
        self.out = nn.Linear(inner_width, width)
        self.split = (heads, inner_width // heads)

    def forward(self, nodes: Tensor, guide: Tensor) -> Tensor:
        """Takes (B, graphs, M, C) and (B, guide_width)."""
        query = self.query(guide).unflatten(-1, self.split)[:, None, None]
        keys, values = (layer(nodes).unflatten(-1, self.split) for layer in (self.key, self.value))
        logits = (keys * query).sum(dim=-1, keepdim=True) / self.split[1] ** 0.5
        weights = logits.softmax(dim=2) * nodes.shape[2]  # 1 on average, however many nodes
        return nodes + self.out((weights * values).flatten(-2))


class GraphConvolutions(nn.Module):
    """Eq. 9 and 13: each layer adds a message to every node, then maps it."""

    def __init__(self, widths: list[int], passes: int) -> None:
        super().__init__()
        self.linears = nn.ModuleList(nn.Linear(*pair, bias=False) for pair in pairwise(widths))
        self.norms = nn.ModuleList(RecurrentNorm(width, passes) for width in widths[1:])

    def within_frames(self, nodes: Tensor, edges: Tensor | None, turn: int) -> Tensor:
        """Takes (B, T, N, C) and (B, T, N, N). Without edges, nodes get no messages."""
        for linear, norm in zip(self.linears, self.norms, strict=True):
            nodes = linear(nodes if edges is None else nodes + edges @ nodes)
            nodes = functional.elu(norm(nodes, turn))
        return nodes

    def across_frames(
        self, nodes: Tensor, frames: Tensor, edges: Tensor | None, turn: int
    ) -> Tensor:
        """Sends frames (B, T, C) along edges (B, T, T) to the objects of other frames."""
        for linear, norm in zip(self.linears, self.norms, strict=True):
            nodes = linear(nodes if edges is None else nodes + (edges @ frames)[:, :, None])
            nodes = functional.elu(norm(nodes, turn))
            frames = nodes.mean(dim=2)
        return nodes


class EdgeResidual(nn.Module):
    """Eq. 14 and 15. Residuals are never negative, and a row of them sums to at most 1."""

    def __init__(self, width: int, inner_width: int) -> None:
        super().__init__()
        self.theta = nn.Linear(width, inner_width, bias=False)
        self.phi = nn.Linear(width, inner_width, bias=False)

    def forward(self, nodes: Tensor) -> Tensor:
        """(..., M, C) to (..., M, M)."""
        return cosines(self.theta(nodes), self.phi(nodes)).relu() / nodes.shape[-2]


def cosines(rows: Tensor, columns: Tensor) -> Tensor:
    return _unit(rows) @ _unit(columns).transpose(-1, -2)


def affinities(nodes: Tensor, scale: float) -> Tensor:
    """Eq. 8 and 12, on nodes of unit length."""
    units = _unit(nodes)
    return (scale * (units @ units.transpose(-1, -2))).softmax(dim=-1)


def normalize_rows(edges: Tensor | None) -> Tensor | None:
    return None if edges is None else edges / edges.sum(dim=-1, keepdim=True)


def encode_positions(positions: Tensor, width: int) -> Tensor:
    """Sinusoids of (B, T) positions between 0 and 1, as if every video had 320 frames."""
    rates = 320 / 10_000 ** (torch.arange(0, width, 2, device=positions.device) / width)
    angles = positions[..., None] * rates
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


def _unit(vectors: Tensor) -> Tensor:
    return vectors * (vectors.square().sum(dim=-1, keepdim=True) + 1e-8).rsqrt()
