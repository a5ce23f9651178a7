"""Training the patch detector's head to give the boxes and names that OWL-ViT gave.

Shapes:  B: pictures    P: patches    R: the head's proposals    N: the teacher's regions
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from videograph.models.detection.patch_config import PatchHeadConfig
from videograph.models.detection.patch_head import PatchHead, Proposals
from videograph.pipeline.research.loop import Run

_BATCH_SIZE = 16
_LEARNING_RATE = 2e-3  # in the first epoch; it falls evenly towards 0
_WEIGHT_DECAY = 0.1
_AVERAGING = 0.99  # the decay, per step, of a running mean of the weights
_SURE = 0.3  # the teacher's confidence from which a region counts in full
_LEAST_FIT = 0.25  # of a proposal to a region, for it to learn that region
_BOX_WEIGHT, _NAME_WEIGHT = 3.0, 0.5  # of those losses, beside that of being an object


@dataclass(frozen=True)
class Lesson:
    """One picture, as the head sees it and as the teacher did."""

    vector: np.ndarray  # (C,)
    patches: np.ndarray  # (P, patch_width)
    boxes: np.ndarray  # (N, 4)
    confidences: np.ndarray  # (N,)
    labels: np.ndarray  # (N,)


class DistillationRun(Run[PatchHead]):
    gradient_limit = 1.0

    def __init__(
        self,
        lessons: Sequence[Lesson],
        validation: Sequence[Lesson],
        name_vectors: np.ndarray,
        epochs: int,
        device: str,
    ) -> None:
        self.lessons, self.validation, self.epochs = lessons, validation, epochs
        patch_count, patch_width = lessons[0].patches.shape
        name_count, shared_width = name_vectors.shape
        torch.manual_seed(0)
        head = PatchHead(
            PatchHeadConfig(round(patch_count**0.5), patch_width, shared_width, name_count)
        )
        head.name_vectors.copy_(torch.from_numpy(name_vectors - name_vectors.mean(axis=0)))
        super().__init__(head.to(device), nn.Identity(), 0, _WEIGHT_DECAY, _AVERAGING)

    def batches(self, random: np.random.Generator) -> list[list[Lesson]]:
        return _in_batches([self.lessons[i] for i in random.permutation(len(self.lessons))])

    def learning_rate(self, epoch: int) -> float:
        return _LEARNING_RATE * (1 - epoch / self.epochs)

    def loss(self, batch: list[Lesson], random: np.random.Generator) -> Tensor:
        return self._loss(self.module, batch)

    @torch.no_grad()
    def validate(self) -> float | None:
        """Minus the loss, because higher is better."""
        losses = [self._loss(self.average.eval(), b).item() for b in _in_batches(self.validation)]
        return -float(np.mean(losses)) if losses else None

    def _loss(self, head: PatchHead, batch: list[Lesson]) -> Tensor:
        vectors, patches, boxes, confidences, labels = (
            self.tensor(np.stack(arrays)).float()
            for arrays in zip(*(vars(lesson).values() for lesson in batch), strict=True)
        )
        found = head.propose(vectors, patches)
        return distillation_loss(found, head.anchors, boxes, confidences, labels.long())


def distillation_loss(
    found: Proposals, anchors: Tensor, boxes: Tensor, confidences: Tensor, labels: Tensor
) -> Tensor:
    """Each proposal learns the surest of the teacher's regions that suit its place and size."""
    sureness = (confidences / _SURE).clamp(max=1)
    fits = _anchor_fits(anchors, boxes)
    weights, chosen = (fits * (fits > _LEAST_FIT) * sureness[:, None]).max(dim=-1)
    pictures = torch.arange(len(boxes), device=boxes.device)[:, None]
    overlaps, gaps = _overlaps_and_gaps(found.boxes, boxes[pictures, chosen])
    box_loss = 1 - overlaps + gaps  # generalized IoU
    name_loss = functional.cross_entropy(
        found.name_logits.flatten(0, 1), labels[pictures, chosen].flatten(), reduction="none"
    ).view_as(weights)
    # A proposal should be as sure as the teacher was, and less so if its box is off.
    targets = sureness[pictures, chosen] * overlaps.detach() * (weights > 0)
    object_loss = functional.binary_cross_entropy_with_logits(
        found.object_logits, targets, reduction="sum"
    )
    weighted = (weights * (_BOX_WEIGHT * box_loss + _NAME_WEIGHT * name_loss)).sum()
    return (object_loss + weighted) / weights.sum().clamp(min=1)


def _anchor_fits(anchors: Tensor, boxes: Tensor) -> Tensor:
    """(B, R, N), 0 to 1: how near each anchor is to each box's centre, and to its size."""
    centres = (boxes[:, None, :, :2] + boxes[:, None, :, 2:]) / 2
    sides = (boxes[:, None, :, 2:] - boxes[:, None, :, :2]).clamp(min=0.02)
    spacing = len(anchors[:, 0].unique()) ** -1
    offsets = (anchors[:, None, :2] - centres) / (sides / 3).clamp(min=0.7 * spacing)
    sizes = sides.prod(dim=-1).sqrt().clamp(anchors[:, 2].min(), anchors[:, 2].max())
    size_errors = (sizes / anchors[:, 2:]).log()
    return (-offsets.square().sum(dim=-1) / 2 - 2 * size_errors.square()).exp()


def _overlaps_and_gaps(ours: Tensor, theirs: Tensor) -> tuple[Tensor, Tensor]:
    """Intersection over union, and the share of the box around both that neither covers."""

    def area(boxes_start: Tensor, boxes_end: Tensor) -> Tensor:
        return (boxes_end - boxes_start).clamp(min=0).prod(dim=-1)

    low, high = torch.minimum(ours, theirs), torch.maximum(ours, theirs)
    shared, hull = area(high[..., :2], low[..., 2:]), area(low[..., :2], high[..., 2:])
    union = area(ours[..., :2], ours[..., 2:]) + area(theirs[..., :2], theirs[..., 2:]) - shared
    return shared / union, 1 - union / hull


def _in_batches(lessons: Sequence[Lesson]) -> list[list[Lesson]]:
    return [list(lessons[at : at + _BATCH_SIZE]) for at in range(0, len(lessons), _BATCH_SIZE)]
