"""A video's distinct parts: long runs of shots that look unlike the rest, such as another place.

Importance is scored on one scale, so without these the liveliest part could take a whole summary.
"""

from itertools import combinations, pairwise

import numpy as np

from videograph.models.embedding.specs import ENCODER
from videograph.pipeline.summary.footage import Footage

_SHORTEST_SECONDS = 15.0
_SMALLEST_SHARE = 0.15  # of the video's content, so there are six parts at most
# Distances are counted in the usual one between two pictures of a video.
_LEAST_MEAN_DISTANCE = 0.55  # between the mean looks of two parts
_LEAST_NEAR_DISTANCE = 0.75  # between their nearest pictures; parts that share a view are one
_NEAREST_SHARE = 0.01  # of all pairs of their pictures
_MOST_LOOKS_COMPARED = 256  # of one part


def distinct_parts(footage: Footage, looks: np.ndarray, is_content: np.ndarray) -> np.ndarray:
    """The number of each step's part. Steps that are not content join a neighbour's."""
    edges = _edges_of_runs(footage, looks, is_content)
    numbers = np.arange(len(edges) - 1)

    def looks_in(run: int) -> np.ndarray:
        steps = slice(*edges[run : run + 2])
        samples = np.unique(footage.sample_of_step[steps][is_content[steps]])
        return looks[samples[:: 1 + len(samples) // _MOST_LOOKS_COMPARED]]

    for one, other in combinations(range(len(numbers)), 2):
        nearest = np.quantile(1 - looks_in(one) @ looks_in(other).T, _NEAREST_SHARE)
        if nearest < _LEAST_NEAR_DISTANCE * ENCODER.scale.distance:
            numbers[numbers == numbers[other]] = numbers[one]
    return np.repeat(numbers, np.diff(edges))


def _edges_of_runs(footage: Footage, looks: np.ndarray, is_content: np.ndarray) -> list[int]:
    """Ward's clustering of neighbouring shots, until every run is long and unlike the next."""
    edges, samples = footage.shot_edges.tolist(), footage.sample_of_step
    seconds = np.add.reduceat(np.diff(footage.ticks) * is_content, edges[:-1]).tolist()
    means = [looks[samples[a] : samples[b - 1] + 1].mean(axis=0) for a, b in pairwise(edges)]
    shortest = max(_SHORTEST_SECONDS, _SMALLEST_SHARE * sum(seconds))

    def cost_of_joining(run: int) -> float:
        """The scatter that joining a run to the next would add."""
        (one, other), lengths = means[run : run + 2], seconds[run : run + 2]
        if not min(lengths):
            return 0
        distance = 1 - one @ other / (np.linalg.norm(one) * np.linalg.norm(other) or 1)
        if min(lengths) >= shortest and distance >= _LEAST_MEAN_DISTANCE * ENCODER.scale.distance:
            return np.inf
        return float(np.prod(lengths) / sum(lengths) * np.sum((one - other) ** 2))

    costs = np.array([cost_of_joining(run) for run in range(len(means) - 1)], float)
    while np.isfinite(costs).any():
        run = int(costs.argmin())
        added_mean, added_seconds = means.pop(run + 1), seconds.pop(run + 1)
        seconds[run] += added_seconds
        means[run] = means[run] + (added_mean - means[run]) * added_seconds / (seconds[run] or 1)
        del edges[run + 1]
        costs = np.delete(costs, run)
        for beside in range(max(run - 1, 0), min(run + 1, len(costs))):
            costs[beside] = cost_of_joining(beside)
    return edges
