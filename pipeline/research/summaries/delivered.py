"""How much of what people would choose is in the cut that `summarize` delivers.

The measure is (kept - all) / (best - all), as a percentage. Each term is people's mean score over
those frames, averaged over videos, and the best frames are their own top 15%. Chance scores 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from videograph.data.datasets.records import Labels
from videograph.pipeline.spans import Span, marks_of
from videograph.pipeline.summary import selection
from videograph.pipeline.summary.likeness import REPEAT_LIKENESS, Likeness
from videograph.pipeline.summary.material import MIN_SHOT_SECONDS, Material
from videograph.pipeline.summary.sentences import whole_sentences

VERSION = 1
SHARE = 0.15
_BLOCK_SECONDS = 3


@dataclass(frozen=True)
class CutFigures:
    """For each way of cutting: (kept, all, best) for each video, and every piece's length."""

    terms: dict[str, list[list[float]]]
    piece_seconds: dict[str, list[float]]


def judge_cuts(videos: Sequence[tuple[Material, Labels]], seed: int) -> CutFigures:
    figures, random = CutFigures({}, {}), np.random.default_rng(seed)
    for material, labels in videos:
        ticks = material.footage.ticks
        budget, blocks = SHARE * ticks[-1], _blocks(material, [0, len(ticks) - 1])
        chosen = selection.select_shots(material, budget)
        by_rule = {
            "best blocks": _first_that_fit(_best_first(blocks, material), ticks, budget),
            "best blocks, watchable": _first_that_fit(_watchable_blocks(material), ticks, budget),
            "chance": _first_that_fit(list(map(tuple, random.permutation(blocks))), ticks, budget),
        }
        cuts = {"delivered": np.column_stack([chosen.start_seconds, chosen.end_seconds])}
        for name, times in (cuts | {rule: ticks[spans] for rule, spans in by_rule.items()}).items():
            figures.terms.setdefault(name, []).append(terms_of(times, labels))
            figures.piece_seconds.setdefault(name, []).extend(np.diff(times).ravel().tolist())
    return figures


def terms_of(times: np.ndarray, labels: Labels) -> list[float]:
    """Takes the start and end of each piece, in seconds."""
    importance = labels.importance
    firsts, stops = np.round(times.T * labels.steps_per_second).astype(int)
    firsts = firsts.clip(max=len(importance) - 1)
    is_kept = marks_of(zip(firsts, np.maximum(stops, firsts + 1), strict=True), len(importance))
    best = np.sort(importance)[-max(1, int(SHARE * len(importance))) :]
    return [float(values.mean()) for values in (importance[is_kept], importance, best)]


def share_of_the_way(terms: Sequence[Sequence[float]]) -> float:
    kept, everything, best = np.mean(terms, axis=0)
    return float(100 * (kept - everything) / max(best - everything, 1e-9))


def build_report(runs: Sequence[Sequence[CutFigures]]) -> dict[str, dict[str, Any]]:
    """Takes the folds of each seed."""
    report = {}
    for name in runs[0][0].terms:
        by_seed = [
            share_of_the_way([row for fold in run for row in fold.terms[name]]) for run in runs
        ]
        seconds = [piece for run in runs for fold in run for piece in fold.piece_seconds[name]]
        report[name] = {
            "mean": float(np.mean(by_seed)),
            "by_seed": by_seed,
            "median_piece_seconds": float(np.median(seconds)),
        }
    return report


def format_report(report: dict[str, dict[str, Any]]) -> str:
    rows = (
        f"{name:26}{row['mean']:6.1f}%   median piece {row['median_piece_seconds']:.1f} s"
        for name, row in report.items()
    )
    return "\n".join([f"A {SHARE:.0%} cut, of the way from chance to the best possible:", *rows])


def _blocks(material: Material, edges: Sequence[int]) -> list[Span]:
    """Divides each stretch between two edges into equal blocks of about 3 s."""
    footage, blocks = material.footage, []
    for first, stop in pairwise(edges):
        count = max(1, round(footage.seconds(first, stop) / _BLOCK_SECONDS))
        times = np.linspace(footage.ticks[first], footage.ticks[stop], count + 1)
        blocks += list(pairwise(np.unique(footage.nearest_ticks(times)).tolist()))
    return blocks


def _best_first(blocks: list[Span], material: Material) -> list[Span]:
    return sorted(blocks, key=lambda block: -material.scores[slice(*block)].mean())


def _watchable_blocks(material: Material) -> list[Span]:
    """Best first, under the selection's limits: no flash, repeat, slate or broken sentence."""
    likeness, shown = Likeness(material), list[Span]()
    blocks = _blocks(material, material.footage.shot_edges.tolist())
    for block in _best_first(blocks, material):
        first, stop = block = whole_sentences(block, material.spoken)
        if material.grade[first:stop].any() or material.footage.seconds(*block) < MIN_SHOT_SECONDS:
            continue
        # As in the selection, only going on with the same take is no repeat.
        is_alike = likeness.between(likeness.looks_of(shown), block) > REPEAT_LIKENESS
        joints = {first, stop}.intersection(edge for span in shown for edge in span)
        goes_on = bool(joints.difference(material.hard_cuts.tolist()))
        if (goes_on or not is_alike.any()) and all(b <= first or a >= stop for a, b in shown):
            shown.append(block)
    return shown or blocks


def _first_that_fit(blocks: list[Any], ticks: np.ndarray, budget: float) -> np.ndarray:
    """As many as come nearest to the budget, and at least one."""
    totals = np.cumsum(np.diff(ticks[np.array(blocks)]))
    return np.array(blocks[: 1 + int(np.abs(totals - budget).argmin())])
