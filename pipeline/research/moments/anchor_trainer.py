"""Training the anchor ranker: first where a moment is, and then whether it is there at all."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from videograph.data.errors import InputError
from videograph.models.qd_detr.config import MomentConfig
from videograph.models.qd_detr.ranker import Ranker
from videograph.models.qd_detr.ranker_network import COMMON_AXES, AnchorRanker
from videograph.pipeline.progress import Progress
from videograph.pipeline.research.loop import Run, Trained
from videograph.pipeline.research.moments.anchor_examples import (
    Example,
    draw_part,
    draw_spliced,
)
from videograph.pipeline.research.moments.anchor_scores import fit_scores
from videograph.pipeline.research.moments.banks import cluster_centres, common_axes
from videograph.pipeline.research.moments.samples import MomentData
from videograph.pipeline.research.moments.settings import MomentTraining
from videograph.pipeline.search.anchors.signals import Signals, seconds_of
from videograph.pipeline.search.anchors.spans import find_anchors, iou

_STEPS_AN_EPOCH = 200
_BATCH_SIZE = 48
_LEARNING_RATE = 0.01
_PARTS_A_SOURCE = 1000  # at most, and at most four from each example
_IOU_POWER = 4  # the reward for an anchor is its IoU with a true moment, to this power
_LEAST_REWARD = 0.003  # so that a moment which CLIP cannot see does not rule the loss

Lesson = tuple[np.ndarray, np.ndarray]  # the measures of each anchor, and its reward


def train_ranker(
    config: MomentConfig,
    settings: MomentTraining,
    data: MomentData,
    seed: int,
    state_path: Path,
    progress: Progress,
) -> Trained[AnchorRanker]:
    """It is too small to gain from a GPU."""
    torch.manual_seed(seed)
    module, random = AnchorRanker(config), np.random.default_rng(seed)
    # Clips make the better banks: a labelled video that is in them would seem too ordinary.
    pictures, queries = (replace(data, sets=[]) if data.clips else data).vectors()
    module.picture_bank.copy_(cluster_centres(pictures, random))
    module.query_bank.copy_(cluster_centres(queries, random))
    module.common_axes.copy_(common_axes(pictures, COMMON_AXES))
    run = _LocatingRun(module, settings, data, seed)
    trained = run.fit("anchors", settings.epochs, state_path, progress)
    fit_scores(trained.module, data, settings, random)
    return trained


class _LocatingRun(Run[AnchorRanker]):
    """Each source fills an equal share of every batch, however large it is."""

    def __init__(
        self, module: AnchorRanker, settings: MomentTraining, data: MomentData, seed: int
    ) -> None:
        super().__init__(module, nn.Identity(), seed, settings.weight_decay, settings.averaging)
        self.settings = settings
        ranker, random = module.as_ranker(), np.random.default_rng(seed)
        sources = [[Example.of(case) for case in cases if case.is_present] for cases in data.sets]
        if data.clips:
            sources.append([draw_spliced(data.clips, random) for _ in range(settings.splices)])
        self.lessons = []
        for examples in filter(None, sources):
            count = min(_PARTS_A_SOURCE, 4 * len(examples))
            parts = [
                draw_part(examples[i], random) for i in random.integers(len(examples), size=count)
            ]
            self.lessons.append([[_lesson(e, ranker) for e in kind] for kind in (examples, parts)])
        if not self.lessons:
            raise InputError("no query has relevant_windows; add some, or give --preset windows")

    def batches(self, random: np.random.Generator) -> Sequence[int]:
        return range(_STEPS_AN_EPOCH)

    def learning_rate(self, epoch: int) -> float:
        return _LEARNING_RATE * (1 - epoch / self.settings.epochs)

    def loss(self, batch: int, random: np.random.Generator) -> Tensor:
        """Minus the log of the reward that an anchor, drawn by its odds, would earn."""
        each = max(1, _BATCH_SIZE // len(self.lessons))
        pools = [
            parts if random.random() < self.settings.part_share else whole
            for whole, parts in self.lessons
            for _ in range(each)
        ]
        measures, rewards = zip(*(pool[random.integers(len(pool))] for pool in pools), strict=True)
        log_odds = self.module.locate(self.tensor(np.concatenate(measures)))
        odds = nn.utils.rnn.pad_sequence(log_odds.split(list(map(len, rewards))), True, -torch.inf)
        reward = nn.utils.rnn.pad_sequence(list(map(self.tensor, rewards)), True)
        return -(odds.softmax(dim=1) * reward).sum(dim=1).log().mean()

    def validate(self) -> None:
        """Its rate falls to nothing, so the last epoch is kept."""


def _lesson(example: Example, ranker: Ranker) -> Lesson:
    assert example.windows is not None
    anchors = find_anchors(Signals(example.video, example.query, ranker))
    fits = iou(seconds_of(anchors.spans, example.video)[:, None], example.windows).max(axis=1)
    return anchors.measures, (fits**_IOU_POWER + _LEAST_REWARD).astype(np.float32)
