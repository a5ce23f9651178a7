"""Whether torch can use an NVIDIA card, found without importing torch into this process."""

import ctypes
import json
import subprocess
import sys
from contextlib import suppress
from importlib import metadata
from typing import Any

from videograph.models.runtime import cuda_probe
from videograph.models.runtime.cuda_probe import DRIVER_LIBRARY, CudaSupport
from videograph.models.runtime.store import artifact_folder


def cuda_support(afresh: bool) -> CudaSupport:
    """Asks the driver every time, and torch only if `afresh` or if something has changed.

    Importing torch takes seconds, so its answer is stored under the driver, card and build of
    torch that it was given for.
    """
    try:
        ctypes.CDLL(DRIVER_LIBRARY)
    except OSError:
        return CudaSupport(fault="there is no NVIDIA driver for CUDA; install one")
    driver = _ask("driver")
    if driver is None or driver["status"]:
        status = f"CUDA error {driver['status']}" if driver else "it crashed"
        return CudaSupport(fault=f"the NVIDIA driver offers no card ({status}); check nvidia-smi")
    stored = artifact_folder("cuda", driver, _torch_build()).with_suffix(".json")
    if not afresh:
        with suppress(OSError, ValueError):  # not there yet, or another run is writing it
            return CudaSupport(**json.loads(stored.read_text()))
    answer = _ask("torch")
    if answer is None:
        return CudaSupport(fault="torch failed while starting CUDA; install it again")
    if answer["lasting"]:
        with suppress(OSError):  # the models' folder may be read-only
            stored.parent.mkdir(parents=True, exist_ok=True)
            stored.write_text(json.dumps(answer))
    return CudaSupport(**answer)


def _torch_build() -> tuple[str, str | None]:
    """Builds can share a version, so this adds the installer's list of files and their hashes."""
    torch = metadata.distribution("torch")
    return torch.version, torch.read_text("RECORD")


def _ask(subject: str) -> dict[str, Any] | None:
    """The probe's answer about "driver" or "torch", or None if it failed."""
    # -P keeps the probe's neighbours off the import path, where this file would hide a library.
    command = [sys.executable, "-P", cuda_probe.__file__, subject]
    reply = subprocess.run(command, capture_output=True, check=False)
    return None if reply.returncode else json.loads(reply.stdout.splitlines()[-1])
