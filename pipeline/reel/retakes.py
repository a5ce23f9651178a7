"""Telling whether a clip is only another take of the same view."""

import numpy as np

# A clip is a retake of another if this share of its pictures have a twin there.
_RETAKE_SHARE = 0.8
_TWIN_COSINE = 0.93


def is_retake(looks: np.ndarray, other_looks: np.ndarray) -> bool:
    """Each has a unit vector for some of a clip's pictures."""
    return bool(((looks @ other_looks.T).max(axis=1) > _TWIN_COSINE).mean() >= _RETAKE_SHARE)
