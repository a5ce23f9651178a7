"""Removes converted models that nothing uses any more. Each can be made again from its download."""

import re
import shutil
import time
from contextlib import suppress
from pathlib import Path

from videograph.models.runtime.store import draft_of, lock_of, models_folder

_UNUSED_SECONDS = 90 * 24 * 3600
_ARTIFACT_NAME = re.compile(r"[a-z_-]+-[0-9a-f]{16}")


def prune_models() -> None:
    """Touches only what `make_once` made, because the models' folder may hold other things."""
    from filelock import FileLock

    for lock in list(models_folder().glob("*.lock")):
        folder = lock.with_suffix("")
        if not _ARTIFACT_NAME.fullmatch(folder.name) or folder.is_symlink():
            continue
        # The lock is refused, with a kind of OSError, while a process is making this model.
        with suppress(OSError), FileLock(lock_of(folder), timeout=0):
            shutil.rmtree(draft_of(folder), ignore_errors=True)  # left by a run that was killed
            if _is_for_openvino(folder) or time.time() - folder.stat().st_mtime > _UNUSED_SECONDS:
                # Renamed first, so that no run ever finds half of a model.
                shutil.rmtree(folder.rename(draft_of(folder)))


def _is_for_openvino(folder: Path) -> bool:
    """Version 0.1 ran on OpenVINO, and kept a converted and a compiled copy of each network."""
    return (folder / "network.xml").exists() or folder.name.startswith("compiled-")
