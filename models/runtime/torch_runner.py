"""Runs torch modules, at a backend's precision and within the card's memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from videograph.models.errors import ModelError
from videograph.models.runtime.backend import Backend

if TYPE_CHECKING:
    import torch

Result = TypeVar("Result")

TORCH_TYPES = {"fp32": "float32", "bf16": "bfloat16", "fp16": "float16"}
_NO_MEMORY = "the GPU has too little free memory; stop what else runs on it, or use --device cpu"


def autocast(device: str, precision: str) -> "torch.autocast":
    import torch

    if precision == "fp32":
        return torch.autocast(device, enabled=False)
    return torch.autocast(device, getattr(torch, TORCH_TYPES[precision]))


@contextmanager
def explaining_full_memory() -> Iterator[None]:
    """For work that cannot be made smaller, such as loading weights."""
    import torch

    try:
        yield
    except torch.OutOfMemoryError as error:
        raise ModelError(_NO_MEMORY) from error


class BatchSplitter:
    """Halves a batch until it fits the card's memory, and keeps to that size from then on."""

    def __init__(self) -> None:
        self._size_limit: int | None = None

    def run(self, work: Callable[[slice], Result], count: int) -> list[Result]:
        """Calls `work` on consecutive slices of `count` items, and gives each call's result."""
        import torch

        results: list[Result] = []
        done = 0
        while done < count or not results:  # an empty batch still has outputs
            size = min(count - done, self._size_limit or count)
            try:
                results.append(work(slice(done, done + size)))
                done += size
            except torch.OutOfMemoryError as error:
                if size <= 1:
                    raise ModelError(_NO_MEMORY) from error
                # The next try comes after this block, when the error has let go of its tensors.
                self._size_limit = (size + 1) // 2
        return results


class TorchRunner:
    def __init__(self, module: "torch.nn.Module", backend: Backend) -> None:
        with explaining_full_memory():
            self._module = module.eval().to(backend.device)
        self._backend = backend
        self._splitter = BatchSplitter()

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        batches = self._splitter.run(
            lambda rows: self._forward([array[rows] for array in inputs]), len(inputs[0])
        )
        return [np.concatenate(parts) for parts in zip(*batches, strict=True)]

    def _forward(self, inputs: list[np.ndarray]) -> list[np.ndarray]:
        import torch

        device = self._backend.device
        with torch.inference_mode(), autocast(device, self._backend.precision):
            outputs = self._module(*(torch.from_numpy(array).to(device) for array in inputs))
            return [(x.float() if x.is_floating_point() else x).cpu().numpy() for x in outputs]
