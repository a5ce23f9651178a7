"""QD-DETR's objectives. Windows are (count, 2) starts and ends, as shares of the video.

Shapes:  B: pairs of a video and a query    L: clips    Q: moment queries
"""

from collections.abc import Sequence

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional

from videograph.models.qd_detr.proposals import IMPOSSIBLE, overlaps, span_edges

RANKS = 12  # saliency labels run from 0 to this
_MARGIN = 0.2
_TEMPERATURE = 0.5
_BACKGROUND_WEIGHT = 0.1


def generalized_iou(spans: Tensor, windows: Tensor) -> Tensor:
    """Of starts and ends on the last axis, broadcast. Spans that do not meet give less than 0."""
    inner = torch.minimum(spans, windows)[..., 1] - torch.maximum(spans, windows)[..., 0]
    hull = torch.maximum(spans, windows)[..., 1] - torch.minimum(spans, windows)[..., 0]
    return inner / hull.clamp(min=1e-6)


def moment_loss(
    logits: Tensor, spans: Tensor, windows: Sequence[Tensor], weights: tuple[float, float, float]
) -> Tensor:
    """The L1, gIoU and class losses, with these weights, after Hungarian matching."""
    l1_weight, iou_weight, class_weight = weights
    edges = torch.stack([spans[..., 0] - spans[..., 1] / 2, spans[..., 0] + spans[..., 1] / 2], -1)
    classes = torch.ones(logits.shape[:2], dtype=torch.long, device=logits.device)
    located = []
    for pair, true_spans in enumerate(windows):
        if len(true_spans):
            centred = torch.stack(
                [true_spans.mean(dim=1), true_spans[:, 1] - true_spans[:, 0]], dim=1
            )
            distances = (spans[pair, :, None] - centred).abs().sum(dim=-1)
            ious = generalized_iou(edges[pair, :, None], true_spans)
            belief = logits[pair].softmax(dim=-1)[:, :1]
            costs = l1_weight * distances - iou_weight * ious - class_weight * belief
            matched = linear_sum_assignment(costs.detach().cpu().numpy())
            classes[pair, matched[0]] = 0
            located.append((l1_weight * distances / 2 + iou_weight * (1 - ious))[matched])
    balance = logits.new_tensor([1, _BACKGROUND_WEIGHT])
    errors = functional.cross_entropy(logits.mT, classes, balance, reduction="none")
    return class_weight * errors.mean() + (torch.cat(located).mean() if located else 0)


def margin_loss(saliency: Tensor, ranks: Tensor, mask: Tensor) -> Tensor:
    """The best clip beats the worst relevant one, and a relevant clip beats one outside."""
    jitter = torch.rand_like(ranks)

    def pick(values: Tensor, allowed: Tensor) -> Tensor:
        return torch.where(allowed, values, -torch.inf).argmax(dim=1, keepdim=True)

    inside = mask & (ranks > 0)
    high = torch.cat([pick(ranks + jitter / 100, inside), pick(jitter, inside)], dim=1)
    low = torch.cat([pick(-ranks - jitter / 100, inside), pick(jitter, mask & ~inside)], dim=1)
    ordered = ranks.gather(1, high) > ranks.gather(1, low)
    gaps = _MARGIN + saliency.gather(1, low) - saliency.gather(1, high)
    return (gaps.relu() * ordered).sum(dim=1).mean()


def rank_aware_loss(saliency: Tensor, ranks: Tensor, mask: Tensor) -> Tensor:
    """For each rank, the clips above it against all. Pass a negative pair's clips as rank 0."""
    log_shares = torch.where(mask, saliency / _TEMPERATURE, IMPOSSIBLE).log_softmax(dim=1)
    levels = torch.arange(1, RANKS, device=ranks.device)[:, None, None]
    positives = (ranks >= levels) & mask
    means = (log_shares * positives).sum(dim=-1) / positives.sum(dim=-1).clamp(min=1)
    return -means.mean(dim=1).sum() / RANKS


def negative_pair_loss(saliency: Tensor, mask: Tensor) -> Tensor:
    """-log(1 - sigmoid(S)), summed over the clips of a video that the query is not about."""
    return (functional.softplus(saliency) * mask).sum(dim=1).mean()


def proposal_loss(span_logits: Tensor, windows: Sequence[Tensor], mask: Tensor) -> Tensor:
    """Not in the paper: spans like a true one compete with the rest, and with finding nothing.

    Where a video has several true moments, one is drawn, and spans that touch the others sit out.
    """
    firsts, stops = span_edges(span_logits)
    logits = span_logits.flatten(1)
    targets, allowed = torch.zeros_like(logits), logits > IMPOSSIBLE / 2
    for pair, true_spans in enumerate(windows):
        if len(true_spans):
            edges = true_spans[torch.randperm(len(true_spans))] * mask[pair].sum()
            ious = overlaps(edges[:, :1], edges[:, 1:], firsts, stops)
            allowed[pair] &= ious[0] >= ious.amax(dim=0)
            targets[pair] = torch.where(allowed[pair], 12 * ious[0], IMPOSSIBLE).softmax(dim=0)
    with_nothing = functional.pad(torch.where(allowed, logits, IMPOSSIBLE), (0, 1))
    return (with_nothing.logsumexp(dim=1) - (targets * logits).sum(dim=1)).mean()
