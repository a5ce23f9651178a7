"""Claims on pieces of work, shared by every process and machine that sees the folder."""

import errno
import fcntl
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_held: dict[Path, int] = {}  # closing any descriptor of a file would drop all of our locks on it


@contextmanager
def claim(folder: Path, name: str, wait: bool = True) -> Iterator[bool]:
    """Yields whether the claim was won. It ends with the block, or with the process.

    Each name locks one byte of a single empty file, so claims leave nothing behind.
    """
    path = folder.resolve() / ".lock"
    is_outermost = path not in _held
    if is_outermost:
        folder.mkdir(parents=True, exist_ok=True)
        _held[path] = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    offset = int.from_bytes(hashlib.sha256(os.fsencode(name)).digest()[:7])
    try:
        try:
            fcntl.lockf(_held[path], fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB), 1, offset)
            won = True
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EAGAIN):
                raise
            won = False
        yield won
    finally:
        fcntl.lockf(_held[path], fcntl.LOCK_UN, 1, offset)
        if is_outermost:
            os.close(_held.pop(path))
