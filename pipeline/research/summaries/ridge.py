"""Ridge regression in which every video weighs the same."""

from collections.abc import Sequence

import numpy as np


def fit_ridge(
    features: Sequence[np.ndarray], targets: Sequence[np.ndarray], penalties: Sequence[float]
) -> np.ndarray:
    """Takes (T, C) and (T,) for each video. Gives (C, len(penalties)), with no intercept."""
    gram = sum((x.T @ x).astype(float) / len(x) for x in features) / len(features)
    pairs = zip(features, targets, strict=True)
    covariance = sum(x.T @ (y - y.mean()) / len(x) for x, y in pairs) / len(features)
    identity = np.eye(features[0].shape[1])
    solutions = [np.linalg.solve(gram + penalty * identity, covariance) for penalty in penalties]
    return np.column_stack(solutions)
