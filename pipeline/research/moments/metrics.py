"""The measures of QVHighlights, Charades-STA and TVSum's highlights, as percentages."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy

from videograph.data.datasets.moments import Annotation, Prediction
from videograph.pipeline.search.moments import iou

_THRESHOLDS = np.linspace(0.5, 0.95, 10).round(2)
_LENGTHS = {"short": (0, 10), "middle": (10, 30), "long": (30, 150), "full": (-np.inf, np.inf)}
_LEVELS = {"Fair": 2, "Good": 3, "VeryGood": 4}
_MAX_WINDOWS = 10
_TOP_CLIPS = 5

Judged = Sequence[tuple[Annotation, Prediction]]


def measure(pairs: Judged) -> dict[str, Any]:
    """Every measure that the labels allow, in the layout of QVHighlights' metrics file."""
    brief: dict[str, float] = {}
    report: dict[str, Any] = {"brief": brief}
    windowed = [
        (a.windows, p.windows) for a, p in pairs if a.windows is not None and len(p.windows)
    ]
    for name, (low, high) in _LENGTHS.items():
        own = [(t[(np.diff(t)[:, 0] > low) & (np.diff(t)[:, 0] <= high)], p) for t, p in windowed]
        if own := [(truth, found) for truth, found in own if len(truth)]:
            report[name] = _retrieval(own)
            brief[f"MR-{name}-mAP"] = report[name]["MR-mAP"]["average"]
    if full := report.get("full"):
        brief |= {f"MR-full-R1@{t}": full["MR-R1"][t] for t in ("0.5", "0.7")}
        brief |= {f"MR-full-mAP@{t}": full["MR-mAP"][t] for t in ("0.5", "0.75")}
    present = np.array([len(truth) > 0 for truth, _ in windowed])
    if present.any() and not present.all():
        best = np.array([found[0, 2] for _, found in windowed])
        brief["AUROC"] = round(auroc(best[present], best[~present]), 4)

    rated = [
        (a, a.ratings, p.saliency) for a, p in pairs if a.ratings is not None and len(p.saliency)
    ]
    if with_windows := [(r, s) for a, r, s in rated if a.windows is not None]:
        for name, level in _LEVELS.items():
            report[f"HL-min-{name}"] = figures = _highlights(with_windows, level)
            brief |= {f"HL-min-{name}-{key[3:]}": value for key, value in figures.items()}
    if without := [top_clips_precision(r, s) for a, r, s in rated if a.windows is None]:
        brief["top-5-mAP"] = _percent(without)
    return report


def auroc(present: np.ndarray, absent: np.ndarray) -> float:
    return float(scipy.stats.mannwhitneyu(present, absent).statistic / len(present) / len(absent))


def top_clips_precision(ratings: np.ndarray, saliency: np.ndarray) -> float:
    """TVSum's top-5 mAP for one video, as UMT defines it: above a person's median is a hit."""
    medians = np.sort(ratings, axis=0)[(len(ratings) - 1) // 2]
    hits = (ratings > medians)[np.argsort(-saliency[: len(ratings)], kind="stable")[:_TOP_CLIPS]]
    precision = hits.cumsum(axis=0) / np.arange(1, len(hits) + 1)[:, None]
    before = np.vstack([np.ones(hits.shape[1]), precision[:-1]])
    areas = (hits * (precision + before) / 2).sum(axis=0) / hits.sum(axis=0).clip(min=1)
    return float(areas.mean())


def _retrieval(pairs: Sequence[tuple[np.ndarray, np.ndarray]]) -> dict[str, dict[str, float]]:
    best = np.array([iou(found[0, :2], truth).max() for truth, found in pairs])
    precisions = np.array([_window_precisions(truth, found) for truth, found in pairs])
    means = {str(t): _percent(own) for t, own in zip(_THRESHOLDS, precisions.T, strict=True)}
    return {
        "MR-mAP": means | {"average": _percent(precisions)},
        "MR-R1": {str(t): _percent(best >= t) for t in _THRESHOLDS},
    }


def _window_precisions(truth: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Average precision at each threshold. A true window counts only once."""
    found = found[:_MAX_WINDOWS]
    overlaps = iou(found[np.argsort(-found[:, 2], kind="stable"), None, :2], truth)
    free = np.ones((len(_THRESHOLDS), len(truth)), bool)
    hits = np.zeros((len(_THRESHOLDS), len(found)), bool)
    for rank, row in enumerate(overlaps):
        offers = np.where(free, row, -1)
        hits[:, rank] = offers.max(axis=1) >= _THRESHOLDS
        free[hits[:, rank], offers.argmax(axis=1)[hits[:, rank]]] = False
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
