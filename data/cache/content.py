"""A file's identity: the hash of all its bytes, remembered against its stat."""

import hashlib
import os
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from videograph.data.cache.entries import make_key
from videograph.data.errors import InputError
from videograph.data.files import write_text

# File systems round their clocks, so a second write this soon may leave the stat as it was.
_SETTLED_SECONDS = 2.0


def content_hash(path: Path, cache: Path) -> str:
    stat = path.stat()
    return _remembered_hash(path.absolute(), cache, stat_signature(stat), stat.st_ctime)


def stat_signature(stat: os.stat_result) -> str:
    # The change time shows a replacement that kept the size and the modification time.
    return f"{stat.st_size}-{stat.st_mtime_ns}-{stat.st_ctime_ns}"


def check_unchanged(path: Path, cache: Path, content: str) -> None:
    """Called after reading a file, so that its results are never stored under another's key."""
    if content_hash(path, cache) != content:
        raise InputError(f"{str(path)!r} changed while it was read; run again once it is complete")


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=1 << 16)
def _remembered_hash(path: Path, cache: Path, signature: str, changed_at: float) -> str:
    name = make_key(str(path))
    note = cache / "hashes" / name[:2] / f"{name}.v1"
    with suppress(FileNotFoundError, ValueError):
        noted_signature, digest = note.read_text("ascii").split()
        if noted_signature == signature:
            return digest
    settled = time.time() - changed_at > _SETTLED_SECONDS
    digest = hash_file(path)
    if settled:
        write_text(note, f"{signature} {digest}\n", cache)
    return digest
