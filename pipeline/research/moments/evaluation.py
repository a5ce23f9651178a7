"""Predictions for annotated queries, from QD-DETR and from plain CLIP, and their table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from videograph.data.datasets.moments import RATED_CLIP_SECONDS, Annotation, Prediction
from videograph.data.records.video import SAMPLES_PER_SECOND
from videograph.models.qd_detr.config import MomentConfig
from videograph.models.runtime.networks import Runner
from videograph.models.videograph.inputs import smooth
from videograph.pipeline.search.clips import Clips, Query
from videograph.pipeline.search.moments import search

VERSION = 1
_MAX_WINDOWS = 10  # for each query, as QVHighlights' submissions have
_BAR_SLACK = 0.005  # of cosine similarity: the baseline keeps clips this far under its bar


@dataclass(frozen=True)
class Case:
    """An annotated query, with its features and its video's."""

    annotation: Annotation
    video: Clips
    query: Query


def predict(run: Runner, config: MomentConfig, cases: Sequence[Case]) -> list[Prediction]:
    predictions = []
    found = search(run, config, [(case.video, case.query) for case in cases])
    for case, moments in zip(cases, found, strict=True):
        windows = np.column_stack([moments.start_seconds, moments.end_seconds, moments.scores])
        saliency = _per_rated_clip(moments.saliency, 1 / SAMPLES_PER_SECOND)
        predictions.append(
            Prediction(case.annotation.qid, windows[:_MAX_WINDOWS].round(6), saliency)
        )
    return predictions


def predict_with_clip(case: Case) -> Prediction:
    """The baseline: the run of clips that most exceeds a bar of similarity to the query.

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
