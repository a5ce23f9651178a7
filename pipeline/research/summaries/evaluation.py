"""Turning the scores of test videos into a table of figures."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from typing import Any

import numpy as np

from videograph.pipeline.research.summaries import metrics
from videograph.pipeline.research.summaries.examples import Example

VERSION = 1
FORMAT = 1
MEASURES = tuple(field.name for field in fields(metrics.Agreement))
_HEADINGS = ("tau", "rho", "precision", "recall", "F")


@dataclass(frozen=True)
class FoldResult:
    """One fold with one seed. Each figure is the mean over its test videos."""

    figures: dict[str, list[float]]  # for each scorer, the MEASURES
    tau_by_iteration: list[float]
    epochs: int | None
    lengths: list[int]  # the number of samples in each test video
    scores: np.ndarray  # VideoGraph's, with the videos laid end to end

    def scores_of_videos(self) -> list[np.ndarray]:
        return np.split(self.scores, np.cumsum(self.lengths)[:-1])


def judge_fold(
    test: Sequence[Example],
    by_iteration: Sequence[np.ndarray],
    baselines: dict[str, list[np.ndarray]],
    epochs: int | None,
) -> FoldResult:
    """`by_iteration` has VideoGraph's (T, iterations + 1) scores for each test video."""
    final = [scores[:, -1] for scores in by_iteration]
    figures = {
        name: _mean_figures(test, scores)
        for name, scores in ({"VideoGraph": final} | baselines).items()
    }
    earlier_taus = [
        [
            metrics.rank_correlations(example.to_steps(column), example.known_labels.user_scores)[0]
            for column in scores.T[:-1]
        ]
        for example, scores in zip(test, by_iteration, strict=True)
    ]
    taus = [*np.mean(earlier_taus, axis=0).tolist(), figures["VideoGraph"][0]]
    return FoldResult(figures, taus, epochs, list(map(len, final)), np.concatenate(final))


def judge_people(test: Sequence[Example]) -> list[float] | None:
    """The MEASURES of people against each other, or None if no video has two people."""
    labels = [example.known_labels for example in test if len(example.known_labels.user_scores) > 1]
    if not labels or labels[0].shot_tags is not None:  # QFVS's rows are queries, not people
        return None
    return np.mean([astuple(metrics.measure_people(video)) for video in labels], axis=0).tolist()


def build_report(results: Sequence[Sequence[FoldResult]]) -> dict[str, Any]:
    """Takes the folds of each seed. Figures are means over folds, and spreads are over seeds."""
    scorers = {}
    for name in results[0][0].figures:
        # A scorer that no seed affects is measured with the first only.
        table = np.array(
            [[fold.figures[name] for fold in run] for run in results if name in run[0].figures]
        )
        by_seed = table.mean(axis=1)
        spreads = (
            by_seed.std(axis=0, ddof=1).tolist() if len(by_seed) > 1 else [None] * len(MEASURES)
        )
        scorers[name] = {
            measure: {"mean": mean, "deviation": spread, "by_fold": by_fold}
            for measure, mean, spread, by_fold in zip(
                MEASURES,
                by_seed.mean(axis=0).tolist(),
                spreads,
                table.mean(axis=0).T.tolist(),
                strict=True,
            )
        }
    iterations = np.mean([[fold.tau_by_iteration for fold in run] for run in results], axis=(0, 1))
    return {
        "format": FORMAT,
        "seeds": len(results),
        "folds": len(results[0]),
        "scorers": scorers,
        "tau_by_iteration": iterations.tolist(),
        "epochs": [[fold.epochs for fold in run] for run in results],
    }


def format_report(report: dict[str, Any]) -> str:
    def cell(measure: str, figure: dict[str, Any]) -> str:
        digits = 3 if measure in ("tau", "rho") else 1
        spread = "" if figure["deviation"] is None else f" ± {figure['deviation']:.{digits}f}"
        return f"{figure['mean']:.{digits}f}{spread}"

    rows = [["", *_HEADINGS]]
    rows += [
        [name, *map(cell, figures, figures.values())] for name, figures in report["scorers"].items()
    ]
    taus = ", ".join(f"{tau:.3f}" for tau in report["tau_by_iteration"])
    return "\n".join(
        [
            *("".join(f"{text:16}" for text in row).rstrip() for row in rows),
            f"folds: {report['folds']}, seeds: {report['seeds']} (± is the deviation over seeds)",
            f"tau before refinement and after each iteration: {taus}",
        ]
    )


def _mean_figures(test: Sequence[Example], scores: Sequence[np.ndarray]) -> list[float]:
    rows = [
        astuple(metrics.measure(example.to_steps(video_scores), example.known_labels))
        for example, video_scores in zip(test, scores, strict=True)
    ]
    return np.mean(rows, axis=0).tolist()
