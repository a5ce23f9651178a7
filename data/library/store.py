"""The library, as its users see it. One object serves any number of threads for any time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from videograph.data.errors import InputError
from videograph.data.files import check_writable
from videograph.data.filters import Filters
from videograph.data.library import database, runs
from videograph.data.library.changes import Changes
from videograph.data.library.contents import Contents, FolderStatus, LibraryVideo
from videograph.data.library.database import LibraryError
from videograph.data.library.naming import rows_named
from videograph.data.library.sketches import SketchIndex
from videograph.data.records.passages import Passages
from videograph.data.records.search import PICTURE, SPEECH
from videograph.data.volumes import Mount

EVERYTHING = Filters()
_VIDEOS_DELETED_AT_ONCE = 20  # so that the log stays small, and other writers get their turn
_FILTERS_REMEMBERED = 16


class Library:
    """Making one is free. Each call sees what has been indexed until then."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.sketches = {kind: SketchIndex(kind, kind == PICTURE) for kind in (PICTURE, SPEECH)}
        self._chosen: dict[object, list[int]] = {}

    @contextmanager
    def reading(self) -> Iterator[Contents]:
        with database.reading(self.folder) as connection:
            yield Contents(connection)

    @contextmanager
    def changing(self) -> Iterator[Changes]:
        """Makes the library, if there is none."""
        with database.writing(self.folder) as connection:
            yield Changes(connection)

    def check_writable(self) -> None:
        check_writable(self.folder, "--library")
        if Mount.holding(self.folder.resolve()).is_share:
            raise LibraryError(
                f"{str(self.folder)!r} is on a network share, where a library could be damaged; "
                "give --library a folder on a local disk"
            )

    def exists(self) -> bool:
        return (self.folder / database.FILE_NAME).exists()

    def size_bytes(self) -> int:
        return (self.folder / database.FILE_NAME).stat().st_size if self.exists() else 0

    def video(self, content: str) -> LibraryVideo | None:
        """None if it is unknown, or each of its files has been deleted."""
        with self.reading() as contents:
            video = contents.id_of(content)
            return contents.video(video) if video else None

    def video_at(self, path: Path) -> LibraryVideo | None:
        """The video that is at this path, or was until its drive was unplugged."""
        with self.reading() as contents:
            file = contents.file_named(path)
            return contents.video(file.video) if file and file.video else None

    def videos(
        self, offset: int, limit: int, filters: Filters = EVERYTHING
    ) -> tuple[list[LibraryVideo], int]:
        """A page of them, in the order of their paths, and how many there are in all.

        Those that were deleted since the last `index` still count, and leave their page shorter.
        """
        with self.reading() as contents:
            chosen = self.chosen(contents, filters)
            page = map(contents.video, chosen[offset : offset + limit])
            return list(filter(None, page)), len(chosen)

    def chosen(self, contents: Contents, filters: Filters) -> list[int]:
        key = contents.edition(), filters
        if (chosen := self._chosen.get(key)) is None:
            if len(self._chosen) >= _FILTERS_REMEMBERED:
                self._chosen.clear()
            chosen = self._chosen[key] = contents.chosen(filters)
        return chosen

    def still(self, content: str, seconds: float) -> bytes | None:
        """A WebP file, in the video's shape, that shows what is seen at that time."""
        with self.reading() as contents:
            video = contents.id_of(content)
            return contents.still(video, seconds) if video else None

    def passages(self, content: str) -> Passages | None:
        """What is said in a video, if anything is."""
        with self.reading() as contents:
            video = contents.id_of(content)
            return contents.passages(video) if video and contents.has_speech(video) else None

    def folders(self) -> list[FolderStatus]:
        with self.reading() as contents:
            return contents.folders()

    def runs(self) -> list[runs.RunProgress]:
        """Of each `index` that is running now, in any process."""
        return runs.running(self.folder)

    def forget(self, path: Path) -> int:
        """Removes a folder or a file, with the words and stills that no copy elsewhere needs.

        Gives the number of files.
        """
        with self.reading() as contents:
            files, folders = rows_named(contents, path)
        count = 0
        if self.exists():  # with nothing named too, which finishes a `forget` that was killed
            with self.changing() as changes:
                count = changes.forget(files, folders)
            self.drop_unplaced_videos()
            with self.changing() as changes:
                changes.drop_deleted_terms()
            database.shrink(self.folder)
        if not (files or folders):
            raise InputError(
                f"the library has nothing at {str(path)!r}; 'videograph library' lists its places"
            )
        return count

    def drop_unplaced_videos(self) -> None:
        while True:
            with self.changing() as changes:
                if changes.drop_unplaced(_VIDEOS_DELETED_AT_ONCE) < _VIDEOS_DELETED_AT_ONCE:
                    return
