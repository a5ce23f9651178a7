"""The measures of QVHighlights, Charades-STA and TVSum's highlights, as percentages.

In their names, MR is moment retrieval and HL is highlight detection.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy

from videograph.data.datasets.moments import Annotation, Prediction
from videograph.pipeline.search.moments import iou

_IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10).round(2)
_LENGTH_SECONDS = {
    "short": (0, 10),
    "middle": (10, 30),
    "long": (30, 150),
    "full": (-np.inf, np.inf),
}
_RATING_LEVELS = {"Fair": 2, "Good": 3, "VeryGood": 4}  # the lowest rating of a highlight
_MAX_WINDOWS = 10  # later predictions for a query are not looked at
_TOP_CLIPS = 5

Judged = Sequence[tuple[Annotation, Prediction]]


def measure(pairs: Judged) -> dict[str, Any]:
    """Every measure that the labels allow, in the layout of QVHighlights' metrics file."""
    brief: dict[str, float] = {}
    report: dict[str, Any] = {"brief": brief}
    windowed = [
        (annotation.windows, prediction.windows)
        for annotation, prediction in pairs
        if annotation.windows is not None and len(prediction.windows)
    ]
    for name, bounds in _LENGTH_SECONDS.items():
        in_range = [(_of_length(truth, *bounds), found) for truth, found in windowed]
        if in_range := [(truth, found) for truth, found in in_range if len(truth)]:
            report[name] = _retrieval(in_range)
            brief[f"MR-{name}-mAP"] = report[name]["MR-mAP"]["average"]
    if full := report.get("full"):
        brief |= {f"MR-full-R1@{t}": full["MR-R1"][t] for t in ("0.5", "0.7")}
        brief |= {f"MR-full-mAP@{t}": full["MR-mAP"][t] for t in ("0.5", "0.75")}
    present = np.array([len(truth) > 0 for truth, _ in windowed])
    if present.any() and not present.all():
        best = np.array([found[0, 2] for _, found in windowed])
        brief["AUROC"] = round(auroc(best[present], best[~present]), 4)

    # QVHighlights has both ratings and windows. TVSum has only ratings, and another measure.
    with_windows: list[tuple[np.ndarray, np.ndarray]] = []
    without_windows: list[tuple[np.ndarray, np.ndarray]] = []
    for annotation, prediction in pairs:
        if annotation.ratings is not None and len(prediction.saliency):
            group = without_windows if annotation.windows is None else with_windows
            group.append((annotation.ratings, prediction.saliency))
    if with_windows:
        for name, level in _RATING_LEVELS.items():
            report[f"HL-min-{name}"] = figures = _highlights(with_windows, level)
            brief |= {f"HL-min-{name}-{key[3:]}": value for key, value in figures.items()}
    if without_windows:
        brief["top-5-mAP"] = _percent([top_clips_precision(*pair) for pair in without_windows])
    return report


def auroc(present: np.ndarray, absent: np.ndarray) -> float:
    """The chance that a present query scores above an absent one."""
    return float(scipy.stats.mannwhitneyu(present, absent).statistic / len(present) / len(absent))


def top_clips_precision(ratings: np.ndarray, saliency: np.ndarray) -> float:
    """TVSum's top-5 mAP for one video, as UMT defines it: above a person's median is a hit."""
    medians = np.sort(ratings, axis=0)[(len(ratings) - 1) // 2]
    hits = (ratings > medians)[np.argsort(-saliency[: len(ratings)], kind="stable")[:_TOP_CLIPS]]
    precision = hits.cumsum(axis=0) / np.arange(1, len(hits) + 1)[:, None]
    before = np.vstack([np.ones(hits.shape[1]), precision[:-1]])
    areas = (hits * (precision + before) / 2).sum(axis=0) / hits.sum(axis=0).clip(min=1)
    return float(areas.mean())


def _of_length(windows: np.ndarray, over_seconds: float, up_to_seconds: float) -> np.ndarray:
    lengths = np.diff(windows)[:, 0]
    return windows[(lengths > over_seconds) & (lengths <= up_to_seconds)]


def _retrieval(pairs: Sequence[tuple[np.ndarray, np.ndarray]]) -> dict[str, dict[str, float]]:
    best = np.array([iou(found[0, :2], truth).max() for truth, found in pairs])
    precisions = np.array([_window_precisions(truth, found) for truth, found in pairs])
    means = {
        str(t): _percent(column) for t, column in zip(_IOU_THRESHOLDS, precisions.T, strict=True)
    }
    return {
        "MR-mAP": means | {"average": _percent(precisions)},
        "MR-R1": {str(t): _percent(best >= t) for t in _IOU_THRESHOLDS},
    }


def _window_precisions(truth: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Average precision at each threshold. A true window counts only once."""
    found = found[:_MAX_WINDOWS]
    overlaps = iou(found[np.argsort(-found[:, 2], kind="stable"), None, :2], truth)
    unmatched = np.ones((len(_IOU_THRESHOLDS), len(truth)), bool)
    hits = np.zeros((len(_IOU_THRESHOLDS), len(found)), bool)
    for rank, row in enumerate(overlaps):
        open_overlaps = np.where(unmatched, row, -1)
        hits[:, rank] = open_overlaps.max(axis=1) >= _IOU_THRESHOLDS
        unmatched[hits[:, rank], open_overlaps.argmax(axis=1)[hits[:, rank]]] = False
    precision = hits.cumsum(axis=1) / np.arange(1, len(found) + 1)
    envelope = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
    return (envelope * hits).sum(axis=1) / len(truth)


def _highlights(pairs: Sequence[tuple[np.ndarray, np.ndarray]], level: int) -> dict[str, float]:
    precisions, hits = [], []
    for ratings, saliency in pairs:
        good = ratings >= level
        scores = np.pad(saliency, (0, len(good)))[: len(good)]
        precisions += [_clip_precision(person, scores) for person in good.T]
        hits.append(good[saliency.argmax() :][:1].any())
    return {"HL-mAP": _percent(precisions), "HL-Hit1": _percent(hits)}


def _clip_precision(good: np.ndarray, scores: np.ndarray) -> float:
    """The mean interpolated precision over the distinct scores that recall another good clip."""
    if not good.any():
        return 0.0
    _, level = np.unique(-scores, return_inverse=True)
    gained = np.bincount(level, good)
    precision = gained.cumsum() / np.bincount(level).cumsum()
    return float(np.maximum.accumulate(precision[::-1])[::-1][gained > 0].mean())


def _percent(values: Any) -> float:
    return round(100 * float(np.mean(values)), 2)
