"""What the pipeline needs from any encoder of pictures."""

from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from videograph.models.runtime.backend import Backend
from videograph.models.runtime.networks import Network, Runner
from videograph.models.runtime.store import HubModel

if TYPE_CHECKING:
    from torch import nn


class Encoder(ABC):
    """Making one is free: nothing is downloaded, imported or loaded until it is needed."""

    name: str
    source: HubModel
    side: int  # the whole frame is squashed to this square

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.precision = backend.precision

    @property
    def identity(self) -> str:
        """Names all that shapes the features, except precision. Checkpoints record it."""
        return f"{self.source.identity}, squashed to {self.side}"

    @property
    def batch_size(self) -> int:
        return 64 if self.backend.device == "cpu" else 256

    def is_prepared(self) -> bool:
        return self._network.folder(self.backend).exists()

    def prepare(self) -> None:
        """Does the one-time downloads and conversions."""
        self.source.download()
        if self.backend.device == "cpu":
            self._network.convert(self.backend)
        else:  # torch reads the download itself, so the folder only records that it is there
            self._network.folder(self.backend).mkdir(parents=True, exist_ok=True)

    def start_loading(self) -> None:
        """On a CPU, the network then loads in the background."""
        if self.backend.device == "cpu" and self.is_prepared():
            _ = self.run

    @abstractmethod
    def encode(self, pictures: np.ndarray) -> dict[str, np.ndarray]:
        """Takes (B, side, side, 3) RGB bytes and gives named arrays with B rows."""

    @abstractmethod
    def build(self, folder: Path) -> "nn.Module":
        """The torch module, from the downloaded files."""

    @cached_property
    def _network(self) -> Network:
        return Network(
            self.name,
            self.identity,
            lambda: self.build(self.source.download()),
            [("uint8", (self.side, self.side, 3))],
        )

    @cached_property
    def run(self) -> Runner:
        return self._network.load(self.backend)
