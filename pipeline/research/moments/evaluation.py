"""Predictions for annotated queries, from a model and from two baselines, and their table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from videograph.data.datasets.moments import RATED_CLIP_SECONDS, Annotation, Prediction
from videograph.data.records.search import Moments
from videograph.data.records.video import SAMPLES_PER_SECOND
from videograph.models.qd_detr.config import MomentConfig
from videograph.models.runtime.networks import Runner
from videograph.models.videograph.inputs import smooth
from videograph.pipeline.research.moments import metrics
from videograph.pipeline.search.clips import Clips, Query
from videograph.pipeline.search.moments import search, snapped

VERSION = 2
# Validation takes the mean of those that a set's labels allow, and of the AUROC.
_VALIDATION_MEASURES = ("MR-full-R1@0.5", "MR-full-R1@0.7", "top-5-mAP")
_MAX_WINDOWS = 10  # for each query, as QVHighlights' submissions have
_BAR_SLACK = 0.005  # of cosine similarity: the baseline keeps clips this far under its bar


@dataclass(frozen=True)
class Case:
    """An annotated query, with its features and its video's."""

    annotation: Annotation
    video: Clips
    query: Query

    @property
    def is_present(self) -> bool:
        return self.annotation.windows is not None and len(self.annotation.windows) > 0


def predict(run: Runner, config: MomentConfig, cases: Sequence[Case]) -> list[Prediction]:
    return as_predictions(cases, search(run, config, [(case.video, case.query) for case in cases]))


def as_predictions(cases: Sequence[Case], found: Iterable[Moments]) -> list[Prediction]:
    predictions = []
    for case, moments in zip(cases, found, strict=True):
        windows = np.column_stack([moments.start_seconds, moments.end_seconds, moments.scores])
        saliency = _per_rated_clip(moments.saliency, 1 / SAMPLES_PER_SECOND)
        predictions.append(
            Prediction(case.annotation.qid, windows[:_MAX_WINDOWS].round(6), saliency)
        )
    return predictions


def validation_figure(
    sets: Sequence[Sequence[Case]], predictor: Callable[[Sequence[Case]], list[Prediction]]
) -> float | None:
    figures = []
    for cases in sets:
        annotations = [case.annotation for case in cases]
        brief = metrics.measure(list(zip(annotations, predictor(cases), strict=True)))["brief"]
        figures += [brief[name] for name in _VALIDATION_MEASURES if name in brief]
        figures += [100 * brief["AUROC"]] if "AUROC" in brief else []
    return float(np.mean(figures)) if figures else None


def predict_with_rule(case: Case) -> Prediction:
    """The simplest baseline: CLIP's best clip, grown while the similarity stays over halfway from
    the video's median to that peak. An edge within a second of a cut moves onto it.
    """
    video = case.video
    similarity = (video.features @ case.query.vector).astype(float)
    peak, bar = similarity.argmax(), (np.median(similarity) + similarity.max()) / 2
    under = np.concatenate([[-1], np.flatnonzero(similarity < bar), [len(video)]])
    after = under.searchsorted(peak)
    span = np.array([[under[after - 1] + 1, under[after]]]) * video.clip_seconds
    window = np.column_stack([snapped(span, video), [similarity[peak]]])
    return Prediction(case.annotation.qid, window, _per_rated_clip(similarity, video.clip_seconds))


def predict_with_clip(case: Case) -> Prediction:
    """Another baseline: the run of clips that most exceeds a bar of similarity to the query.

    The bar is halfway from the video's mean similarity to its peak.
    """
    video = case.video
    similarity = (video.features @ case.query.vector).astype(float)
    smoothed = smooth(similarity, 1 / video.clip_seconds)
    bar = (smoothed.mean() + smoothed.max()) / 2
    # The run with the greatest sum is the greatest rise of the running total.
    running = np.append(0, np.cumsum(similarity - bar + _BAR_SLACK))
    stop = 1 + int(np.argmax(running[1:] - np.minimum.accumulate(running[:-1])))
    first = int(np.argmin(running[:stop]))
    start, end = np.minimum(np.array([first, stop]) * video.clip_seconds, video.duration_seconds)
    window = np.array([[start, end, similarity[first:stop].mean()]])
    return Prediction(case.annotation.qid, window, _per_rated_clip(similarity, video.clip_seconds))


def format_figures(reports: dict[str, dict[str, Any]]) -> str:
    """Takes the report of each scorer."""
    briefs = [report["brief"] for report in reports.values()]
    rows = [["", *reports]]
    rows += [[name, *(str(brief.get(name, "")) for brief in briefs)] for name in sorted(briefs[0])]
    return "\n".join(f"{row[0]:24}" + "".join(f"{cell:>12}" for cell in row[1:]) for row in rows)


def _per_rated_clip(values: np.ndarray, step_seconds: float) -> np.ndarray:
    """The mean of the values in each of the clips that the benchmarks rate."""
    clips = (np.arange(len(values)) * step_seconds / RATED_CLIP_SECONDS).astype(int)
    return (np.bincount(clips, values) / np.bincount(clips).clip(min=1)).round(5)
