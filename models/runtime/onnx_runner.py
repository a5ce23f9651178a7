"""Runs converted networks on the CPU, with ONNX Runtime."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from videograph.models.runtime.cores import usable_cores

_ERRORS_ONLY = 3  # ONNX Runtime's log level


@cache
def import_onnxruntime() -> ModuleType:
    """Its official builds report to Microsoft, unless this variable is set when they load."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the user's program had loaded it already
    return onnxruntime


class OnnxRunner:
    """Cuts a batch into small ones and runs one on each core, which beats sharing each out."""

    def __init__(self, path: Path, batch_size: int) -> None:
        loader = ThreadPoolExecutor(1)  # the caller can get its inputs ready meanwhile
        self._session = loader.submit(_open_session, path, batch_size)
        loader.shutdown(wait=False)
        self._batch_size = batch_size

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        session = self._session.result()
        used = [argument.name for argument in session.get_inputs()]  # unused ones were dropped

        def run(start: int) -> list[np.ndarray]:
            rows = slice(start, start + self._batch_size)
            return session.run(None, {name: inputs[input_index(name)][rows] for name in used})

        with ThreadPoolExecutor(usable_cores()) as pool:
            batches = list(pool.map(run, range(0, len(inputs[0]), self._batch_size)))
        return [np.concatenate(parts) for parts in zip(*batches, strict=True)]


def input_name(index: int) -> str:
    return f"argument_{index}"


def input_index(name: str) -> int:
    return int(name.removeprefix("argument_"))


def _open_session(path: Path, batch_size: int) -> Any:
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = _ERRORS_ONLY
    if batch_size > 1:
        # Rearranged weights pay only for many small calls. Without them the file is just mapped
        # into memory, which saves a new query most of its time.
        options.add_session_config_entry("session.disable_prepacking", "1")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
