"""The files that the library knows, and whether each is still where it was."""

import os
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from videograph.data.cache.content import fingerprint
from videograph.data.text import printable
from videograph.data.volumes import Mount, Mounts, Place

_CLOCK_SLACK_NS = 2 * 10**9  # a move to FAT rounds a modification time by this much

SPOT_COLUMNS = "volume, mount, path, last_path, drive"
# Rows at or under a place. In the order of bytes, "0" comes right after "/".
UNDER = "(volume = :volume AND (path = :path OR (path >= :inside AND path < :beyond)))"


@dataclass(frozen=True)
class Spot:
    """A place, with what to call it while its drive is unplugged."""

    place: Place
    last_path: str
    drive: str

    @classmethod
    def of(cls, path: Path, mount: Mount | None = None) -> "Spot":
        """`mount` saves looking it up, if the path's folders are known to be no links."""
        if mount is None:
            path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
            mount = Mount.holding(path)
        return cls(mount.place_of(path), str(path), mount.drive)

    @classmethod
    def from_columns(cls, volume: str, *paths: bytes) -> "Spot":
        mount, path, last_path, drive = map(os.fsdecode, paths)
        return cls(Place(volume, mount, path), last_path, drive)

    def columns(self) -> tuple[Any, ...]:
        paths = self.place.mount, self.place.path, self.last_path, self.drive
        return self.place.volume, *map(os.fsencode, paths)


def under(place: Place) -> dict[str, Any]:
    """The values for `UNDER`."""
    path = os.fsencode(place.path)
    stem = path.rstrip(b"/")
    return {"volume": place.volume, "path": path, "inside": stem + b"/", "beyond": stem + b"0"}


@dataclass(frozen=True)
class Stamp:
    """What a file's status says of its bytes."""

    size: int
    modified_ns: int
    changed_ns: int  # it shows a replacement that kept the other two, and changes with a rename

    @classmethod
    def of(cls, path: str | Path) -> "Stamp":
        status = os.stat(path)  # noqa: PTH116 (10,000 times a run)
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns)

    def is_as_old_as(self, other: "Stamp") -> bool:
        return abs(self.modified_ns - other.modified_ns) <= _CLOCK_SLACK_NS

    @property
    def signature(self) -> str:
        """As `stat_signature` writes it."""
        return f"{self.size}-{self.modified_ns}-{self.changed_ns}"


@dataclass(frozen=True)
class KnownFile:
    """A row of `files`, with what its video and its folder say."""

    id: int
    spot: Spot
    folder: Spot
    stamp: Stamp
    fingerprint: str
    sidecars: str
    failure: str
    is_unreadable: bool
    is_missing: bool
    video: int | None
    content: str | None
    picture_recipe: str | None
    speech_recipe: str | None
    subtitles: str | None


def known_files(connection: sqlite3.Connection, condition: str, values: Any) -> list[KnownFile]:
    """`condition` is our own SQL, on the columns of `files`."""
    spots = ", ".join(
        f"{table}.{column}" for table in ("file", "folders") for column in SPOT_COLUMNS.split(", ")
    )
    rows = connection.execute(
        f"SELECT file.id, {spots}, size, modified_ns, changed_ns, fingerprint, sidecars, failure,"
        " is_unreadable, missing_since NOT NULL, video, content, picture_recipe, speech_recipe,"
        f" subtitles FROM (SELECT * FROM files WHERE {condition}) AS file"
        " JOIN folders ON folders.id = folder LEFT JOIN videos ON videos.id = video"
        " ORDER BY file.id",
        values,
    )
    return [
        KnownFile(
            row[0],
            Spot.from_columns(*row[1:6]),
            Spot.from_columns(*row[6:11]),
            Stamp(*row[11:14]),
            *row[14:],
        )
        for row in rows
    ]


@dataclass(frozen=True)
class Location:
    """Where a video is now or, if it is offline, where it was last seen."""

    path: Path
    drive: str
    offline: bool

    def as_text(self) -> str:
        mark = f" [offline, on {printable(self.drive)}]" if self.offline else ""
        return printable(self.path) + mark

    def as_document(self) -> dict[str, Any]:
        return {"path": str(self.path), "drive": self.drive, "offline": self.offline}


class Locator:
    """Looks for known files on the drives that are mounted at one moment."""

    def __init__(self) -> None:
        self._mounts = Mounts()

    def locations(self, files: Sequence[KnownFile]) -> list[Location]:
        """Those that can be opened come first."""
        return sorted(filter(None, map(self.locate, files)), key=lambda found: found.offline)

    def locate(self, file: KnownFile) -> Location | None:
        """None if its drive is here, and shows that it was deleted, moved or replaced."""
        offline = Location(Path(file.spot.last_path), file.spot.drive, offline=True)
        if (path := self._mounts.path_of(file.spot.place)) is None:
            return offline
        try:
            stamp = Stamp.of(path)
            is_same = stamp.size == file.stamp.size and (
                stamp == file.stamp or fingerprint(path) == file.fingerprint
            )
        except (FileNotFoundError, NotADirectoryError):
            return offline if self._is_out_of_reach(file, path) else None
        except OSError:  # no permission, or a failing drive
            return offline
        return Location(path, file.spot.drive, offline=False) if is_same else None

    def locate_folder(self, folder: Spot) -> Location:
        path = self._mounts.path_of(folder.place)
        if path and os.path.exists(path):  # noqa: PTH110 (it raises no error)
            return Location(path, folder.drive, offline=False)
        return Location(Path(folder.last_path), folder.drive, offline=True)

    def has_left(self, file: KnownFile) -> bool:
        """Whether its drive is here, and it is no longer at its place."""
        location = self.locate(file)
        path = self._mounts.path_of(file.spot.place)
        return location is None or bool(location.offline and path and not os.path.lexists(path))

    def is_unplugged(self, file: KnownFile) -> bool:
        return self._mounts.path_of(file.spot.place) is None

    def _is_out_of_reach(self, file: KnownFile, path: Path) -> bool:
        """A dead link, a folder that was indexed and is wholly gone, or one under another mount."""
        if path.is_symlink():
            return True
        if file.folder.place != file.spot.place and self.locate_folder(file.folder).offline:
            return True
        nearest = next(folder for folder in path.parents if os.path.exists(folder))  # noqa: PTH110
        return Place.of(nearest).volume != file.spot.place.volume
