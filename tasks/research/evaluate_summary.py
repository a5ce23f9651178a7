"""EvaluateSummary: cross-validates a recipe, or tests a checkpoint, with one task a fold."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import luigi
import numpy as np

from videograph.data.cache.entries import Entry, make_key
from videograph.data.datasets.splits import Fold, make_folds
from videograph.data.errors import InputError
from videograph.data.files import check_replaceable, write_text
from videograph.models.videograph.checkpoint import SummaryCheckpoint
from videograph.pipeline.options import FoldOptions, ScorerOptions
from videograph.pipeline.research.summaries import delivered, evaluation
from videograph.pipeline.research.summaries.baselines import BASELINES
from videograph.pipeline.research.summaries.delivered import CutFigures
from videograph.pipeline.research.summaries.evaluation import FoldResult
from videograph.pipeline.summary import selection
from videograph.pipeline.summary.compatibility import check_fits, detector_for, open_checkpoint
from videograph.pipeline.summary.scoring import score_samples
from videograph.tasks.parameters import with_options
from videograph.tasks.requests.base import Request
from videograph.tasks.research.summary_data import DataTask
from videograph.tasks.stages.base import stages_in
from videograph.tasks.stages.selection import MaterialSources


@with_options(ScorerOptions)
class _Evaluation(DataTask):
    @cached_property
    def given(self) -> SummaryCheckpoint | None:
        if not self.checkpoint:
            return None
        checkpoint = open_checkpoint(self.checkpoint, self.guide, self.detector)
        check_fits(checkpoint, self.guide, self.corpus.features())
        return checkpoint

    @cached_property
    def detector_name(self) -> str:
        if not self.checkpoint:
            return self.detector
        checkpoint = open_checkpoint(self.checkpoint, self.guide, self.detector)
        return detector_for(checkpoint, self.detector, self.backend)

    @property
    def config(self) -> Any:
        return self.given.config if self.given else self.recipe.network


class EvaluateFold(_Evaluation):
    positions = luigi.ListParameter(description="of the training, test and validation items")
    seed = luigi.IntParameter()
    source = luigi.Parameter(description="the key of the features, labels and recipe or weights")

    activity, cost = "Training and testing", 200

    @property
    def entry(self) -> Entry:
        key = make_key(evaluation.VERSION, self.source, self.positions, self.seed, self.baselines)
        return Entry(Path(self.cache), "folds", key)

    def requires(self) -> list[Any]:
        return self.feature_tasks(self.config)

    def output(self) -> luigi.LocalTarget:
        return luigi.LocalTarget(self.entry.path)

    def run(self) -> None:
        examples = self.corpus.examples(self.config)
        training, test, validation = ([examples[i] for i in part] for part in self.positions)
        if self.given:
            epochs = None
            scores = [score_samples(e.inputs, self.given, self.backend).by_iteration for e in test]
        else:
            from videograph.pipeline.research.summaries.trainer import predict, train

            device, state = self.backend.device, Path(self.cache, "training", self.entry.key)
            trained = train(
                self.recipe, training, validation, self.seed, device, state, self.report
            )
            epochs, scores = trained.epochs, [predict(trained.module, e, device) for e in test]

        labelled = [example for example in training if example.labels]
        names = (list(BASELINES) if labelled else ["random"]) if self.baselines else []
        others = {name: BASELINES[name](labelled, test, self.seed) for name in names}
        result = evaluation.judge_fold(test, scores, others, epochs)
        if self.baselines and not self.seed and (people := evaluation.judge_people(test)):
            result.figures["people"] = people
        self.entry.save(result)


class JudgeCuts(EvaluateFold):
    """Measures the cuts that a fold's scores lead to. A change to the selection trains nothing."""

    activity, cost = "Cutting the test videos", 10

    @cached_property
    def scored(self) -> EvaluateFold:
        fold = self.clone(EvaluateFold)
        fold.corpus = self.corpus
        return fold

    @cached_property
    def materials(self) -> list[MaterialSources]:
        return [self.corpus.material(self.corpus.items[i], self.config) for i in self.positions[1]]

    @property
    def entry(self) -> Entry:
        inputs = self.scored.entry.key, self.key_of(self.materials)
        return Entry(
            Path(self.cache), "cuts", make_key(delivered.VERSION, selection.VERSION, inputs)
        )

    def requires(self) -> list[Any]:
        return [self.scored, *stages_in(self.materials)]

    def run(self) -> None:
        examples = self.corpus.examples(self.config)
        scores = self.scored.entry.load(FoldResult).scores_of_videos()
        videos = [
            (sources.load(values), examples[position].known_labels)
            for sources, values, position in zip(
                self.materials, scores, self.positions[1], strict=True
            )
        ]
        self.entry.save(delivered.judge_cuts(videos, self.seed))


@with_options(FoldOptions)
class EvaluateSummary(_Evaluation, Request):
    def plan(self) -> list[Any]:
        self.check_settings()
        check_replaceable(self.report_file, "--report", '"scorers"')
        check_replaceable(self.scores_file, "--scores", r'^\{"[^"]+":\[[0-9]')
        return [task for run in (*self._runs, *self._cut_runs) for task in run]

    def is_done(self) -> bool:
        return all(
            task.complete() for run in (*self._runs, *self._cut_runs) for task in run
        ) and all(
            path.exists() and path.read_text("utf-8") == text
            for path, text in self._files().items()
        )

    def finish(self) -> None:
        for path, text in self._files().items():
            write_text(path, text)

    def outcome(self) -> str:
        report = self._report()
        cuts = [delivered.format_report(report["cuts"])] if "cuts" in report else []
        return "\n\n".join([evaluation.format_report(report), *cuts])

    @cached_property
    def _runs(self) -> list[list[EvaluateFold]]:
        """The folds of each seed."""
        if self.seeds < 1:
            raise InputError("--seeds is 0; give 1 or more")
        if self.given:
            source = make_key(self.given.identity, self.corpus.key(self.config))
        else:
            self.check_trainable()
            source = self.training_key()
        folds = self._folds()
        tested = [self.corpus.items[i] for fold in folds for i in fold.test]
        self.check_labelled(tested, "put labelled data first among the --data")
        runs = [
            [
                self.clone(
                    EvaluateFold,
                    positions=[f.train, f.test, f.validation],
                    seed=seed,
                    source=source,
                )
                for f in folds
            ]
            for seed in range(1 if self.given else self.seeds)
        ]
        for run in runs:
            for task in run:
                task.corpus = self.corpus  # so that the features are loaded once
        return runs

    @cached_property
    def _cut_runs(self) -> list[list[JudgeCuts]]:
        """Stored features have no video to cut, and a query's summary is not a 15% cut."""
        if self.corpus.stored_width or self.config.guide == "query":
            return []
        runs = [[fold.clone(JudgeCuts) for fold in run] for run in self._runs]
        for run in runs:
            for task in run:
                task.corpus = self.corpus
        return runs

    def _folds(self) -> list[Fold]:
        items = self.corpus.items
        if self.given and not self.splits:
            folds = [Fold((), tuple(range(len(items))))]
        else:
            folds = make_folds(items, self.setting, Path(self.splits) if self.splits else None)
        if self.fold > len(folds):
            raise InputError(f"there is no fold {self.fold}; give --fold 1 to {len(folds)}")
        return [folds[self.fold - 1]] if self.fold else folds

    def _report(self) -> dict[str, Any]:
        results = [[task.entry.load(FoldResult) for task in run] for run in self._runs]
        settings = vars(self.config) if self.given else self.recipe.as_dict()
        report = evaluation.build_report(results) | {"settings": settings}
        if cuts := [[task.entry.load(CutFigures) for task in run] for run in self._cut_runs]:
            report["cuts"] = delivered.build_report(cuts)
        return report

    def _files(self) -> dict[Path, str]:
        files = {}
        if self.report_file:
            files[Path(self.report_file)] = json.dumps(self._report(), indent=1) + "\n"
        if self.scores_file:
            path = Path(self.scores_file)
            # Rerunning one fold replaces its videos and keeps the rest.
            scores = json.loads(path.read_bytes()) if self.fold and path.exists() else {}
            for task in self._runs[0]:
                videos = task.entry.load(FoldResult).scores_of_videos()
                for position, values in zip(task.positions[1], videos, strict=True):
                    item = self.corpus.items[position]
                    name = item.key if item.dataset == "qfvs" else item.name
                    scores[name] = np.round(values.astype(float), 4).tolist()
            files[path] = json.dumps(scores, sort_keys=True, separators=(",", ":")) + "\n"
        return files
