"""EvaluateMoments: QD-DETR's predictions for annotated queries, measured beside two baselines."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from videograph.data.cache.content import hash_file
from videograph.data.cache.entries import Entry, make_key
from videograph.data.datasets.moments import (
    Annotation,
    Prediction,
    prediction_line,
    read_predictions,
)
from videograph.data.errors import InputError
from videograph.data.files import check_replaceable, write_text
from videograph.models.qd_detr.checkpoint import MomentCheckpoint
from videograph.pipeline.options import EvaluateMomentsOptions
from videograph.pipeline.research.moments import evaluation, metrics
from videograph.pipeline.search import moments as search
from videograph.pipeline.search.compatibility import check_fits
from videograph.pipeline.search.seen import find_moments
from videograph.pipeline.vision.encoders import clip_on
from videograph.tasks.parameters import with_options
from videograph.tasks.requests.base import Request
from videograph.tasks.research.moment_data import MomentDataTask


@dataclass(frozen=True)
class _Result:
    reports: dict[str, Any]  # for each scorer
    lines: str  # the predictions


@with_options(EvaluateMomentsOptions)
class EvaluateMoments(MomentDataTask, Request):
    activity, cost = "Searching", 20

    def plan(self) -> list[Any]:
        self.check_settings()
        check_replaceable(self.predictions, "--predictions", '"pred_relevant_windows"')
        check_replaceable(self.report_file, "--report", '"brief"')
        if self.submission:
            self._submitted()
            return []
        check_fits(self._model, clip_on(self.backend), self.widths(self._annotations))
        return self.video_tasks(self._annotations, self._model.features["framing"])

    def is_done(self) -> bool:
        return self._entry.exists() and all(
            path.exists() and path.read_text("utf-8") == text
            for path, text in self._files().items()
        )

    def finish(self) -> None:
        if not self._entry.exists():
            self._entry.save(self._judge())
        for path, text in self._files().items():
            write_text(path, text)

    def outcome(self) -> str:
        reports = self._entry.load(_Result).reports
        if next(iter(reports.values()))["brief"]:
            return evaluation.format_figures(reports)
        written = self.predictions or "Give --predictions to write them."
        return f"The annotations have no labels, so there are only predictions.\n{written}"

    def _judge(self) -> _Result:
        annotations = self._annotations
        if self.submission:
            scorers = {"submission": self._submitted()}
        else:
            model = self._model
            cases = self.cases(annotations, model.features["framing"], model.config)
            pairs = [(case.video, case.query) for case in cases]
            found = find_moments(model, self.backend.device, pairs)
            scorers = {"QD-DETR": evaluation.as_predictions(cases, found)}
            if model.config.video_width == self.clip.spec.width == len(cases[0].query.vector):
                as_typed = replace(model.config, rule_anchors=False)  # with no prompts
                cases = self.cases(annotations, model.features["framing"], as_typed)
                scorers["the rule"] = list(map(evaluation.predict_with_rule, cases))
                scorers["plain CLIP"] = list(map(evaluation.predict_with_clip, cases))
        reports = {
            name: metrics.measure(list(zip(annotations, predicted, strict=True)))
            for name, predicted in scorers.items()
        }
        return _Result(
            reports, "".join(map(prediction_line, annotations, next(iter(scorers.values()))))
        )

    def _submitted(self) -> list[Prediction]:
        by_qid = {row.qid: row for row in read_predictions(Path(self.submission))}
        for annotation in self._annotations:
            if annotation.qid not in by_qid:
                raise InputError(
                    f"--submission lacks query {annotation.qid!r}; predict every query"
                )
        return [by_qid[annotation.qid] for annotation in self._annotations]

    def _files(self) -> dict[Path, str]:
        result = self._entry.load(_Result)
        report = json.dumps(next(iter(result.reports.values())), indent=1) + "\n"
        texts = {self.predictions: result.lines, self.report_file: report}
        return {Path(path): text for path, text in texts.items() if path}

    @cached_property
    def _annotations(self) -> list[Annotation]:
        return self.read(self.annotations)

    @cached_property
    def _model(self) -> MomentCheckpoint:
        return MomentCheckpoint.choose(self.checkpoint)

    @cached_property
    def _entry(self) -> Entry:
        if self.submission:
            sources = [
                hash_file(Path(self.submission)),
                hash_file(Path(self.annotations)),
                self.domain,
            ]
        else:
            framing = self._model.features["framing"]
            sources = [self._model.identity, self.data_key(self._annotations, framing)]
        key = make_key(evaluation.VERSION, search.VERSION, sources)
        return Entry(Path(self.cache), "evaluations", key)
