"""Keeping what is made from a video no more readable than the video."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Readers:
    """Who may read, beside the owner: everyone, one group, or no one."""

    is_public: bool = True
    group: int | None = None

    @classmethod
    def of(cls, sources: Iterable[str | Path]) -> "Readers":
        """Those who can read all of the sources. One that is gone counts as private."""
        groups: set[int | None] = set()
        for source in sources:
            try:
                status = os.stat(source)  # noqa: PTH116 (10,000 times a run)
            except OSError:
                return cls(False)
            if not status.st_mode & stat.S_IROTH:
                groups.add(status.st_gid if status.st_mode & stat.S_IRGRP else None)
        return cls(not groups, groups.pop() if len(groups) == 1 else None)

    def restrict(self, path: Path) -> None:
        """Takes away the access of anyone else. It never grants any."""
        if self.is_public:
            return
        # FAT and some network shares have no permissions, and another user's file is not ours.
        with suppress(OSError):
            if self.group is not None:
                with suppress(PermissionError):
                    os.chown(path, -1, self.group)
            status = path.stat()
            allowed = stat.S_IRWXU | (stat.S_IRWXG if status.st_gid == self.group else 0)
            if stat.S_IMODE(status.st_mode) & ~allowed:
                path.chmod(status.st_mode & allowed)


EVERYONE = Readers()
