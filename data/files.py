"""Writing files so that they appear whole or not at all."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from data.errors import InputError


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yields a scratch path that replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, "utf-8")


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
