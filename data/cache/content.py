"""A file's identity: the hash of all its bytes, remembered so that it is read only once."""

import hashlib
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from videograph.data.access import Readers
from videograph.data.cache.entries import make_key
from videograph.data.cache.inspection import is_inspecting
from videograph.data.errors import InputError
from videograph.data.files import write_text

# File systems round their clocks, so a second write this soon may leave the stat as it was.
SETTLED_SECONDS = 2.0
_FINGERPRINT_BLOCK_BYTES = 1 << 12


class NotHashedError(InputError):
    """While the cache is only inspected, a file that was never hashed stays unknown."""


@dataclass(frozen=True)
class SourceFile:
    """A user's video, and the hash that its results are stored under."""

    path: Path
    content: str
    cache: Path

    def check_unchanged(self) -> None:
        """Called after reading it, so that its results are never stored under another's key."""
        if content_hash(self.path, self.cache) != self.content:
            raise InputError(
                f"{str(self.path)!r} changed while it was read; run again once it is complete"
            )


def content_hash(path: Path, cache: Path) -> str:
    status = path.stat()
    return _remembered_hash(path.absolute(), cache, stat_signature(status), status.st_ctime)


def stat_signature(status: os.stat_result) -> str:
    # The change time shows a replacement that kept the size and the modification time.
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


def fingerprint(path: str | Path) -> str:
    """A hash of three small blocks. With the stat's signature, it knows a file at a new path."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        last = max(0, os.fstat(descriptor).st_size - _FINGERPRINT_BLOCK_BYTES)
        blocks = [os.pread(descriptor, _FINGERPRINT_BLOCK_BYTES, at) for at in (0, last // 2, last)]
    finally:
        os.close(descriptor)
    return hashlib.sha256(b"".join(blocks)).hexdigest()[:16]


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=1 << 16)
def _remembered_hash(path: Path, cache: Path, signature: str, changed_at: float) -> str:
    """One note is found by the path. A second finds the same file after a move or a remount."""
    by_path = _note_path(cache, str(path))
    if digest := _read_note(by_path, signature):
        return digest
    by_sample = _note_path(cache, signature, fingerprint(path))
    if digest := _read_note(by_sample, signature):
        return digest
    if is_inspecting.get():
        raise NotHashedError(f"{str(path)!r} has not been read yet")
    is_settled = time.time() - changed_at > SETTLED_SECONDS
    digest = hash_file(path)
    for note in (by_path, by_sample) if is_settled else ():
        write_text(note, f"{signature} {digest}\n", cache, Readers.of([path]))
    return digest


def _note_path(cache: Path, *clues: str) -> Path:
    name = make_key(*clues)
    return cache / "hashes" / name[:2] / f"{name}.v1"


def _read_note(note: Path, signature: str) -> str | None:
    with suppress(FileNotFoundError, PermissionError, ValueError):
        noted_signature, digest = note.read_text("ascii").split()
        if noted_signature == signature:
            return digest
    return None
