"""EvaluateTalks: cross-validates the scorer of sentences, or tests a checkpoint of it."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from videograph.data.cache.entries import Entry, make_key
from videograph.data.errors import InputError
from videograph.data.files import check_replaceable, write_text
from videograph.models.runtime.backend import Backend
from videograph.models.runtime.torch_runner import TorchRunner
from videograph.models.sentences.checkpoint import REGRESSIONS, TalkCheckpoint
from videograph.pipeline.options import FoldOptions, ScorerOptions
from videograph.pipeline.research.talks import evaluation
from videograph.pipeline.summary import selection
from videograph.pipeline.talks.scoring import choose_talk_checkpoint
from videograph.tasks.parameters import with_options
from videograph.tasks.requests.base import Request
from videograph.tasks.research.talk_data import TalkDataTask


@dataclass(frozen=True)
class _FoldResult:
    figures: list[evaluation.Figures]  # of each talk that it tests


@dataclass(frozen=True)
class _Fold:
    tested: list[int]
    seed: int
    entry: Entry


@with_options(ScorerOptions, FoldOptions)
class EvaluateTalks(TalkDataTask, Request):
    activity, cost = "Testing", 500

    def plan(self) -> list[Any]:
        self.check_settings()
        check_replaceable(self.report_file, "--report", '"scorers"')
        if self.splits or self.scores_file or self.setting != "standard":
            raise InputError("--splits, --setting and --scores are for videos; leave them out")
        _ = self._folds
        return self.readers

    def is_done(self) -> bool:
        report = Path(self.report_file)
        return all(fold.entry.exists() for fold in self._folds) and (
            not self.report_file or (report.exists() and report.read_text("utf-8") == self._json())
        )

    def finish(self) -> None:
        for number, fold in enumerate(self._folds):
            if not fold.entry.exists():
                fold.entry.save(self._test(fold))
            self.report((number + 1) / len(self._folds))
        if self.report_file:
            write_text(Path(self.report_file), self._json())

    def outcome(self) -> str:
        return evaluation.format_report(self._report())

    @cached_property
    def _given(self) -> TalkCheckpoint | None:
        return choose_talk_checkpoint(self.checkpoint, self.encoder) if self.checkpoint else None

    @cached_property
    def _folds(self) -> list[_Fold]:
        if self.seeds < 1:
            raise InputError("--seeds is 0; give 1 or more")
        if self._given:
            source = make_key(self._given.identity, self.data_key)
            seeds, folds = 1, [list(range(len(self.talks)))]
        else:
            source, seeds, folds = (
                self.training_key(),
                self.seeds,
                evaluation.deal_folds(self.talks),
            )
        if self.fold > len(folds):
            raise InputError(f"there is no fold {self.fold}; give --fold 1 to {len(folds)}")
        versions = evaluation.VERSION, selection.VERSION
        return [
            _Fold(
                tested,
                seed,
                Entry(Path(self.cache), "folds", make_key(versions, source, tested, seed)),
            )
            for seed in range(seeds)
            for tested in ([folds[self.fold - 1]] if self.fold else folds)
        ]

    def _test(self, fold: _Fold) -> _FoldResult:
        device = self.backend.device
        if self._given:
            config, regressions = self._given.config, self._given.regressions
            run = self._given.runner(device) if config.network else None
        else:
            from videograph.pipeline.research.talks.trainer import train

            others = [e for number, e in enumerate(self.examples) if number not in fold.tested]
            state = Path(self.cache, "training", fold.entry.key)
            trained, config = (
                train(self.recipe, others, fold.seed, device, state),
                self.recipe.network,
            )
            regressions = {name: trained.weights()[name] for name in REGRESSIONS}
            run = TorchRunner(trained.module, Backend(device, "fp32")) if config.network else None
        return _FoldResult(
            [evaluation.judge_talk(self.examples[i], regressions, run, config) for i in fold.tested]
        )

    def _report(self) -> dict[str, Any]:
        results = [
            (self.talks[number], figures)
            for fold in self._folds
            for number, figures in zip(
                fold.tested, fold.entry.load(_FoldResult).figures, strict=True
            )
        ]
        settings = vars(self._given.config) if self._given else self.recipe.as_dict()
        return evaluation.build_report(results) | {"settings": settings}

    def _json(self) -> str:
        return json.dumps(self._report(), indent=1) + "\n"
