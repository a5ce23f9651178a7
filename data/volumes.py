"""Where a file is, in terms that outlast a remount: a volume, and a path on it."""

import json
import os
import plistlib
import re
import socket
import subprocess
import sys
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

_LOOKUP_ERRORS = (OSError, subprocess.CalledProcessError, ValueError)  # a container may lack a tool
_FINDMNT = ("findmnt", "--json", "--list", "-o", "TARGET,UUID,SOURCE,FSROOT,FSTYPE,LABEL")


@dataclass(frozen=True)
class Mount:
    volume: str  # its UUID, a network share's address, or else the number of its file system
    folder: Path  # where it is mounted
    root: Path = Path("/")  # which of the volume's folders is there
    label: str = ""

    @classmethod
    def holding(cls, real_path: Path) -> "Mount":
        bound = _mount_points()  # `ismount` overlooks a folder that is bound within one volume
        folders = real_path, *real_path.parents
        folder = next(path for path in folders if str(path) in bound or os.path.ismount(path))
        status = folder.stat()
        return _mount_at(folder, status.st_dev, status.st_ctime_ns)

    @property
    def is_share(self) -> bool:
        return _is_address(self.volume)

    @property
    def drive(self) -> str:
        """What a person would call it."""
        address = self.volume if self.is_share else ""
        return self.label or address or self.folder.name or socket.gethostname()

    def place_of(self, real_path: Path) -> "Place":
        path = self.root / real_path.relative_to(self.folder)
        return Place(self.volume, str(self.folder), str(path))

    def path_of(self, place: "Place") -> Path | None:
        """None if the place is not under this mount."""
        path = Path(place.path)
        is_here = place.volume == self.volume and path.is_relative_to(self.root)
        return self.folder / path.relative_to(self.root) if is_here else None


@dataclass(frozen=True)
class Place:
    volume: str
    mount: str  # where the volume was mounted when the place was seen
    path: str  # from the volume's root

    @classmethod
    def of(cls, path: Path) -> "Place":
        real = path.resolve()
        return Mount.holding(real).place_of(real)

    def is_same(self, other: "Place") -> bool:
        return (self.volume, self.path) == (other.volume, other.path)


class Mounts:
    """The volumes that are mounted at one moment. Each is looked up once."""

    def __init__(self) -> None:
        self._by_folder: dict[str, list[Mount]] = {}

    def path_of(self, place: Place) -> Path | None:
        """Where a place is now, or None if its volume is unplugged."""
        if place.mount not in self._by_folder:
            self._by_folder[place.mount] = []
            with suppress(OSError):  # a share whose server is down
                self._by_folder[place.mount].append(Mount.holding(Path(place.mount)))
        for mount in self._by_folder[place.mount]:
            if path := mount.path_of(place):
                return path
        others = (mount for mount in self._all if mount.volume == place.volume)
        return next(filter(None, (mount.path_of(place) for mount in others)), None)

    @cached_property
    def _all(self) -> list[Mount]:
        if sys.platform == "darwin":
            return [Mount.holding(path.resolve()) for path in Path("/Volumes").iterdir()]
        mounts = []
        with suppress(*_LOOKUP_ERRORS):
            for row in _listed_mounts():
                with suppress(OSError):
                    if row["fstype"] != "autofs":  # a look at one would mount it
                        mounts.append(_mount_from(row))
        return mounts


@lru_cache(maxsize=64)
def _mount_at(folder: Path, *folder_status: int) -> Mount:
    """The status is only a key for the cache. Swapped cards share a device number."""
    with suppress(*_LOOKUP_ERRORS):
        if sys.platform != "darwin":
            return _mount_from(_listed_mounts("--target", folder)[-1])
        disk = plistlib.loads(_output("diskutil", "info", "-plist", folder))
        if "VolumeUUID" in disk:
            return Mount(disk["VolumeUUID"], folder, label=disk.get("VolumeName", ""))
    return Mount(_file_system_number(folder), folder)


def _mount_from(row: dict[str, Any]) -> Mount:
    folder, source = Path(row["target"]), row["source"] or ""
    volume = (source if _is_address(source) else row["uuid"]) or _file_system_number(folder)
    return Mount(volume, folder, Path(row["fsroot"]), row["label"] or "")


def _listed_mounts(*flags: str | Path) -> list[dict[str, Any]]:
    return json.loads(os.fsdecode(_output(*_FINDMNT, *flags)))["filesystems"]


def _mount_points() -> set[str]:
    """As Linux lists them, with a space written as \\040."""
    if sys.platform != "linux":
        return set()
    fields = (line.split()[4] for line in Path("/proc/self/mountinfo").read_bytes().splitlines())
    return {
        os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), field))
        for field in fields
    }


def _is_address(source: str) -> bool:
    return ":/" in source or source.startswith("//")


def _file_system_number(folder: Path) -> str:
    """FUSE gives every one the number 0, so those are known by where they are mounted."""
    number = os.statvfs(folder).f_fsid
    return f"{number:x}" if number else f"0-{zlib.crc32(bytes(folder)):08x}"


def _output(*command: str | Path) -> bytes:
    # The same under cron as by hand. In the C locale, findmnt would escape a label's accents.
    environment = {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin", "LC_ALL": "C.UTF-8"}
    return subprocess.check_output(command, stderr=subprocess.DEVNULL, env=environment)
