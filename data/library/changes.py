"""Changing the library, within one transaction."""

import time
from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from videograph.data.library.contents import Contents
from videograph.data.library.files import (
    SPOT_COLUMNS,
    KnownFile,
    Spot,
    Stamp,
    known_files,
)
from videograph.data.library.packing import pack
from videograph.data.library.sketches import Sketch
from videograph.data.library.vectors import Block
from videograph.data.records.library import Outline
from videograph.data.records.passages import Passages
from videograph.data.records.search import PICTURE, SPEECH
from videograph.data.records.video import VideoInfo

MISSING_DAYS_KEPT = 30  # a file that turns up elsewhere within these is not analysed again


@dataclass(frozen=True)
class StoredPictures:
    """All that the library holds of a video's picture."""

    encoder: str
    info: VideoInfo
    outline: Outline
    blocks: list[Block]
    sketch: Sketch
    stills: list[bytes]


@dataclass(frozen=True)
class StoredSpeech:
    encoder: str
    passages: Passages
    sketch: Sketch | None  # None without speech


class Changes(Contents):
    def put_folder(self, spot: Spot) -> int:
        """Gives its id. It takes in the folders under it, or else is part of the one above it."""
        for parent in Path(spot.place.path).parents:
            if folder := self.folder_at(replace(spot.place, path=str(parent))):
                return folder
        self.connection.execute(
            f"INSERT INTO folders ({SPOT_COLUMNS}) VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT (volume, path) DO UPDATE"
            " SET (mount, last_path, drive) = (excluded.mount, excluded.last_path, excluded.drive)",
            spot.columns(),
        )
        folder = self.folder_at(spot.place)
        assert folder
        for inner in self.folders_under(spot.place):
            self.connection.execute("UPDATE files SET folder = ? WHERE folder = ?", (folder, inner))
            self.connection.execute("DELETE FROM folders WHERE id = ?", (inner,))
        return folder

    def put_file(
        self, folder: int, spot: Spot, stamp: Stamp, fingerprint: str, content: str | None
    ) -> int:
        """Gives its id. A file of other content that was at its place is now missing."""
        video, sidecars = self.id_of(content) if content else None, ""
        if earlier := self.file_at(spot.place):
            if earlier.video in (video, None):
                self.drop_files([earlier])
                sidecars = earlier.sidecars
            else:
                self.mark_missing([earlier])
        row = folder, video, *spot.columns(), *astuple(stamp), fingerprint, sidecars
        added = self.connection.execute(
            f"INSERT INTO files (folder, video, {SPOT_COLUMNS}, size, modified_ns, changed_ns,"
            f" fingerprint, sidecars) VALUES ({', '.join('?' * len(row))})",
            row,
        )
        assert added.lastrowid
        return added.lastrowid

    def put_failure(self, file: int, cause: str, is_unreadable: bool = False) -> None:
        text = cause.encode(errors="backslashreplace").decode()
        query = "UPDATE files SET failure = ?, is_unreadable = ? WHERE id = ?"
        self.connection.execute(query, (text, is_unreadable, file))

    def put_sidecars(self, file: int, signature: str) -> None:
        self.connection.execute("UPDATE files SET sidecars = ? WHERE id = ?", (signature, file))

    def put_spot(self, file: KnownFile, spot: Spot) -> None:
        """After a remount."""
        query = f"UPDATE files SET ({SPOT_COLUMNS}) = (?, ?, ?, ?, ?) WHERE id = ?"
        self.connection.execute(query, (*spot.columns(), file.id))

    def mark_missing(self, files: Iterable[KnownFile]) -> None:
        query = "UPDATE files SET missing_since = ? WHERE id = ?"
        self.connection.executemany(query, ((time.time(), file.id) for file in files))

    def drop_files(self, files: Iterable[KnownFile]) -> None:
        self.connection.executemany("DELETE FROM files WHERE id = ?", ((f.id,) for f in files))

    def put_pictures(self, content: str, recipe: str, pictures: StoredPictures) -> None:
        self._use_encoder(PICTURE, pictures.encoder)
        records = pack(pictures.info), pack(pictures.outline)
        blocks = [block.to_bytes() for block in pictures.blocks]
        size = sum(map(len, [*records, *blocks, *pictures.stills, *pictures.sketch.columns()]))
        columns = "duration_seconds, recorded_at, picture_recipe, picture_bytes"
        values = pictures.outline.duration_seconds, pictures.info.recorded_at, recipe, size
        self.connection.execute(
            f"INSERT INTO videos (content, {columns}) VALUES (?, ?, ?, ?, ?)"
            f" ON CONFLICT (content) DO UPDATE SET ({columns}) = (?, ?, ?, ?)",
            (content, *values, *values),
        )
        video = self.id_of(content)
        assert video
        self.connection.execute("REPLACE INTO outlines VALUES (?, ?, ?)", (video, *records))
        for table, items in (("vectors", blocks), ("stills", pictures.stills)):
            self.connection.execute(f"DELETE FROM {table} WHERE video = ?", (video,))
            rows = ((video, number, item) for number, item in enumerate(items))
            self.connection.executemany(f"INSERT INTO {table} VALUES (?, ?, ?)", rows)
        self._put_sketch(video, PICTURE, pictures.sketch)

    def put_speech(self, video: int, recipe: str, subtitles: str, speech: StoredSpeech) -> None:
        self.connection.execute("DELETE FROM passages WHERE video = ?", (video,))
        self._put_sketch(video, SPEECH, speech.sketch)
        size = 0
        if speech.sketch:
            self._use_encoder(SPEECH, speech.encoder)
            record, terms = pack(speech.passages), speech.passages.terms
            self.connection.execute("INSERT INTO passages VALUES (?, ?)", (video, record))
            self.connection.execute("INSERT INTO terms (rowid, text) VALUES (?, ?)", (video, terms))
            size = sum(map(len, [record, terms, *speech.sketch.columns()]))
        self.connection.execute(
            "UPDATE videos SET speech_recipe = ?, subtitles = ?, speech_bytes = ? WHERE id = ?",
            (recipe, subtitles, size, video),
        )

    def forget(self, files: Iterable[int], folders: Iterable[int]) -> int:
        """Gives the number of files that were listed. Their videos wait for `drop_unplaced`."""
        listed = "SELECT count(*) FROM files WHERE missing_since IS NULL"
        before = self._value(listed)
        self.connection.executemany("DELETE FROM files WHERE id = ?", zip(files))
        self.connection.executemany("DELETE FROM folders WHERE id = ?", zip(folders))
        return before - self._value(listed)

    def mark_departed(self, videos: Iterable[int]) -> None:
        """For videos that have turned up at a new place: any old one that they have left."""
        files = (file for video in videos for file in self.files_of(video))
        self.mark_missing([file for file in files if self.locator.has_left(file)])
        failed = known_files(self.connection, "video IS NULL", ())
        self.drop_files(filter(self.locator.has_left, failed))

    def drop_long_missing(self) -> None:
        """Also the folders that have no file left."""
        oldest = time.time() - MISSING_DAYS_KEPT * 86_400
        self.connection.execute("DELETE FROM files WHERE missing_since < ?", (oldest,))
        self.connection.execute("DELETE FROM folders WHERE id NOT IN (SELECT folder FROM files)")

    def drop_unplaced(self, most: int) -> int:
        """Deletes videos that have no file, and says how many."""
        return self.connection.execute(
            "DELETE FROM videos WHERE id IN (SELECT id FROM videos"
            " WHERE NOT EXISTS (SELECT 1 FROM files WHERE video = videos.id) LIMIT ?)",
            (most,),
        ).rowcount

    def drop_deleted_terms(self) -> None:
        """Until it is rewritten, the full-text index keeps the words of deleted rows."""
        self.connection.execute("INSERT INTO terms (terms) VALUES ('rebuild')")

    def _put_sketch(self, video: int, kind: str, sketch: Sketch | None) -> None:
        self.connection.execute("DELETE FROM sketches WHERE video = ? AND kind = ?", (video, kind))
        if sketch:
            row = video, kind, *sketch.columns()
            marks = ", ".join("?" * len(row))
            self.connection.execute(f"INSERT INTO sketches VALUES (NULL, {marks})", row)

    def _use_encoder(self, kind: str, encoder: str) -> None:
        self.check_encoder(kind, encoder)
        self.connection.execute("REPLACE INTO encoders VALUES (?, ?)", (kind, encoder))
