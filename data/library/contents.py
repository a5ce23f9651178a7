"""Reading the library, as it was at one moment."""

import os
import sqlite3
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from videograph.data.filters import Filters
from videograph.data.library.database import LibraryError
from videograph.data.library.files import (
    SPOT_COLUMNS,
    UNDER,
    KnownFile,
    Location,
    Locator,
    Spot,
    known_files,
    under,
)
from videograph.data.library.packing import unpack
from videograph.data.library.vectors import Block, vectors_of
from videograph.data.records.library import Outline
from videograph.data.records.passages import Passages
from videograph.data.records.search import SPEECH
from videograph.data.records.video import VideoInfo
from videograph.data.volumes import Place

_LEAST_RARITY, _BM25_CEILING = 1e-6, 2.2  # as in FTS5, whose k1 is 1.2


@dataclass(frozen=True)
class LibraryVideo:
    content: str  # the hash of its bytes
    places: list[Location]  # at least one; those that are online come first
    duration_seconds: float
    recorded_at: float  # in seconds since 1970; if the file does not say, when it was modified
    has_speech: bool
    info: VideoInfo
    outline: Outline

    @property
    def path(self) -> Path | None:
        """Where it can be opened now."""
        return None if self.places[0].offline else self.places[0].path


@dataclass(frozen=True)
class FolderStatus:
    """Of a path that was indexed. A copy counts in each folder that has one."""

    location: Location
    files: int  # that can be searched
    seconds: float
    video_bytes: int
    library_bytes: int
    awaiting_speech: int  # files that have not been listened to
    failures: dict[Path, str]  # the cause for each file

    def as_document(self) -> dict[str, Any]:
        figures = {name: value for name, value in vars(self).items() if name != "location"}
        failures = {str(path): cause for path, cause in self.failures.items()}
        return self.location.as_document() | figures | {"failures": failures}


class Contents:
    """A video is named here by its row's id, which means nothing outside one library."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection, self.locator = connection, Locator()
        self._places: dict[int, list[Location]] = {}

    def edition(self) -> tuple[str, int]:
        """It is the same for as long as the contents are."""
        return self.connection.execute("SELECT identity, edition FROM library").fetchone()

    def check_encoder(self, kind: str, encoder: str) -> None:
        """Vectors of two encoders cannot be compared."""
        stored = self._value("SELECT identity FROM encoders WHERE kind = ?", kind)
        if stored not in (None, encoder):
            raise LibraryError(
                f"the library was made with the encoder {stored}, and this version has {encoder}; "
                "index into another --library, or use the version that made it"
            )

    def folder_at(self, place: Place) -> int | None:
        query = "SELECT id FROM folders WHERE volume = ? AND path = ?"
        return self._value(query, place.volume, os.fsencode(place.path))

    def folders_under(self, place: Place) -> list[int]:
        query = f"SELECT id FROM folders WHERE {UNDER} AND path != :path"
        return [folder for (folder,) in self.connection.execute(query, under(place))]

    def id_of(self, content: str) -> int | None:
        return self._value("SELECT id FROM videos WHERE content = ?", content)

    def content_of(self, video: int) -> str:
        return self._value("SELECT content FROM videos WHERE id = ?", video)

    def has_pictures(self, content: str, recipe: str) -> bool:
        return self._value("SELECT picture_recipe FROM videos WHERE content = ?", content) == recipe

    def has_speech(self, video: int) -> bool:
        return self._value("SELECT 1 FROM passages WHERE video = ?", video) is not None

    def has_any_speech(self) -> bool:
        return self._value("SELECT EXISTS (SELECT 1 FROM passages)") == 1

    def has_file_of_size(self, size: int) -> bool:
        return self._value("SELECT 1 FROM files WHERE size = ?", size) is not None

    def file_at(self, place: Place) -> KnownFile | None:
        condition = "volume = ? AND path = ? AND missing_since IS NULL"
        found = known_files(self.connection, condition, (place.volume, os.fsencode(place.path)))
        return found[0] if found else None

    def file_named(self, path: Path) -> KnownFile | None:
        """The one that is at this path, or was until its drive was unplugged."""
        spot = Spot.of(path)
        if path.exists():
            file = self.file_at(spot.place)
            return file if file and self.locator.locate(file) else None
        condition = "last_path = ? AND missing_since IS NULL"
        earlier = known_files(self.connection, condition, (os.fsencode(spot.last_path),))
        return next(filter(self.locator.locate, reversed(earlier)), None)

    def files_of(self, video: int) -> list[KnownFile]:
        return known_files(self.connection, "video = ? AND missing_since IS NULL", (video,))

    def places(self, video: int) -> list[Location]:
        """Empty if each of its files has been deleted."""
        if video not in self._places:
            self._places[video] = self.locator.locations(self.files_of(video))
        return self._places[video]

    def chosen(self, filters: Filters) -> list[int]:
        """The videos of which some file passes the filters, in the order of their paths."""
        rows = self.connection.execute(
            "SELECT video, files.last_path, folders.last_path, files.drive, recorded_at,"
            " modified_ns FROM files JOIN folders ON folders.id = folder"
            " JOIN videos ON videos.id = video"
            " WHERE missing_since IS NULL ORDER BY files.last_path"
        )
        has_patterns = filters.include or filters.exclude
        passing = (
            video
            for video, path, folder, drive, recorded_at, modified_ns in rows
            if filters.passes_date(recorded_at, modified_ns / 1e9)
            and (not has_patterns or filters.passes_path(*_spellings(path, folder, drive)))
        )
        return list(dict.fromkeys(passing))

    def video(self, video: int) -> LibraryVideo | None:
        if not (places := self.places(video)):
            return None
        content, seconds, recorded_at, speech_bytes, headers = self.connection.execute(
            "SELECT content, duration_seconds, recorded_at, speech_bytes, headers"
            " FROM videos JOIN outlines ON video = id WHERE id = ?",
            (video,),
        ).fetchone()
        modified_at = min(file.stamp.modified_ns for file in self.files_of(video)) / 1e9
        records = unpack(headers, VideoInfo), self.outline(video)
        return LibraryVideo(
            content, places, seconds, recorded_at or modified_at, speech_bytes > 0, *records
        )

    def outline(self, video: int) -> Outline:
        return unpack(self._value("SELECT record FROM outlines WHERE video = ?", video), Outline)

    def block(self, video: int, number: int) -> Block:
        query = "SELECT rowid FROM vectors WHERE video = ? AND number = ?"
        return self._block_in_row(self._value(query, video, number))

    def vectors(self, video: int) -> np.ndarray:
        """One for each second."""
        query = "SELECT rowid FROM vectors WHERE video = ? ORDER BY number"
        rows = self.connection.execute(query, (video,)).fetchall()
        return vectors_of([self._block_in_row(row) for (row,) in rows])

    def passages(self, video: int) -> Passages:
        """Only a video with speech has any."""
        return unpack(self._value("SELECT record FROM passages WHERE video = ?", video), Passages)

    def uses_of(self, phrase: str, id_count: int) -> np.ndarray:
        """For each video id, how much it uses some terms in a row: 0 for never, and at most 1.

        That is FTS5's BM25, without its factor for how rare the phrase is in the library.
        """
        query = "SELECT rowid, -rank FROM terms WHERE terms MATCH ?"
        rows = self.connection.execute(query, (_as_string(phrase),)).fetchall()
        videos, scores = np.fromiter(chain.from_iterable(rows), float).reshape(-1, 2).T
        others = self._speaker_count - len(rows)
        rarity = max(np.log((others + 0.5) / (len(rows) + 0.5)), _LEAST_RARITY)
        return np.bincount(videos.astype(int), scores / (rarity * _BM25_CEILING), id_count)

    @cached_property
    def _speaker_count(self) -> int:
        return self._value("SELECT count(*) FROM sketches WHERE kind = ?", SPEECH)

    def still(self, video: int, seconds: float) -> bytes:
        """A WebP file of a frame that looks like the one at that time, and is near it."""
        numbers = self.outline(video).still_of_second
        number = numbers[int(min(max(0, seconds), len(numbers) - 1))]
        return self._value("SELECT webp FROM stills WHERE video = ? AND number = ?", video, number)

    def folders(self) -> list[FolderStatus]:
        rows = self.connection.execute(
            f"SELECT id, {SPOT_COLUMNS} FROM folders WHERE id IN"
            " (SELECT folder FROM files WHERE missing_since IS NULL) ORDER BY last_path"
        )
        return [self._status(folder, Spot.from_columns(*spot)) for folder, *spot in rows.fetchall()]

    def _block_in_row(self, row: int) -> Block:
        """Opening it is twice as quick as selecting it."""
        with self.connection.blobopen("vectors", "block", row, readonly=True) as stored:
            return Block.from_bytes(stored.read())

    def _status(self, folder: int, spot: Spot) -> FolderStatus:
        is_listed = "folder = ? AND missing_since IS NULL"
        files, seconds, *counts = self.connection.execute(
            "SELECT count(*), total(duration_seconds), total(size),"
            " total(picture_bytes + speech_bytes), total(speech_recipe = '')"
            f" FROM files JOIN videos ON videos.id = video WHERE {is_listed}",
            (folder,),
        ).fetchone()
        failures = {
            location.path: file.failure
            for file in known_files(self.connection, f"{is_listed} AND failure != ''", (folder,))
            if (location := self.locator.locate(file))
        }
        video_bytes, library_bytes, awaiting_speech = map(int, counts)
        location = self.locator.locate_folder(spot)
        return FolderStatus(
            location, files, seconds, video_bytes, library_bytes, awaiting_speech, failures
        )

    def _value(self, query: str, *values: object) -> Any:
        row = self.connection.execute(query, values).fetchone()
        return row and row[0]


def _as_string(text: str) -> str:
    """For FTS5, which reads no operator between quotes."""
    return '"' + text.replace('"', '""').replace("\0", " ") + '"'


def _spellings(path: bytes, folder: bytes, drive: bytes) -> list[str]:
    """The whole path, the path from the folder that was indexed, and the drive's name."""
    return list(map(os.fsdecode, (path, path.removeprefix(folder + b"/"), drive)))
