"""Measures a sentence scorer: the share of the delivered cut that people picked."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from videograph.data.datasets.talks import PickedTalk
from videograph.data.errors import InputError
from videograph.models.runtime.networks import Runner
from videograph.models.sentences.checkpoint import BASELINE_CUE_COUNT, TalkConfig
from videograph.pipeline.research.talks.examples import TalkExample
from videograph.pipeline.summary.selection import select_sentences
from videograph.pipeline.talks.scoring import pick_logits, regress, with_values

VERSION = 1
CUT_SHARE = 0.15  # of a talk's duration
FOLD_COUNT = 5
_COLUMNS = ("delivered", "ranked")

# For each scorer, the percentage that people picked of each kind of cut.
Figures = dict[str, dict[str, float]]


def judge_talk(
    example: TalkExample,
    regressions: Mapping[str, np.ndarray],
    run: Runner | None,
    config: TalkConfig,
) -> Figures:
    talk, inputs = example.talk, example.inputs
    baseline_cues = inputs.context[:, :BASELINE_CUE_COUNT]
    scorers = {
        "longest sentences": np.log(talk.transcript.end_seconds - talk.transcript.start_seconds)
        - 2,
        "logistic baseline": regress(baseline_cues, regressions["baseline_weights"]),
        "VideoGraph": pick_logits(inputs, regressions["pick_weights"], run, config),
    }
    anywhere = picked_percent(talk, np.zeros(1), np.array([talk.duration_seconds]))
    figures = {"any stretch": dict.fromkeys(_COLUMNS, anywhere)}
    for name, logits in scorers.items():
        scores = with_values(example.description, logits)
        cut = select_sentences(talk.transcript, scores, CUT_SHARE * talk.duration_seconds)
        figures[name] = {
            "delivered": picked_percent(talk, cut.start_seconds, cut.end_seconds),
            "ranked": picked_percent(talk, *ranked_cut(talk, logits)),
        }
    return figures


def picked_percent(talk: PickedTalk, starts: np.ndarray, ends: np.ndarray) -> float:
    seconds = (ends - starts).sum()
    return float(100 * talk.picks.seconds_within(starts, ends).sum() / seconds) if seconds else 0.0


def ranked_cut(talk: PickedTalk, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The starts and ends of the best sentences that fit, with no thought for how they play."""
    starts, ends = talk.transcript.start_seconds, talk.transcript.end_seconds
    room, chosen = CUT_SHARE * talk.duration_seconds, []
    for index in np.argsort(-logits, kind="stable"):
        if (seconds := ends[index] - starts[index]) <= room:
            chosen.append(index)
            room -= seconds
    return starts[chosen], ends[chosen]


def deal_folds(talks: Sequence[PickedTalk]) -> list[list[int]]:
    """The numbers of the talks that each fold tests. A group's talks stay together."""
    groups = sorted({talk.group for talk in talks})
    if len(groups) < 2:
        raise InputError(
            "cross-validation needs two groups of talks; add some, or give --checkpoint"
        )
    folds = defaultdict(list)
    for number, talk in enumerate(talks):
        folds[groups.index(talk.group) % FOLD_COUNT].append(number)
    return [folds[fold] for fold in sorted(folds)]


def build_report(results: Sequence[tuple[PickedTalk, Figures]]) -> dict[str, Any]:
    """Means over the talks of each data set. A talk may come once for each seed."""
    by_dataset = defaultdict(list)
    for talk, figures in results:
        by_dataset[talk.dataset].append(figures)
    return {
        "scorers": {
            dataset: {
                name: {
                    c: round(np.mean([row[name][c] for row in rows]).item(), 2) for c in _COLUMNS
                }
                for name in rows[0]
            }
            for dataset, rows in by_dataset.items()
        },
        "talks": [{"data": t.dataset, "vid": t.name, **figures} for t, figures in results],
    }


def format_report(report: dict[str, Any]) -> str:
    lines = [f"Percent of a {CUT_SHARE:.0%} cut that people picked"]
    for dataset, scorers in report["scorers"].items():
        lines += ["", f"{dataset:20}" + "".join(f"{column:>11}" for column in _COLUMNS)]
        for name, figures in scorers.items():
            lines.append(f"{name:20}" + "".join(f"{figures[c]:11.1f}" for c in _COLUMNS))
    return "\n".join(lines)
