"""Claims on pieces of work, shared by every thread, process and machine that sees the folder.

A claim is a lock on a hidden file, which goes when the claim ends. A killed process leaves its
file behind unlocked, and `sweep` removes it, along with the scratch folder of the same name.
"""

import fcntl
import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_LOCK_NAME = re.compile(r"\.partial-[0-9a-f]{32}\.lock")


@contextmanager
def claim(folder: Path, name: str, wait: bool = True) -> Iterator[Path | None]:
    """Yields None if another holds the claim, and otherwise a path that is free for scratch."""
    digest = hashlib.sha256(os.fsencode(name)).hexdigest()[:32]
    with _locked(folder / f".partial-{digest}.lock", wait) as scratch:
        yield scratch


def sweep(folder: Path) -> None:
    """Removes what killed processes left in a folder."""
    with suppress(FileNotFoundError, NotADirectoryError):
        for name in filter(_LOCK_NAME.fullmatch, os.listdir(folder)):  # noqa: PTH208 (faster)
            with suppress(OSError), _locked(folder / name, wait=False):
                pass


@contextmanager
def _locked(path: Path, wait: bool) -> Iterator[Path | None]:
    while True:
        try:
            file = path.open("ab")  # each opening has its own lock, which keeps threads apart too
        except FileNotFoundError:
            path.parent.mkdir(parents=True, exist_ok=True)
            continue
        with file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            except BlockingIOError:
                break
            if not _is_still_at(path, file.fileno()):  # its last holder removed it meanwhile
                continue
            scratch = path.with_suffix("")
            try:
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
                if not scratch.exists():
                    path.unlink(missing_ok=True)
            return
    yield None


def _is_still_at(path: Path, descriptor: int) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    except FileNotFoundError:
        return False
