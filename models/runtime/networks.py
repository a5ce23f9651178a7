"""One interface to every network: ONNX Runtime on a CPU, torch on CUDA.

A network is written once, as a torch module. For the CPU it is converted on first use, so that
later runs never import torch.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from videograph.models.runtime.backend import Backend
from videograph.models.runtime.onnx_runner import OnnxRunner
from videograph.models.runtime.pruning import prune_models
from videograph.models.runtime.store import artifact_folder, make_once
from videograph.models.runtime.torch_runner import TorchRunner

if TYPE_CHECKING:
    from torch import nn

# Takes the inputs and gives the outputs. All have the batch as their first axis.
Runner = Callable[..., list[np.ndarray]]

_CONVERSION_VERSION = "onnx 1"  # raise it when a converted network would differ
_FILE = "network.onnx"


@dataclass(frozen=True)
class Network:
    name: str
    identity: str  # changes whenever the outputs would
    build: Callable[[], "nn.Module"]
    inputs: Sequence[tuple[str, tuple[int, ...]]]  # type and shape of one item; -1 varies
    # Items in one call on a CPU. It must be 1 in int8, where they would share their rounding.
    cpu_batch: int = 1

    def folder(self, backend: Backend) -> Path:
        return artifact_folder(
            self.name, self.identity, backend.device, backend.precision, _CONVERSION_VERSION
        )

    def convert(self, backend: Backend) -> Path:
        def fill(folder: Path) -> None:
            from videograph.models.runtime.conversion import convert

            prune_models()  # first, so that the disk has room
            batch = 1 if self.cpu_batch == 1 else -1
            inputs = [(kind, (batch, *shape)) for kind, shape in self.inputs]
            convert(self.build, inputs, folder / _FILE, quantize=backend.precision == "int8")

        return make_once(self.folder(backend), fill) / _FILE

    def load(self, backend: Backend) -> Runner:
        if backend.device == "cpu":
            return OnnxRunner(self.convert(backend), self.cpu_batch)
        return TorchRunner(self.build(), backend)
