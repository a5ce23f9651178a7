"""Training VideoGraph."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from scipy.stats import kendalltau
from torch import Tensor

from videograph.data.records.video import SAMPLES_PER_SECOND
from videograph.models.runtime.backend import Backend
from videograph.models.runtime.torch_runner import TorchRunner
from videograph.models.videograph import losses
from videograph.models.videograph.inputs import score_video, spread_samples, stack_graphs
from videograph.models.videograph.network import VideoGraph
from videograph.pipeline.progress import Progress, no_progress
from videograph.pipeline.research.loop import Run, Trained
from videograph.pipeline.research.summaries.examples import Example, set_aside
from videograph.pipeline.research.summaries.metrics import KEYSHOT_SHARE
from videograph.pipeline.research.summaries.ridge import fit_ridge
from videograph.pipeline.research.summaries.settings import Recipe
from videograph.pipeline.summary import cues


def train(
    recipe: Recipe,
    examples: Sequence[Example],
    validation: Sequence[Example],
    seed: int,
    device: str,
    state_path: Path,
    progress: Progress = no_progress,
) -> Trained[VideoGraph]:
    """Without `validation`, some examples are set aside. Progress is kept beside `state_path`."""
    settings = recipe.training
    fitting, refit = examples, False
    if settings.objective == "unsupervised":
        validation = ()  # labels may not even choose the epoch
    elif not validation:
        fitting, validation = set_aside(examples, settings.validation_share, seed)
        refit = settings.refit and bool(validation)

    paths = state_path.with_suffix(".search"), state_path.with_suffix(".refit")
    search_share = 0.5 if refit else 1
    run = _SummaryRun(recipe, fitting, validation, seed, device)
    result = run.fit(
        "search", settings.epochs, paths[0], lambda share: progress(search_share * share)
    )
    if refit:
        run = _SummaryRun(recipe, examples, (), seed, device)
        refitted = run.fit(
            "refit", result.epochs, paths[1], lambda share: progress((1 + share) / 2)
        )
        result = Trained(refitted.module, refitted.epochs, result.curve + refitted.curve)
    run.fit_linear_part(result.module)  # last, so that validation has judged only the graphs
    for path in paths:
        path.unlink(missing_ok=True)
    return result


def predict(module: VideoGraph, example: Example, device: str) -> np.ndarray:
    """Gives (T, iterations + 1) scores."""
    run = TorchRunner(module, Backend(device, "fp32"))
    return score_video(run, example.inputs, module.config, SAMPLES_PER_SECOND)[0]


class _SummaryRun(Run[VideoGraph]):
    def __init__(
        self,
        recipe: Recipe,
        examples: Sequence[Example],
        validation: Sequence[Example],
        seed: int,
        device: str,
    ) -> None:
        self.settings, self.config = settings, config = recipe.training, recipe.network
        self.examples, self.validation = examples, validation
        torch.manual_seed(seed)
        module = VideoGraph(config).to(device)
        self.decoder = losses.Decoder(config.node_width, config.object_width).to(device)
        super().__init__(module, self.decoder, seed, settings.weight_decay, settings.averaging)

    def fit_linear_part(self, module: VideoGraph) -> None:
        if self.config.linear_share:
            contexts = [example.inputs.context for example in self.examples]
            targets = list(map(self._targets, self.examples))
            weights = fit_ridge(contexts, targets, [self.settings.linear_penalty])[:, 0]
            module.linear_weights.copy_(torch.from_numpy(weights))

    def batches(self, random: np.random.Generator) -> list[list[Example]]:
        # A long video is drawn once for each window that it holds.
        draws = [
            max(1, round(len(example.inputs) / self.config.window)) for example in self.examples
        ]
        rounds = max(1, self.settings.min_draws // sum(draws))
        order = random.permutation(np.repeat(np.arange(len(draws)), rounds * np.array(draws)))
        batches = np.array_split(order, int(np.ceil(len(order) / self.settings.batch_size)))
        return [[self.examples[index] for index in batch] for batch in batches]

    def learning_rate(self, epoch: int) -> float:
        drops = epoch // self.settings.decay_every if self.settings.decay_every else 0
        return self.settings.learning_rate * 0.1**drops

    def validate(self) -> float | None:
        """Kendall's tau against the mean label."""
        taus = [
            kendalltau(predict(self.average, example, self.device)[:, -1], example.importance)[0]
            for example in self.validation
        ]
        return float(np.nan_to_num(taus).mean()) if taus else None

    def loss(self, batch: list[Example], random: np.random.Generator) -> Tensor:
        settings = self.settings
        drawn = [(example, self._draw_samples(len(example.inputs), random)) for example in batch]
        windows = [example.inputs.at(samples) for example, samples in drawn]
        inputs = list(map(self.tensor, stack_graphs(windows)))
        reasoning = self.module.reason(*inputs)
        scores = reasoning.scores[..., -1]

        def gather(values_of: Callable[[Example], np.ndarray]) -> Tensor:
            rows = [values_of(example)[samples] for example, samples in drawn]
            return self.tensor(np.stack(rows, dtype=np.float32))

        loss = settings.budget * losses.budget_loss(scores, KEYSHOT_SHARE)
        if settings.objective != "unsupervised":
            supervised = losses.binary_loss if settings.objective == "binary" else losses.score_loss
            loss = loss + supervised(scores, gather(self._targets))
        graphs = (
            (reasoning.spatial_edges, 1),
            (reasoning.temporal_edges, settings.temporal_sparsity),
        )
        for edges, weight in graphs:
            if edges is not None and settings.sparsity:
                entropy = losses.edge_entropy(edges, settings.summed_entropy)
                loss = loss + settings.sparsity * weight * entropy
        if settings.reconstruction or settings.diversity:
            decoded, originals = self.decoder(reasoning.frames), inputs[0].float().mean(dim=2)
            rebuilding = losses.reconstruction_loss(scores, decoded, originals)
            loss = loss + settings.reconstruction * rebuilding
            loss = loss + settings.diversity * losses.diversity_loss(scores, decoded)
        if settings.salience:
            first_cue = self.config.clip_width
            salience = gather(lambda example: cues.salience(example.inputs.context[:, first_cue:]))
            loss = loss + settings.salience * losses.salience_loss(scores, salience)
        return loss

    def _draw_samples(self, count: int, random: np.random.Generator) -> np.ndarray:
        """The samples that become a graph's nodes, spread over a random window of the video."""
        length = min(count, self.config.window)
        first = int(random.integers(count - length + 1))
        return spread_samples(first, length, self.config.nodes, random.random())

    def _targets(self, example: Example) -> np.ndarray:
        if self.settings.objective == "binary":
            return example.keyframes.astype(float)
        standard = self.settings.standardize_targets
        return example.standard_importance if standard else example.importance
