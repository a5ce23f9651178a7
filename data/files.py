"""Writing files so that they appear whole or not at all, even if the process is killed."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from videograph.data.access import EVERYONE, Readers
from videograph.data.errors import InputError
from videograph.data.locks import claim, sweep


@contextmanager
def scratch_folder(root: Path) -> Iterator[Path]:
    """A hidden, private folder in `root`. If its owner is killed, a later `sweep` removes it."""
    sweep(root)
    with claim(root, uuid.uuid4().hex) as scratch:
        assert scratch
        scratch.mkdir(0o700)
        yield scratch


@contextmanager
def atomic_path(
    path: Path, scratch_root: Path | None = None, readers: Readers = EVERYONE
) -> Iterator[Path]:
    """Yields a path in an empty scratch folder. It replaces `path` if the block succeeds."""
    with scratch_folder(scratch_root or path.parent) as scratch:
        yield scratch / "draft"
        readers.restrict(scratch / "draft")
        path.parent.mkdir(parents=True, exist_ok=True)
        (scratch / "draft").replace(path)


def write_text(
    path: Path, text: str, scratch_root: Path | None = None, readers: Readers = EVERYONE
) -> None:
    with atomic_path(path, scratch_root, readers) as draft:
        draft.write_text(text, "utf-8", errors="replace")


@contextmanager
def folder_unless_unused(folder: Path) -> Iterator[None]:
    """The folders that the block made on the way to this one go again, if they stay empty."""
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        yield
    finally:
        with suppress(OSError):
            for path in missing:
                path.rmdir()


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
