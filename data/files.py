"""Writing files so that they appear whole or not at all, even if the process is killed."""

import fcntl
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from videograph.data.errors import InputError

_SCRATCH_LOCK = re.compile(r"\.partial-[0-9a-f]{32}\.lock")


@contextmanager
def scratch_folder(root: Path) -> Iterator[Path]:
    """A hidden folder in `root`. Its owner holds a lock, so `sweep` can tell when it is dead."""
    root.mkdir(parents=True, exist_ok=True)
    sweep(root)
    while True:
        marker = root / f".partial-{uuid.uuid4().hex}.lock"
        with marker.open("xb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not marker.exists():  # swept in the moment before it was locked
                continue
            try:
                marker.with_suffix("").mkdir()
                yield marker.with_suffix("")
            finally:
                _remove_scratch(marker)
            return


def sweep(root: Path) -> None:
    """Removes the scratch folders that killed processes left in `root`."""
    with suppress(FileNotFoundError, NotADirectoryError):
        for name in filter(_SCRATCH_LOCK.fullmatch, os.listdir(root)):  # noqa: PTH208 (faster)
            with suppress(OSError), (root / name).open("r+b") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _remove_scratch(root / name)


def _remove_scratch(marker: Path) -> None:
    shutil.rmtree(marker.with_suffix(""), ignore_errors=True)
    if not marker.with_suffix("").exists():
        marker.unlink(missing_ok=True)


@contextmanager
def atomic_path(path: Path, scratch_root: Path | None = None) -> Iterator[Path]:
    """Yields a path in an empty scratch folder. It replaces `path` if the block succeeds."""
    with scratch_folder(scratch_root or path.parent) as scratch:
        yield scratch / "draft"
        path.parent.mkdir(parents=True, exist_ok=True)
        (scratch / "draft").replace(path)


def write_text(path: Path, text: str, scratch_root: Path | None = None) -> None:
    with atomic_path(path, scratch_root) as draft:
        draft.write_text(text, "utf-8", errors="replace")


def check_writable(folder: Path, flag: str) -> None:
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(
            f"cannot write in {str(existing)!r}; give {flag} a folder you can write in"
        )


def check_replaceable(path: str, flag: str, mark: str) -> None:
    """Only an earlier result, known by a mark, may be replaced: a slip must not cost the labels."""
    if path:
        check_writable(Path(path).parent, flag)
        with suppress(FileNotFoundError), Path(path).open("rb") as file:
            start = file.read(1 << 16)
            if start and not re.search(mark.encode(), start):
                raise InputError(
                    f"{path!r} exists and is not a result; give {flag} another file name"
                )
