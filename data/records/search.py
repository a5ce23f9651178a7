"""Where a query was found.

Shapes:  T: samples
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Moments:
    """Where a query may be in one video, best first. Some are under the threshold for a match."""

    start_seconds: np.ndarray
    end_seconds: np.ndarray
    scores: np.ndarray  # calibrated, 0 to 1, and comparable across videos
    saliency: np.ndarray  # (T,) how well each sample shows the query


@dataclass(frozen=True)
class Ranking:
    """The matches of a query among several videos, best first."""

    videos: np.ndarray  # indices
    start_seconds: np.ndarray
    end_seconds: np.ndarray
    scores: np.ndarray
