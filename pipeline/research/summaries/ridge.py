"""Ridge regression in which every video weighs the same."""

from collections.abc import Sequence

import numpy as np


def fit_ridge(
    features: Sequence[np.ndarray], targets: Sequence[np.ndarray], penalties: Sequence[float]
) -> np.ndarray:
    """Takes (T, C) and (T,) for each video. Gives (C, len(penalties)), with no intercept."""
    gram = sum((x.T @ x).astype(float) / len(x) for x in features) / len(features)
    pairs = zip(features, targets, strict=True)
    moment = sum(x.T @ (y - y.mean()) / len(x) for x, y in pairs) / len(features)
    identity = np.eye(features[0].shape[1])
    return np.column_stack([np.linalg.solve(gram + p * identity, moment) for p in penalties])
