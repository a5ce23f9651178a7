"""Training QD-DETR, and calibrating its scores."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from videograph.models.qd_detr import losses
from videograph.models.qd_detr.config import MomentConfig
from videograph.models.qd_detr.network import QDDetr
from videograph.models.qd_detr.ranker_network import AnchoredDetr
from videograph.models.runtime.backend import Backend
from videograph.models.runtime.torch_runner import TorchRunner
from videograph.pipeline.progress import Progress, no_progress
from videograph.pipeline.research.loop import Run, Trained
from videograph.pipeline.research.moments.anchor_examples import enlarged
from videograph.pipeline.research.moments.anchor_trainer import train_ranker
from videograph.pipeline.research.moments.banks import cluster_centres
from videograph.pipeline.research.moments.calibration import calibrated
from videograph.pipeline.research.moments.evaluation import Case, predict, validation_figure
from videograph.pipeline.research.moments.samples import (
    MomentData,
    Sample,
    clip_name,
    draw_case,
)
from videograph.pipeline.research.moments.settings import MomentTraining
from videograph.pipeline.search.clips import Query, network_inputs

_RANKER_SHARE = 0.2  # of the time
_LEAST_SET_SIZE = 800  # queries an epoch; a smaller set would be lost among the splices
_SHORTEST_SPLICE_CLIPS = 8
_NEGATIVE_QUERY_TRIES = 20  # random queries looked at to find one from another video


def train(
    config: MomentConfig,
    settings: MomentTraining,
    data: MomentData,
    seed: int,
    device: str,
    state_path: Path,
    progress: Progress = no_progress,
) -> Trained[QDDetr]:
    """The result's `module.config` has the calibration, if there was validation to fit it on."""
    if config.rule_anchors:
        return _train_anchored(config, settings, data, seed, device, state_path, progress)
    torch.manual_seed(seed)
    run = _MomentRun(QDDetr(config).to(device), settings, data, seed)
    trained = run.fit("search", settings.epochs, state_path, progress)
    if config.finds_moments and data.validation:
        trained.module.config = calibrated(trained.module, data.validation, device)
    state_path.unlink()
    return trained


def _train_anchored(
    config: MomentConfig,
    settings: MomentTraining,
    data: MomentData,
    seed: int,
    device: str,
    state_path: Path,
    progress: Progress,
) -> Trained[QDDetr]:
    """The ranker and QD-DETR learn apart. The ranker gives the scores, so none is calibrated."""
    ranker_path = state_path.with_suffix(".ranker")
    ranker = train_ranker(
        config, settings, data, seed, ranker_path, lambda share: progress(_RANKER_SHARE * share)
    )
    random = np.random.default_rng(seed)
    sets = [enlarged(cases, _LEAST_SET_SIZE, random) for cases in data.sets]
    torch.manual_seed(seed)
    module = AnchoredDetr(config)
    run = _MomentRun(module.to(device), settings, replace(data, sets=sets), seed)
    trained = run.fit(
        "search",
        settings.epochs,
        state_path,
        lambda share: progress(_RANKER_SHARE + (1 - _RANKER_SHARE) * share),
    )
    trained.module.ranker = ranker.module
    for path in (ranker_path, state_path):
        path.unlink()
    return trained


class _MomentRun(Run[QDDetr]):
    def __init__(
        self, module: QDDetr, settings: MomentTraining, data: MomentData, seed: int
    ) -> None:
        self.settings, self.config, self.data = settings, module.config, data
        self.gradient_limit = settings.gradient_limit
        cases = [case for one_set in data.sets for case in one_set]
        self.queries = [(case.annotation.vid, case.query) for case in cases]
        if data.clips:
            captions = enumerate(data.clips.captions)
            self.queries += [
                (clip_name(index), query) for index, queries in captions for query in queries
            ]
        if self.config.similarity_inputs:
            random, banks = np.random.default_rng(seed), module.similarity
            pictures, queries = data.vectors()
            banks.query_bank.copy_(cluster_centres(queries, random))
            banks.clip_bank.copy_(cluster_centres(pictures, random))
        super().__init__(module, nn.Identity(), seed, settings.weight_decay, settings.averaging)

    def batches(self, random: np.random.Generator) -> list[Sequence[Case] | None]:
        """A batch has one source, so its lengths are alike. None stands for fresh splices."""
        size = self.settings.batch_size
        batches: list[Sequence[Case] | None] = []
        for cases in self.data.sets:
            order = np.array_split(random.permutation(len(cases)), math.ceil(len(cases) / size))
            batches += [[cases[index] for index in batch] for batch in order]
        if self.data.clips:
            batches += [None] * max(1, self.settings.splices // size)
        return [batches[index] for index in random.permutation(len(batches))]

    def learning_rate(self, epoch: int) -> float:
        return self.settings.learning_rate

    def loss(self, batch: Sequence[Case] | None, random: np.random.Generator) -> Tensor:
        settings = self.settings
        samples = self._samples(batch, random)
        count = len(samples)
        mismatched = samples[: round(count * settings.negative_share * settings.negative_pairs)]
        drawn = ((sample, self._other_query(sample, random)) for sample in mismatched)
        negatives = [(sample, query) for sample, query in drawn if query]
        # Those with a negative go first, so that row i and row count + i show the same video.
        paired = [sample for sample, _ in negatives]
        paired_ids = set(map(id, paired))
        samples = paired + [sample for sample in samples if id(sample) not in paired_ids]
        length = max(len(sample.ranks) for sample in samples)
        windows = [sample.window for sample in samples + paired]
        queries = [sample.query for sample in samples] + [query for _, query in negatives]
        inputs = list(map(self.tensor, network_inputs(windows, queries, length)))
        found, mask = self.module.detect(*inputs), inputs[2]

        padded = [np.pad(sample.ranks, (0, length - len(sample.ranks))) for sample in samples]
        ranks = self.tensor(np.stack(padded, dtype=np.float32))
        loss = settings.margin * losses.margin_loss(found.saliency[:count], ranks, mask[:count])

        def with_negatives(rows: Tensor) -> Tensor:
            """Each pair's clips, then its negative pair's, or zeros if it has none."""
            padding = torch.zeros_like(rows[len(paired) : count])
            return torch.cat([rows[:count], torch.cat([rows[count:], padding])], dim=1)

        all_ranks = torch.cat([ranks, 0 * ranks], dim=1)
        contrast = losses.rank_aware_loss(
            with_negatives(found.saliency), all_ranks, with_negatives(mask)
        )
        loss = loss + settings.rank_aware * contrast
        if paired:
            loss = loss + settings.negative * losses.negative_pair_loss(
                found.saliency[count:], mask[count:]
            )

        targets = [sample.moments for sample in samples]
        targets += [np.zeros((0, 2), np.float32) if settings.absent_moments else None] * len(paired)
        known = [row for row, target in enumerate(targets) if target is not None]
        if any(sample.moments is not None for sample in samples):
            truth = [self.tensor(target) for target in targets if target is not None]
            for logits, spans in found.moments if self.config.decoder_layers else ():
                weights = settings.l1, settings.giou, settings.classification
                loss = loss + losses.moment_loss(logits[known], spans[known], truth, weights)
            if found.span_logits is not None:
                proposals = losses.proposal_loss(found.span_logits[known], truth, mask[known])
                loss = loss + settings.proposal * proposals
        return loss

    def validate(self) -> float | None:
        run = TorchRunner(self.average, Backend(self.device, "fp32"))
        return validation_figure(self.data.validation, partial(predict, run, self.config))

    def _samples(self, batch: Sequence[Case] | None, random: np.random.Generator) -> list[Sample]:
        config, clips = self.config, self.data.clips
        if batch is None and clips:
            # Lengths are even on a log scale. The third that overshoot become a whole window.
            growth = (config.window / _SHORTEST_SPLICE_CLIPS) ** random.uniform(0, 1.5)
            length = min(config.window, int(_SHORTEST_SPLICE_CLIPS * growth))
            return [clips.draw(length, config, random) for _ in range(self.settings.batch_size)]
        return [draw_case(case, config, random) for case in batch or ()]

    def _other_query(self, sample: Sample, random: np.random.Generator) -> Query | None:
        drawn = (
            self.queries[index]
            for index in random.integers(len(self.queries), size=_NEGATIVE_QUERY_TRIES)
        )
        return next((query for video, query in drawn if video not in sample.videos), None)
