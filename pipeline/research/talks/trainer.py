"""Training a sentence scorer: the regressions first, then VideoGraph on what they get wrong."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from videograph.models.sentences.checkpoint import talk_network
from videograph.models.videograph.inputs import spread_samples, stack_graphs
from videograph.pipeline.progress import Progress, no_progress
from videograph.pipeline.research.loop import Run, Trained
from videograph.pipeline.research.talks.examples import TalkExample
from videograph.pipeline.research.talks.regressions import fit_regressions
from videograph.pipeline.research.talks.settings import TalkRecipe
from videograph.pipeline.talks.scoring import linear_inputs, regress, sigmoid

_LEVELLING_STEPS = 10  # each closes over half of the gap, at the usual rates of picking


def train(
    recipe: TalkRecipe,
    examples: Sequence[TalkExample],
    seed: int,
    device: str,
    state_path: Path,
    progress: Progress = no_progress,
) -> Trained[Any]:
    """Progress is kept at `state_path`, so that a run that was stopped goes on from there."""
    torch.manual_seed(seed)
    module = talk_network(recipe.network).to(device)
    regressions = fit_regressions(examples, recipe.training)
    for name, weights in regressions.items():
        module.get_buffer(name).copy_(torch.from_numpy(weights))
    if not recipe.network.network:
        return Trained(module, 0, [])
    logits = [_levelled_logits(example, regressions["pick_weights"]) for example in examples]
    run = _TalkRun(module, recipe, examples, logits, seed)
    trained = run.fit("search", recipe.training.epochs, state_path, progress)
    state_path.unlink()
    return trained


def _levelled_logits(example: TalkExample, pick_weights: np.ndarray) -> np.ndarray:
    """The regression's logits, moved to the rate at which this talk's sentences were picked.

    Otherwise the network learns which subjects had generous pickers, which ranks no sentence.
    """
    logits = regress(linear_inputs(example.inputs), pick_weights)
    for _ in range(_LEVELLING_STEPS):
        logits += 4 * np.average(example.targets - sigmoid(logits), weights=example.weights)
    return logits


class _TalkRun(Run[Any]):
    def __init__(
        self,
        module: nn.Module,
        recipe: TalkRecipe,
        examples: Sequence[TalkExample],
        linear_logits: Sequence[np.ndarray],
        seed: int,
    ) -> None:
        self.config, self.settings = recipe.network, recipe.training
        self.examples, self.linear_logits = examples, linear_logits
        settings = recipe.training
        super().__init__(module, nn.Module(), seed, settings.weight_decay, settings.averaging)

    def batches(self, random: np.random.Generator) -> list[np.ndarray]:
        """Numbers of talks. Each is drawn once for each graph that its sentences would fill."""
        draws = [max(1, round(len(e.inputs) / self.config.nodes)) for e in self.examples]
        order = random.permutation(np.repeat(np.arange(len(draws)), draws))
        return np.array_split(order, int(np.ceil(len(order) / self.settings.batch_size)))

    def learning_rate(self, epoch: int) -> float:
        return self.settings.learning_rate

    def validate(self) -> None:
        """The number of epochs is a setting, to be chosen by `evaluate`."""

    def loss(self, batch: np.ndarray, random: np.random.Generator) -> Tensor:
        graphs = []
        for index in batch:
            example = self.examples[index]
            length = min(len(example.inputs), self.config.window)
            first = int(random.integers(len(example.inputs) - length + 1))
            drawn = spread_samples(first, length, self.config.nodes, random.random())
            labels = self.linear_logits[index], example.targets, example.weights
            graphs.append((*example.inputs.at(drawn), *(values[drawn] for values in labels)))
        *inputs, linear, targets, weights = map(self.tensor, stack_graphs(graphs))
        added = self.module.reason(*inputs).scores[..., -1].logit(eps=1e-6)
        return functional.binary_cross_entropy_with_logits(
            linear + added, targets, weights / weights.mean()
        )
