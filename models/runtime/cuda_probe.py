"""Questions about the NVIDIA card. `cuda.py` runs this file as a child process.

A process that has started CUDA cannot use it after a fork, and Luigi may fork ours.
"""

import ctypes
import json
import sys
from dataclasses import asdict, dataclass
from typing import Any

DRIVER_LIBRARY = "libcuda.so.1"
_NAME_BYTES = 256
# CUDA's words for a card that another program is holding or has filled.
_PASSING_FAULTS = ("out of memory", "busy or unavailable")


@dataclass(frozen=True)
class CudaSupport:
    precision: str = ""  # the card's fastest, bf16 or fp16; empty if torch cannot use the card
    fault: str = ""  # why it cannot: the cause, then the remedy
    lasting: bool = True  # holds until the driver, the card or torch changes


def describe_driver() -> dict[str, Any]:
    """The driver's status (0 is working), its CUDA version and its first card. Needs no torch."""
    driver = ctypes.CDLL(DRIVER_LIBRARY)
    version, card, name = ctypes.c_int(), ctypes.c_int(), ctypes.create_string_buffer(_NAME_BYTES)
    status = (
        driver.cuInit(0)
        or driver.cuDriverGetVersion(ctypes.byref(version))
        or driver.cuDeviceGet(ctypes.byref(card), 0)
        or driver.cuDeviceGetName(name, _NAME_BYTES, card)
    )
    return {"status": status, "version": version.value, "card": name.value.decode()}


def try_torch() -> CudaSupport:
    import torch

    if not torch.cuda.is_available():
        return CudaSupport(
            fault=f"torch {torch.__version__} finds no CUDA device; "
            "install a CUDA build of torch that suits the driver"
        )
    try:
        # A card that this build has no kernels for is still "available", so run one.
        torch.ones(1, device="cuda").add(1).item()
    except RuntimeError as error:
        reason = str(error).partition("\n")[0]
        if any(words in reason for words in _PASSING_FAULTS):
            fault = f"the card is in use ({reason}); stop what else runs on it"
            return CudaSupport(fault=fault, lasting=False)
        return CudaSupport(
            fault=f"torch {torch.__version__} cannot run on this card ({reason}); "
            "install a build of torch that supports it"
        )
    # Cards before the RTX 30 series only emulate bf16, slowly.
    has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    return CudaSupport(precision="bf16" if has_bf16 else "fp16")


if __name__ == "__main__":
    print(json.dumps(describe_driver() if sys.argv[1] == "driver" else asdict(try_torch())))
