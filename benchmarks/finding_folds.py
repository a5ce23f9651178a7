"""Cross-validates the default moment model over the real training videos, beside the rule.

python -m benchmarks.finding_folds DATA [--set NAME=VALUE]... [--folds 4]

DATA has the folders that docs/training.md names for the shipped weights.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.finding import Answer, kinds_of, print_figures
from videograph.data.records.search import MATCH_THRESHOLD
from videograph.models.qd_detr.ranker import Ranker
from videograph.models.qd_detr.ranker_network import AnchoredDetr
from videograph.models.runtime.backend import Backend
from videograph.models.runtime.networks import Runner
from videograph.models.runtime.torch_runner import TorchRunner
from videograph.pipeline.options import DEFAULT_CACHE
from videograph.pipeline.research.moments.evaluation import Case, predict_with_rule
from videograph.pipeline.research.moments.trainer import train
from videograph.pipeline.search.anchors.moments import moments_in
from videograph.tasks.research.train_moments import TrainMoments
from videograph.tasks.running import build_here


def held_out_models(task: TrainMoments, folds: int) -> Iterator[tuple[Ranker, Runner, list[Case]]]:
    config, settings = task.settings()
    data = task.moment_data(config)
    real, *other_sets = data.sets
    names = sorted({case.annotation.vid for case in real})
    for fold in range(folds):
        held_out = names[fold::folds]
        kept, keywords = (
            [case for case in cases if case.annotation.vid not in held_out]
            for cases in (real, data.keywords)
        )
        part = replace(data, sets=[kept, *other_sets], keywords=keywords)
        with TemporaryDirectory() as scratch:
            state = Path(scratch, "state")
            trained = train(config, settings, part, fold, "cpu", state)
        module = trained.module
        assert isinstance(module, AnchoredDetr)
        cases = [case for case in real if case.annotation.vid in held_out]
        yield module.ranker.as_ranker(), TorchRunner(module, Backend("cpu", "fp32")), cases


def answers_of(ranker: Ranker, detector: Runner, cases: Sequence[Case]) -> Iterator[Answer]:
    for case in cases:
        found = moments_in(case.video, case.query, ranker, detector)
        is_match = found.scores[0] >= MATCH_THRESHOLD
        yield Answer(
            case.annotation, (found.start_seconds[0], found.end_seconds[0]) if is_match else None
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--folds", type=int, default=4)
    parser.add_argument("--cache", default=DEFAULT_CACHE)
    flags = parser.parse_args()
    labels = flags.data / "tvsum/model_labelled/train.jsonl"
    task = TrainMoments(
        annotations=[labels, flags.data / "charades_sta/train.jsonl"],
        keywords=labels.with_name("videos.jsonl"),
        clips=flags.data / "msrvtt/train",
        videos=flags.data / "tvsum/videos",
        features=flags.data / "charades_sta/clip_features",
        set=flags.set,
        cache=flags.cache,
    )
    build_here(task.needs())
    folds = held_out_models(task, flags.folds)
    print_figures("ours", [a for fold in folds for a in answers_of(*fold)], kinds_of(labels))
    as_typed = replace(task.settings()[0], rule_anchors=False)
    cases = task.cases(task.read(str(labels)), "whole", as_typed)
    ruled = [
        Answer(case.annotation, tuple(predict_with_rule(case).windows[0, :2])) for case in cases
    ]
    print_figures("the rule", ruled, kinds_of(labels))


if __name__ == "__main__":
    main()
