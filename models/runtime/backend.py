"""Where networks run and at what precision, decided without importing torch."""

import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from videograph.models.errors import ModelError
from videograph.models.runtime.cuda import cuda_support

DEVICES = ("auto", "cpu", "cuda")
PRECISIONS = ("auto", "fp32")


@dataclass(frozen=True)
class Backend:
    device: str  # cpu (ONNX Runtime) or cuda (torch)
    precision: str  # int8, bf16, fp16 or fp32


def choose_backend(device: str = "auto", precision: str = "auto") -> Backend:
    if device != "cpu" and (fastest := _cuda_precision(required=device == "cuda")):
        return Backend("cuda", fastest if precision == "auto" else precision)
    return Backend("cpu", "int8" if precision == "auto" else precision)


@cache
def cpu_has(flag: str) -> bool:
    """Only Linux is asked. Elsewhere the answer is no, which leads to fp32."""
    return sys.platform == "linux" and flag in Path("/proc/cpuinfo").read_text().split()


@cache
def _cuda_precision(required: bool) -> str:
    """The card's fastest precision, or "" if there is no card to use. A refusal is not cached."""
    support = cuda_support(afresh=required)
    if required and not support.precision:
        raise ModelError(f"{support.fault}, or use --device cpu")
    return support.precision
