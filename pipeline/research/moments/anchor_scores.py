"""Teaching the anchor ranker whether a video shows a query, and which moments repeat it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import torch
from torch.nn import functional

from videograph.models.qd_detr.ranker_network import AnchorRanker, Perceptron
from videograph.pipeline.research.moments.anchor_examples import (
    NOWHERE,
    Example,
    draw_part,
    draw_spliced,
    mismatches,
)
from videograph.pipeline.research.moments.samples import MomentData
from videograph.pipeline.research.moments.settings import MomentTraining
from videograph.pipeline.search.anchors.evidence import presence_evidence
from videograph.pipeline.search.anchors.moments import likeliest_moments
from videograph.pipeline.search.anchors.signals import Signals, seconds_of

_STEPS = 200
_RATE = 0.02
# On the squares of the weights. A free hidden layer would learn which subjects the data lack.
_LINE_PENALTY, _HIDDEN_PENALTY = 3e-4, 2e-3
_SPLICES = 600
_PARTS = 2  # of the video, for each query that is there
_MISMATCHES = 8  # other videos for each query
# How much the examples count, beside a labelled query that is there. Chosen by
# benchmarks/finding_folds.py.
_ABSENT_WEIGHT = 1.0
_MISMATCH_WEIGHT = 0.1
_KEYWORD_WEIGHT = 0.2
_MISMATCHED_KEYWORD_WEIGHT = 0.45  # or a short query would match nearly anything
_MADE_UP_WEIGHT = 0.2  # a part or a splice

Row = tuple[np.ndarray, bool, float]  # evidence, the truth, and how much it counts


def fit_scores(
    module: AnchorRanker, data: MomentData, settings: MomentTraining, random: np.random.Generator
) -> None:
    ranker = module.as_ranker()
    presence: list[Row] = []
    repeats: list[Row] = []
    for example in _examples(data, settings, random):
        video, query = example.video, example.query
        signals = Signals(video, query, ranker)
        evidence = presence_evidence(signals, video, query, ranker)
        if example.windows is None or not len(example.windows):
            presence.append((evidence, example.windows is None, example.weight))
            continue
        spans, of_repeats = likeliest_moments(signals, video, query, ranker)
        is_right = _mostly_inside(seconds_of(spans, video), example.windows)
        if is_right[0]:  # otherwise CLIP did not see it, and there is nothing to learn
            presence.append((evidence, True, example.weight))
            later = zip(of_repeats[1:], is_right[1:], strict=True)
            repeats += [(*row, example.weight) for row in later]
    for network, rows in ((module.presence, presence), (module.repeat, repeats)):
        if len(rows) > 1:
            _fit(network, rows)
    module.presence.bias.data += settings.leniency


def _mostly_inside(spans: np.ndarray, windows: np.ndarray) -> np.ndarray:
    shared = np.minimum(spans[:, 1:], windows[:, 1]) - np.maximum(spans[:, :1], windows[:, 0])
    return shared.clip(min=0).sum(axis=1) >= (spans[:, 1] - spans[:, 0]) / 3


def _fit(network: Perceptron, rows: Sequence[Row]) -> None:
    evidence, truth, weights = (
        torch.tensor(np.array(column), dtype=torch.float32) for column in zip(*rows, strict=True)
    )
    network.mean.copy_(evidence.mean(dim=0))
    network.spread.copy_(evidence.std(dim=0).clamp(min=0.01))
    optimizer = torch.optim.Adam(network.parameters(), _RATE)
    for _ in range(_STEPS):
        errors = functional.binary_cross_entropy_with_logits(
            network(evidence), truth, weights / weights.sum(), reduction="sum"
        )
        hidden_size = network.hidden.square().sum() + network.output.square().sum()
        penalty = _HIDDEN_PENALTY * hidden_size + _LINE_PENALTY * network.line.square().sum()
        optimizer.zero_grad()
        (errors + penalty).backward()
        optimizer.step()


def _examples(
    data: MomentData, settings: MomentTraining, random: np.random.Generator
) -> Iterator[Example]:
    """From the sets that mark queries as absent, if any does: the others' videos are too alike."""
    labelled = [[c for c in cases if c.annotation.windows is not None] for cases in data.sets]
    with_absences = [cases for cases in labelled if not all(c.is_present for c in cases)]
    for cases in filter(None, with_absences or labelled):
        yield from (Example.of(c, 1 if c.is_present else _ABSENT_WEIGHT) for c in cases)
        yield from mismatches(cases, _MISMATCHES, _MISMATCH_WEIGHT, random)
        for case in [case for case in cases if case.is_present] * _PARTS:
            yield replace(draw_part(Example.of(case), random), weight=_MADE_UP_WEIGHT)
    if data.keywords:
        yield from (Example(c.video, c.query, None, _KEYWORD_WEIGHT) for c in data.keywords)
        yield from mismatches(data.keywords, _MISMATCHES // 2, _MISMATCHED_KEYWORD_WEIGHT, random)
    if data.clips:
        count = min(_SPLICES, settings.splices)
        splices = [draw_spliced(data.clips, random) for _ in range(count)]
        for splice, other in pairwise(splices):
            yield replace(splice, weight=_MADE_UP_WEIGHT)
            # A few seconds of one splice are unlikely to show what another was asked for.
            yield Example(
                draw_part(splice, random).video, other.query, NOWHERE, _MADE_UP_WEIGHT / 4
            )
