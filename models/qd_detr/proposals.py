"""Scores for every span of clips, the best of which become the decoder's anchors.

Shapes:  B: pairs of a video and a query    L: clips    Q: moment queries    C: width
"""

import torch
from torch import Tensor, nn

from videograph.models.qd_detr.config import MomentConfig

IMPOSSIBLE = -1e4
_LENGTH_KNOTS = 8
_PAIR_WIDTH = 8
_SAME_MOMENT = 0.4  # IoU


class RulePrior(nn.Module):
    """Favours the spans that are like the rule's.

    That is CLIP's best clip, grown while the match stays over halfway from the mean to the best.
    """

    def __init__(self) -> None:
        super().__init__()
        self.strength = nn.Parameter(torch.tensor(0.3))

    def forward(self, span_logits: Tensor, match: Tensor, mask: Tensor) -> Tensor:
        """Takes the logits (B, L, L), and each clip's match with the query (B, L)."""
        index = torch.arange(match.shape[1], device=match.device, dtype=match.dtype)
        mean = (match * mask).sum(dim=1, keepdim=True) / mask.sum(dim=1, keepdim=True)
        match = torch.where(mask, match, IMPOSSIBLE)
        best, peak = match.max(dim=1, keepdim=True)
        is_under = match < (mean + best) / 2
        first = torch.where(is_under & (index < peak), index, -1).amax(dim=1, keepdim=True) + 1
        stop = torch.where(is_under & (index > peak), index, len(index)).amin(dim=1, keepdim=True)
        likeness = overlaps(first, stop, *span_edges(span_logits)).view_as(span_logits)
        return span_logits + 10 * self.strength * (likeness - 0.5)


class SpanProposals(nn.Module):
    def __init__(self, config: MomentConfig) -> None:
        super().__init__()
        self.count = config.queries
        self.per_clip = nn.Linear(config.width, 4 + 2 * _PAIR_WIDTH)
        self.per_window = nn.Linear(config.width, 1 + _LENGTH_KNOTS)

    def forward(self, clips: Tensor, whole: Tensor, mask: Tensor) -> Tensor:
        """Gives (B, L, L): the log-odds of each first and last clip, against no moment."""
        index = torch.arange(clips.shape[1], device=clips.device)
        lengths = (index - index[:, None] + 1).clamp(min=1).float()
        starts, ends, means, sums, opens, closes = self.per_clip(clips).split(
            [1, 1, 1, 1, _PAIR_WIDTH, _PAIR_WIDTH], dim=-1
        )

        def totals(values: Tensor) -> Tensor:
            running = values.cumsum(dim=1)
            return running.transpose(1, 2) - (running - values)

        knots = torch.linspace(0, 4.6, _LENGTH_KNOTS, device=clips.device)
        length_basis = (-2 * (lengths.log()[..., None] - knots).square()).exp().flatten(0, 1)
        absent, length_weights = self.per_window(whole).split([1, _LENGTH_KNOTS], dim=-1)
        logits = starts + ends.transpose(1, 2) + opens @ closes.transpose(1, 2) / _PAIR_WIDTH
        logits = logits + 2 * totals(means) / lengths + totals(sums) / 8
        logits = logits + (length_weights @ length_basis.t() - absent - 6).view_as(logits)
        return torch.where((index >= index[:, None]) & mask[:, None], logits, IMPOSSIBLE)

    def best(self, logits: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Gives distinct centres and widths (B, Q, 2), and the log-odds (B, Q) near each."""
        firsts, stops = span_edges(logits)
        left = logits.flatten(1)
        spans, odds = [], []
        for _ in range(self.count):
            top = left.argmax(dim=1, keepdim=True)
            first, stop = firsts[top], stops[top]
            near = overlaps(first, stop, firsts, stops) > _SAME_MOMENT
            odds.append(torch.where(near, left, IMPOSSIBLE).logsumexp(dim=1))
            spans.append(torch.cat([(first + stop) / 2, stop - first], dim=1))
            left = torch.where(near, IMPOSSIBLE, left)
        shares = torch.stack(spans, dim=1) / mask.sum(dim=1)[:, None, None]
        return shares.clamp(1e-3, 1), torch.stack(odds, dim=1).clamp(min=-20)


def span_edges(logits: Tensor) -> tuple[Tensor, Tensor]:
    """The edges, in clips, of each entry of the flattened (L, L) table."""
    index = torch.arange(logits.shape[1], device=logits.device, dtype=torch.float32)
    grid = index[:, None] + 0 * index
    return grid.flatten(), grid.t().flatten() + 1


def overlaps(first: Tensor, stop: Tensor, firsts: Tensor, stops: Tensor) -> Tensor:
    """IoU, broadcast."""
    shared = (torch.minimum(stop, stops) - torch.maximum(first, firsts)).clamp(min=0)
    return shared / (torch.maximum(stop, stops) - torch.minimum(first, firsts)).clamp(min=1e-6)
