"""Training VideoGraph: seeded, and resumable after any epoch."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.stats import kendalltau
from torch import Tensor

from data.errors import InputError
from data.files import atomic_path
from data.records import SAMPLES_PER_SECOND
from models.encoders.backend import Backend
from models.encoders.runtime import TorchRunner
from models.videograph import losses
from models.videograph.config import CLIP_WIDTH
from models.videograph.inputs import score_video, spread_samples, stack_graphs
from models.videograph.network import VideoGraph
from pipeline.progress import Progress, no_progress
from pipeline.summary import cues
from pipeline.training.examples import Example, set_aside
from pipeline.training.metrics import KEYSHOT_SHARE
from pipeline.training.ridge import fit_ridge
from pipeline.training.settings import Recipe


@dataclass(frozen=True)
class Trained:
    module: VideoGraph
    epochs: int
    curve: list[dict[str, Any]]  # a row for each epoch: phase, epoch, loss, validation_tau

    def weights(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy() for name, value in self.module.state_dict().items()}


def train(
    recipe: Recipe,
    examples: Sequence[Example],
    validation: Sequence[Example],
    seed: int,
    device: str,
    state_path: Path,
    progress: Progress = no_progress,
) -> Trained:
    """Without `validation`, some examples are set aside. Progress is kept beside `state_path`."""
    settings = recipe.training
    fitting, refit = examples, False
    if settings.objective == "unsupervised":
        validation = ()  # labels may not even choose the epoch
    elif not validation:
        fitting, validation = set_aside(examples, settings.validation_share, seed)
        refit = settings.refit and bool(validation)

    paths = state_path.with_suffix(".search"), state_path.with_suffix(".refit")
    part = 0.5 if refit else 1
    search = _Run(recipe, fitting, seed, device)
    result = search.fit(
        "search", settings.epochs, validation, paths[0], lambda s: progress(part * s)
    )
    if refit:
        final = _Run(recipe, examples, seed, device)
        again = final.fit("refit", result.epochs, (), paths[1], lambda s: progress((1 + s) / 2))
        result = Trained(again.module, again.epochs, result.curve + again.curve)
    for path in paths:
        path.unlink(missing_ok=True)
    return result


def predict(module: VideoGraph, example: Example, device: str) -> np.ndarray:
    """Gives (T, iterations + 1) scores."""
    run = TorchRunner(module, Backend(device, "fp32"))
    return score_video(run, example.inputs, module.config, SAMPLES_PER_SECOND)[0]


class _Run:
    """One pass from fresh weights over one set of videos."""

    def __init__(self, recipe: Recipe, examples: Sequence[Example], seed: int, device: str) -> None:
        self.settings, self.config = recipe.training, recipe.network
        self.examples, self.seed, self.device = examples, seed, device
        torch.manual_seed(seed)
        self.module = VideoGraph(self.config).to(device)
        self.decoder = losses.Decoder(self.config.node_width, self.config.object_width).to(device)
        self.average = copy.deepcopy(self.module)
        self.optimizer = torch.optim.AdamW(
            [*self.module.parameters(), *self.decoder.parameters()],
            weight_decay=self.settings.weight_decay,
            fused=True,
        )

    def fit(
        self, phase: str, epochs: int, validation: Sequence[Example], path: Path, progress: Progress
    ) -> Trained:
        best = copy.deepcopy(self.module)
        parts: dict[str, Any] = {
            "module": self.module,
            "average": self.average,
            "best": best,
            "decoder": self.decoder,
            "optimizer": self.optimizer,
        }
        curve: list[dict[str, Any]] = []
        if path.exists():
            saved = torch.load(path, map_location=self.device, weights_only=True)
            curve = saved["curve"]
            for name, part in parts.items():
                part.load_state_dict(saved[name])

        for epoch in range(len(curve), epochs):
            loss = self._epoch(epoch, lambda share: progress((len(curve) + share) / epochs))
            tau = self._validate(validation) if validation else None
            curve.append({"phase": phase, "epoch": epoch + 1, "loss": loss, "validation_tau": tau})
            if _best_epoch(curve) == epoch + 1:
                best.load_state_dict(self.average.state_dict())
            with atomic_path(path) as scratch:
                torch.save(
                    {"curve": curve} | {n: p.state_dict() for n, p in parts.items()}, scratch
                )
        # Fitted last, so that validation judges the graphs alone.
        if self.config.linear_share:
            contexts = [example.inputs.context for example in self.examples]
            targets = list(map(self._targets, self.examples))
            weights = fit_ridge(contexts, targets, [self.settings.linear_penalty])[:, 0]
            best.linear_weights.copy_(torch.from_numpy(weights))
        return Trained(best.eval(), _best_epoch(curve), curve)

    def _epoch(self, epoch: int, progress: Progress) -> float:
        # Seeding each epoch makes a resumed run equal to an undisturbed one.
        random = np.random.default_rng([self.seed, epoch])
        torch.manual_seed(int(random.integers(2**62)))
        drops = epoch // self.settings.decay_every if self.settings.decay_every else 0
        self.optimizer.param_groups[0]["lr"] = self.settings.learning_rate * 0.1**drops
        self.module.train()

        # A long video is drawn once for each window that it holds.
        draws = [max(1, round(len(e.inputs) / self.config.window)) for e in self.examples]
        rounds = max(1, self.settings.min_draws // sum(draws))
        order = random.permutation(np.repeat(np.arange(len(draws)), rounds * np.array(draws)))
        batches = np.array_split(order, int(np.ceil(len(order) / self.settings.batch_size)))
        total = 0.0
        for step, batch in enumerate(batches):
            loss = self._loss([self.examples[i] for i in batch], random)
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
            self._update_average(epoch * len(batches) + step)
            total += loss.item()
            progress((step + 1) / len(batches))
        if not np.isfinite(total):
            raise InputError("training diverged; lower it with --set learning_rate=0.0001")
        return total / len(batches)

    def _loss(self, examples: list[Example], random: np.random.Generator) -> Tensor:
        settings = self.settings
        drawn = [(example, self._draw(len(example.inputs), random)) for example in examples]
        inputs = list(map(self._tensor, stack_graphs([e.inputs.at(s) for e, s in drawn])))
        reasoning = self.module.reason(*inputs)
        scores = reasoning.scores[..., -1]

        def gather(values_of: Callable[[Example], np.ndarray]) -> Tensor:
            return self._tensor(np.stack([values_of(e)[s] for e, s in drawn], dtype=np.float32))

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
                loss = loss + settings.sparsity * weight * losses.edge_entropy(edges)
        if settings.reconstruction or settings.diversity:
            decoded, originals = self.decoder(reasoning.frames), inputs[0].float().mean(dim=2)
            rebuilding = losses.reconstruction_loss(scores, decoded, originals)
            loss = loss + settings.reconstruction * rebuilding
            loss = loss + settings.diversity * losses.diversity_loss(scores, decoded)
        if settings.salience:
            salience = gather(lambda example: cues.salience(example.inputs.context[:, CLIP_WIDTH:]))
            loss = loss + settings.salience * losses.salience_loss(scores, salience)
        return loss

    def _draw(self, count: int, random: np.random.Generator) -> np.ndarray:
        length = min(count, self.config.window)
        first = int(random.integers(count - length + 1))
        return spread_samples(first, length, self.config.nodes, random.random())

    def _targets(self, example: Example) -> np.ndarray:
        if self.settings.objective == "binary":
            return example.keyframes.astype(float)
        standard = self.settings.standardize_targets
        return example.standard_importance if standard else example.importance

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    @torch.no_grad()
    def _update_average(self, step: int) -> None:
        share = max(1 - self.settings.averaging, 1 / (step + 1))
        pairs = zip(
            self.average.state_dict().values(), self.module.state_dict().values(), strict=True
        )
        for mean, current in pairs:
            if mean.is_floating_point():
                mean.lerp_(current, share)

    def _validate(self, examples: Sequence[Example]) -> float:
        taus = [
            kendalltau(predict(self.average, example, self.device)[:, -1], example.importance)[0]
            for example in examples
        ]
        return float(np.nan_to_num(taus).mean())


def _best_epoch(curve: list[dict[str, Any]]) -> int:
    """The last one among equals, and so the last of all when nothing validates."""
    return max(curve, key=lambda row: (row["validation_tau"] or 0, row["epoch"]))["epoch"]
