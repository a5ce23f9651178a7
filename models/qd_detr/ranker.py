"""The anchor ranker's arithmetic. It is so small that NumPy runs it, and torch only trains it.

Shapes:  N: spans
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from videograph.models.qd_detr.config import MomentConfig

# It has three small networks. Each gives log-odds, from this many measures.
MEASURES = {
    "locate": 39,  # that an anchor is the moment, against the video's other anchors
    "presence": 15,  # that a video shows the query at all
    "repeat": 11,  # that a moment other than the best shows it too
}


def perceptron(weights: Mapping[str, Any], name: str, rows: Any) -> Any:
    """One hidden layer beside a straight line: (N, measures) to (N,), in NumPy or torch alike."""
    rows = (rows - weights[f"{name}.mean"]) / weights[f"{name}.spread"]
    hidden = (rows @ weights[f"{name}.hidden"] + weights[f"{name}.hidden_bias"]).clip(min=0)
    line = rows @ weights[f"{name}.line"] + weights[f"{name}.bias"]
    return hidden @ weights[f"{name}.output"] + line


@dataclass(frozen=True)
class Ranker:
    config: MomentConfig
    weights: Mapping[str, np.ndarray]

    def log_odds(self, name: str, measures: np.ndarray) -> np.ndarray:
        return perceptron(self.weights, name, measures)

    @property
    def picture_bank(self) -> np.ndarray:
        """Cluster centres of everyday pictures."""
        return self.weights["picture_bank"]

    @property
    def query_bank(self) -> np.ndarray:
        """Cluster centres of everyday queries."""
        return self.weights["query_bank"]

    @cached_property
    def typical_query(self) -> np.ndarray:
        return self.query_bank.mean(axis=0)

    def whitened(self, direction: np.ndarray) -> np.ndarray:
        """Damps what varies most among all pictures, which leaves what is particular to a few."""
        axes = self.weights["common_axes"]
        return direction - axes @ (direction @ axes)
