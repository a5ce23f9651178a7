"""Downloaded models, and what we make from them once."""

import hashlib
import io
import logging
import os
import shutil
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from videograph.models.errors import ModelError

_MAKING = threading.RLock()  # one thread at a time, since `quiet_libraries` acts on all of them


@dataclass(frozen=True)
class HubModel:
    repository: str
    revision: str
    files: tuple[str, ...]

    @property
    def identity(self) -> str:
        return f"{self.repository}@{self.revision[:12]}"

    def download(self) -> Path:
        """The model's folder. Files that are already on disk need no network."""
        from huggingface_hub import hf_hub_download

        try:
            with quiet_libraries():
                for name in self.files:
                    path = hf_hub_download(self.repository, name, revision=self.revision)
        # The client raises its HTTP library's errors too, and those differ between releases.
        except Exception as error:
            reason = getattr(error, "strerror", None) or type(error.__cause__ or error).__name__
            raise ModelError(
                f"cannot download {self.repository} from huggingface.co ({reason}); "
                "the first run needs the network and 3 GB of disk, so check both and run again"
            ) from error
        return Path(path).parent


def models_folder() -> Path:
    default = platformdirs.user_cache_path("videograph") / "models"
    return Path(os.environ.get("VIDEOGRAPH_MODELS") or default)


def artifact_folder(name: str, *identity: object) -> Path:
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    return models_folder() / f"{name}-{digest}"


def make_once(folder: Path, fill: Callable[[Path], object]) -> Path:
    """Has `fill` write the folder's files, unless this or another process already did."""
    if not folder.exists():
        from filelock import FileLock

        folder.parent.mkdir(parents=True, exist_ok=True)
        with _MAKING, FileLock(lock_of(folder)):
            if not folder.exists():
                draft = draft_of(folder)
                shutil.rmtree(draft, ignore_errors=True)  # left by a run that failed
                draft.mkdir()
                with quiet_libraries():
                    fill(draft)
                draft.rename(folder)
    with suppress(OSError):  # the models' folder may be read-only
        os.utime(folder)  # pruning goes by this time
    return folder


def lock_of(folder: Path) -> Path:
    return folder.with_suffix(".lock")


def draft_of(folder: Path) -> Path:
    return folder.with_suffix(".partial")


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Hides retry warnings and tracer warnings. Download bars stay."""
    level, handlers = logging.root.manager.disable, logging.root.handlers[:]
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
            yield
    finally:
        logging.disable(level)
        logging.root.handlers[:] = handlers  # open_clip logs through the root, which adds one
