"""What everyday pictures and queries are like, for a model to compare new ones with."""

import numpy as np
import torch
from torch import Tensor

from videograph.models.qd_detr.similarity import BANK_SIZE

_K_MEANS_ROUNDS = 5
_HALF_DAMPED = 15  # an axis with this many times the mean variance is damped by half


def cluster_centres(vectors: np.ndarray, random: np.random.Generator) -> Tensor:
    """Unit centres, from a few rounds of spherical k-means."""
    points = vectors.astype(np.float32)
    centres = points[random.choice(len(points), BANK_SIZE, replace=len(points) < BANK_SIZE)]
    for _ in range(_K_MEANS_ROUNDS):
        nearest = (points @ centres.T).argmax(axis=1)
        centres = centres + (np.arange(BANK_SIZE)[:, None] == nearest).astype(np.float32) @ points
        centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    return torch.from_numpy(centres)


def common_axes(vectors: np.ndarray, count: int) -> Tensor:
    """(D, count): the axes of most variance, scaled so that `v - axes @ axes.T @ v` damps them."""
    variances, axes = np.linalg.eigh(np.cov(vectors.T))
    kept = (1 + 3 * variances.clip(min=0) / (variances.mean() * _HALF_DAMPED)) ** -0.5
    return torch.from_numpy((axes * np.sqrt(1 - kept))[:, -count:].astype(np.float32))
