"""One interface to every network: OpenVINO on a CPU, torch on CUDA.

A network is written once, as a torch module. For the CPU it is converted on first use, so that
later runs never import torch.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from videograph.models.runtime.backend import Backend
from videograph.models.runtime.cores import usable_cores
from videograph.models.runtime.store import artifact_folder, make_once
from videograph.models.runtime.torch_runner import TorchRunner

if TYPE_CHECKING:
    from torch import nn

# Takes the inputs and gives the outputs. All have the batch as their first axis.
Runner = Callable[..., list[np.ndarray]]

# Activations are quantized in runs of this many values of one token, so batch-mates never matter.
_QUANTIZATION_GROUP = 128
_NARROW_LAYER = 32


@dataclass(frozen=True)
class Network:
    name: str
    identity: str  # changes whenever the outputs would
    build: Callable[[], "nn.Module"]
    inputs: Sequence[tuple[str, tuple[int, ...]]]  # type and shape of one item; -1 varies
    cpu_batch: int = 1

    @property
    def is_static(self) -> bool:
        """Fixed shapes run faster, and then the batch is fixed too."""
        return all(-1 not in shape for _, shape in self.inputs)

    def folder(self, backend: Backend) -> Path:
        return artifact_folder(self.name, self.identity, backend.device, backend.precision)

    def convert(self, backend: Backend) -> Path:
        return make_once(
            self.folder(backend), lambda folder: _convert(self, backend, folder / "network.xml")
        )

    def load(self, backend: Backend) -> Runner:
        if backend.device == "cpu":
            return OpenVinoRunner(self.convert(backend) / "network.xml", self)
        return TorchRunner(self.build(), backend)


class OpenVinoRunner:
    """Cuts a batch into small ones and runs them side by side, which beats sharing each out."""

    def __init__(self, path: Path, network: Network) -> None:
        loader = ThreadPoolExecutor(1)  # the caller can get its inputs ready meanwhile
        self._queue = loader.submit(_request_queue, path, _compiled_folder(path))
        loader.shutdown(wait=False)
        self._batch, self._pads = network.cpu_batch, network.is_static

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        queue, count = self._queue.result(), len(inputs[0])
        starts = range(0, count, self._batch)
        results: dict[int, list[np.ndarray]] = {}

        def keep(request: Any, start: int) -> None:
            results[start] = [tensor.data.copy() for tensor in request.output_tensors]

        queue.set_callback(keep)
        for start in starts:
            rows = np.arange(start, start + self._batch)
            rows = rows.clip(max=count - 1) if self._pads else rows[rows < count]
            queue.start_async([array[rows] for array in inputs], start)
        queue.wait_all()
        outputs = zip(*(results[start] for start in starts), strict=True)
        return [np.concatenate(parts)[:count] for parts in outputs]


@cache
def import_openvino() -> ModuleType:
    os.environ.setdefault("OPENVINO_TELEMETRY_OPTOUT", "1")  # or it reports each import to Intel
    import openvino

    return openvino


def _compiled_folder(path: Path) -> Path | None:
    """Compiling takes most of a second, so the result is kept for each kind of processor."""
    openvino = import_openvino()
    describe = partial(openvino.Core().get_property, "CPU")
    processor = describe("FULL_DEVICE_NAME"), describe("OPTIMIZATION_CAPABILITIES")
    folder = artifact_folder("compiled", str(path), processor, openvino.get_version())
    if not folder.exists() and not os.access(folder.parent, os.W_OK):
        return None
    return make_once(folder, partial(_request_queue, path))


def _request_queue(path: Path, compiled_folder: Path | None) -> Any:
    openvino = import_openvino()
    settings = {
        "PERFORMANCE_HINT": "THROUGHPUT",
        "INFERENCE_PRECISION_HINT": "f32",
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": _QUANTIZATION_GROUP,
        "ENABLE_CPU_PINNING": False,  # workers on one machine would pin the same cores
        "CACHE_DIR": str(compiled_folder or ""),
    }
    if (cores := usable_cores()) <= 4:
        settings["NUM_STREAMS"] = cores
    return openvino.AsyncInferQueue(openvino.Core().compile_model(path, "CPU", settings))


def _convert(network: Network, backend: Backend, path: Path) -> None:
    module = network.build().eval()
    openvino = import_openvino()
    import torch

    shapes = [
        [network.cpu_batch if network.is_static else -1, *shape] for _, shape in network.inputs
    ]
    examples = tuple(
        torch.from_numpy(np.ones([7 if size < 0 else size for size in shape], kind))
        for shape, (kind, _) in zip(shapes, network.inputs, strict=True)
    )
    with torch.no_grad():
        model = openvino.convert_model(module, example_input=examples, input=shapes)
    if backend.precision == "int8":
        model = _quantize_weights(model)
    openvino.save_model(model, path, compress_to_fp16=False)


def _quantize_weights(model: Any) -> Any:
    import nncf

    # With several streams, OpenVINO 2026.5 gives garbage for an int8 layer with one output.
    narrow = [
        operation.get_friendly_name()
        for operation in model.get_ops()
        if operation.get_type_name() == "MatMul" and operation.output(0).shape[-1] < _NARROW_LAYER
    ]
    return nncf.compress_weights(
        model, mode=nncf.CompressWeightsMode.INT8_SYM, ignored_scope=nncf.IgnoredScope(names=narrow)
    )
