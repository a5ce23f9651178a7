"""The epoch loop of both models: seeded, averaged, validated, and resumable after any epoch."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from videograph.data.errors import InputError
from videograph.data.files import atomic_path
from videograph.pipeline.progress import Progress

Module = TypeVar("Module", bound=nn.Module)


@dataclass(frozen=True)
class Trained(Generic[Module]):
    module: Module
    epochs: int
    curve: list[dict[str, Any]]  # a row for each epoch: phase, epoch, loss, validation

    def weights(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy() for name, value in self.module.state_dict().items()}


class Run(ABC, Generic[Module]):
    """One training from fresh weights.

    `helpers` are layers that only a loss needs: they train beside the module, and are not kept.
    `averaging` is the decay per step of a moving average of the weights, which is what is
    validated and returned.
    """

    gradient_limit = 0.0  # gradients are clipped to this norm; 0 turns that off

    def __init__(
        self, module: Module, helpers: nn.Module, seed: int, weight_decay: float, averaging: float
    ) -> None:
        self.module, self.helpers, self.seed, self.averaging = module, helpers, seed, averaging
        self.average = copy.deepcopy(module)
        self.device = next(module.parameters()).device.type
        parameters = [*module.parameters(), *helpers.parameters()]
        self.optimizer = torch.optim.AdamW(parameters, weight_decay=weight_decay, fused=True)

    @abstractmethod
    def batches(self, random: np.random.Generator) -> Sequence[Any]:
        """What `loss` takes at each step of one epoch."""

    @abstractmethod
    def loss(self, batch: Any, random: np.random.Generator) -> Tensor: ...

    @abstractmethod
    def learning_rate(self, epoch: int) -> float: ...

    @abstractmethod
    def validate(self) -> float | None:
        """How good `self.average` is, or None with nothing to validate on."""

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def fit(self, phase: str, epochs: int, path: Path, progress: Progress) -> Trained[Module]:
        """Saves its state to `path` after each epoch, and resumes from there if it exists."""
        best = copy.deepcopy(self.module)
        parts: dict[str, Any] = {
            "module": self.module,
            "average": self.average,
            "best": best,
            "helpers": self.helpers,
            "optimizer": self.optimizer,
        }
        curve: list[dict[str, Any]] = []
        if path.exists():
            saved = torch.load(path, map_location=self.device, weights_only=True)
            curve = saved["curve"]
            for name, part in parts.items():
                part.load_state_dict(saved[name])

        for epoch in range(len(curve), epochs):
            loss = self._train_epoch(epoch, lambda share: progress((len(curve) + share) / epochs))
            curve.append(
                {"phase": phase, "epoch": epoch + 1, "loss": loss, "validation": self.validate()}
            )
            if _best_epoch(curve) == epoch + 1:
                best.load_state_dict(self.average.state_dict())
            states = {name: part.state_dict() for name, part in parts.items()}
            with atomic_path(path) as scratch:
                torch.save({"curve": curve} | states, scratch)
        return Trained(best.eval(), _best_epoch(curve), curve)

    def _train_epoch(self, epoch: int, progress: Progress) -> float:
        # Seeding each epoch makes a resumed run equal to an undisturbed one.
        random = np.random.default_rng([self.seed, epoch])
        torch.manual_seed(int(random.integers(2**62)))
        self.optimizer.param_groups[0]["lr"] = self.learning_rate(epoch)
        self.module.train()
        batches = self.batches(random)
        total = 0.0
        for step, batch in enumerate(batches):
            loss = self.loss(batch, random)
            total += loss.item()
            if not np.isfinite(total):
                raise InputError("training diverged; lower it with --set learning_rate=0.0001")
            self.optimizer.zero_grad()
            loss.backward()
            if self.gradient_limit:
                nn.utils.clip_grad_norm_(self.module.parameters(), self.gradient_limit)
            self.optimizer.step()
            self._update_average(epoch * len(batches) + step)
            progress((step + 1) / len(batches))
        return total / len(batches)

    @torch.no_grad()
    def _update_average(self, step: int) -> None:
        # The first steps take a plain mean, so that the random start does not linger.
        share = max(1 - self.averaging, 1 / (step + 1))
        states = (module.state_dict().values() for module in (self.average, self.module))
        for mean, current in zip(*states, strict=True):
            if mean.is_floating_point():
                mean.lerp_(current, share)


def _best_epoch(curve: list[dict[str, Any]]) -> int:
    """The epoch that validated best. A tie, as when there is no validation, goes to the last."""
    return max(curve, key=lambda row: (row["validation"] or 0, row["epoch"]))["epoch"]
