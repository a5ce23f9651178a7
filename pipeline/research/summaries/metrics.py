"""The field's measures of a summary: keyshot F-score, rank correlation and semantic F-score."""

from dataclasses import dataclass

import numpy as np
import scipy  # its subpackages load on first use, which keeps other commands quick

from videograph.data.datasets.records import Labels

KEYSHOT_SHARE = 0.15  # of a video's length, that the benchmarks allow a summary
QFVS_SHARE = 0.02  # the same for QFVS, whose videos last hours


@dataclass(frozen=True)
class Agreement:
    """How well one video's scores agree with its labels. The last three are percentages."""

    tau: float
    rho: float
    precision: float
    recall: float
    f_score: float


def measure(step_scores: np.ndarray, labels: Labels) -> Agreement:
    tau, rho = rank_correlations(step_scores, labels.user_scores)
    return Agreement(tau, rho, *overlap(summary_of(step_scores, labels), labels))


def measure_people(labels: Labels) -> Agreement:
    """Each person against each other one. Needs two people or more."""
    summaries = user_summaries(labels)
    rows = []
    for user, scores in enumerate(labels.user_scores):
        ranks = rank_correlations(scores, np.delete(labels.user_scores, user, axis=0))
        others = np.delete(summaries, user, axis=0)
        rows.append([*ranks, *overlap(summaries[user], labels, others)])
    return Agreement(*np.mean(rows, axis=0).tolist())


def rank_correlations(scores: np.ndarray, user_scores: np.ndarray) -> tuple[float, float]:
    """Kendall's tau-b and Spearman's rho, each averaged over people. Constant scores get 0."""
    varying = user_scores[np.ptp(user_scores.astype(float), axis=1) > 0]
    if not len(varying) or scores.min() == scores.max():
        return 0.0, 0.0
    tau = np.mean([scipy.stats.kendalltau(scores, row).statistic for row in varying])
    rho = np.corrcoef(scipy.stats.rankdata(np.vstack([scores, varying]), axis=1))[0, 1:].mean()
    return float(tau), float(rho)


def summary_of(step_scores: np.ndarray, labels: Labels) -> np.ndarray:
    """The benchmarks' summary: a knapsack over the segments' mean scores. Not what users get."""
    assert labels.segment_edges is not None
    lengths = np.diff(labels.segment_edges)
    means = np.add.reduceat(step_scores.astype(float), labels.segment_edges[:-1]) / lengths
    share = KEYSHOT_SHARE if labels.shot_tags is None else QFVS_SHARE
    return np.repeat(knapsack(means, lengths, int(share * len(step_scores))), lengths)


def user_summaries(labels: Labels) -> np.ndarray:
    if labels.user_summaries is not None:
        return labels.user_summaries
    return np.stack([summary_of(scores, labels) for scores in labels.user_scores])


def knapsack(values: np.ndarray, weights: np.ndarray, capacity: int) -> np.ndarray:
    """Marks the items of greatest total value that fit."""
    best = np.zeros(capacity + 1)
    improves = np.zeros((len(values), capacity + 1), bool)
    for item in np.flatnonzero(weights <= capacity).tolist():
        with_item = best[: capacity + 1 - weights[item]] + values[item]
        improves[item, weights[item] :] = with_item > best[weights[item] :]
        np.maximum(best[weights[item] :], with_item, out=best[weights[item] :])
    chosen = np.zeros(len(values), bool)
    for item in reversed(range(len(values))):
        chosen[item] = improves[item, capacity]
        capacity -= weights[item] * chosen[item]
    return chosen


def overlap(
    summary: np.ndarray, labels: Labels, references: np.ndarray | None = None
) -> tuple[float, float, float]:
    """Precision, recall and F against people's summaries, as their benchmark combines them."""
    rows = []
    for reference in user_summaries(labels) if references is None else references:
        if labels.shot_tags is None:
            shared = float((summary & reference).sum())
        else:
            shared = semantic_overlap(labels.shot_tags[summary], labels.shot_tags[reference])
        # Dividing by these three gives precision, recall and F. An empty summary scores 0.
        sizes = np.array([summary.sum(), reference.sum(), (summary.sum() + reference.sum()) / 2])
        rows.append(100 * shared / np.maximum(sizes, 0.5))
    precision, recall, f_score = (
        max(rows, key=lambda row: row[2]) if labels.best_user else np.mean(rows, axis=0)
    )
    return float(precision), float(recall), float(f_score)


def semantic_overlap(tags: np.ndarray, other_tags: np.ndarray) -> float:
    """The weight of the best pairing of two sets of shots, by the IoU of their concepts."""
    shared = tags.astype(float) @ other_tags.T
    either = tags.sum(axis=1)[:, None] + other_tags.sum(axis=1) - shared
    weights = shared / np.maximum(either, 1)
    return float(weights[scipy.optimize.linear_sum_assignment(weights, maximize=True)].sum())
