"""Where a file is, in terms that outlast a remount: a volume, and a path on it."""

import json
import os
import plistlib
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path


@dataclass(frozen=True)
class Place:
    volume: str  # its UUID, a network share's address, or else the number of its file system
    mount: str  # where the volume is mounted now
    path: str  # from the volume's root

    @classmethod
    def of(cls, path: Path) -> "Place":
        real = path.resolve()
        mount = next(folder for folder in (real, *real.parents) if os.path.ismount(folder))
        status = mount.stat()
        volume, root = _volume_at(mount, status.st_dev, status.st_ctime_ns)
        return cls(volume, str(mount), str(root / real.relative_to(mount)))

    def is_same(self, other: "Place") -> bool:
        return (self.volume, self.path) == (other.volume, other.path)


@lru_cache(maxsize=64)
def _volume_at(mount: Path, *mount_status: int) -> tuple[str, Path]:
    """The volume, and which of its folders is mounted. Swapped cards share a device number."""
    volume, root = None, "/"
    with suppress(OSError, subprocess.CalledProcessError, ValueError):  # a container may lack it
        if sys.platform == "darwin":
            volume = plistlib.loads(_output("diskutil", "info", "-plist", mount)).get("VolumeUUID")
        else:
            listing = _output("findmnt", "--json", "-o", "UUID,SOURCE,FSROOT", "--target", mount)
            found = json.loads(listing)["filesystems"][-1]
            is_share = ":/" in found["source"] or found["source"].startswith("//")
            volume, root = found["source"] if is_share else found["uuid"], found["fsroot"]
    return volume or f"{os.statvfs(mount).f_fsid:x}", Path(root)


def _output(*command: str | Path) -> bytes:
    search_path = {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin"}  # the same under cron as by hand
    return subprocess.check_output(command, stderr=subprocess.DEVNULL, env=search_path)
