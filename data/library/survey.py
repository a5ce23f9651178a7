"""Comparing a folder with what the library knows of it, without reading any file whole."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from videograph.data.cache.content import fingerprint
from videograph.data.cache.entries import make_key
from videograph.data.library.changes import Changes
from videograph.data.library.contents import Contents
from videograph.data.library.files import UNDER, KnownFile, Spot, Stamp, known_files, under
from videograph.data.sidecars import Sidecars, language_of_sidecar
from videograph.data.volumes import Mount


@dataclass(frozen=True)
class FoundFile:
    name: str  # its path under the folder
    spot: Spot
    stamp: Stamp | None  # None if it is out of reach


def found_files(folder: Path, names: Sequence[str]) -> list[FoundFile]:
    @cache
    def real_folder(parent: str) -> tuple[Path, Mount]:
        real = (folder / parent).resolve()
        return real, Mount.holding(real)

    files = []
    for name in names:
        parent, _, last_part = name.rpartition("/")
        real, mount = real_folder(parent)
        spot, stamp = Spot.of(real / last_part, mount), None
        with suppress(OSError):
            stamp = Stamp.of(spot.last_path)
        files.append(FoundFile(name, spot, stamp))
    return files


@dataclass(frozen=True)
class Move:
    """A file that the library knew at another place."""

    file: FoundFile
    earlier: KnownFile
    has_left: bool  # or else the earlier place is on a drive that is unplugged, and stays


@dataclass
class Survey:
    unanalysed: list[FoundFile] = field(default_factory=list)  # new, changed, or worth another try
    moved: list[Move] = field(default_factory=list)
    remounted: list[tuple[KnownFile, Spot]] = field(default_factory=list)
    missing: list[KnownFile] = field(default_factory=list)
    takes_in_folders: bool = False  # whether any that were indexed by themselves lie under it
    unreadable: dict[str, str] = field(default_factory=dict)  # the cause, by name

    @classmethod
    def of(cls, contents: Contents, top: Spot, files: Sequence[FoundFile], recipe: str) -> "Survey":
        survey, seen, finder = cls(), set(), _MoveFinder(contents)
        for file in files:
            if known := contents.file_at(file.spot.place):
                seen.add(known.id)
                if known.spot != file.spot:
                    survey.remounted.append((known, file.spot))
            if known and known.is_unreadable and file.stamp == known.stamp:
                survey.unreadable[file.name] = known.failure
            elif known and known.video and file.stamp in (known.stamp, None):
                if file.stamp and known.picture_recipe != recipe:
                    survey.unanalysed.append(file)
            elif move := finder.move_to(file, known):
                survey.moved.append(move)
                if move.earlier.picture_recipe != recipe:
                    survey.unanalysed.append(file)
            else:
                survey.unanalysed.append(file)
        survey.takes_in_folders = bool(contents.folders_under(top.place))
        seen |= {move.earlier.id for move in survey.moved}
        within = f"({UNDER} OR folder = :folder) AND missing_since IS NULL"
        values = under(top.place) | {"folder": contents.folder_at(top.place)}
        survey.missing = [
            known
            for known in known_files(contents.connection, within, values)
            if known.id not in seen and contents.locator.locate(known) is None
        ]
        return survey

    @property
    def has_changes(self) -> bool:
        changed_files = self.unanalysed or self.moved or self.remounted or self.missing
        return bool(changed_files or self.takes_in_folders)

    def apply(self, changes: Changes, folder: int) -> None:
        """Records all that needs no analysis."""
        for known, spot in self.remounted:
            changes.put_spot(known, spot)
        changes.mark_missing(self.missing)
        changes.drop_files(move.earlier for move in self.moved if move.has_left)
        for move in self.moved:
            file, earlier = move.file, move.earlier
            assert file.stamp
            changes.put_file(folder, file.spot, file.stamp, earlier.fingerprint, earlier.content)


class _MoveFinder:
    """A file has moved if one of its size, age and fingerprint has gone from a known place.

    If that one is still there, this may be a copy or a near twin, and only all its bytes can tell.
    """

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._origins: dict[tuple[int, str], tuple[list[KnownFile], list[KnownFile]]] = {}

    def move_to(self, file: FoundFile, known_here: KnownFile | None) -> Move | None:
        if file.stamp is None or not self._contents.has_file_of_size(file.stamp.size):
            return None
        try:
            key = file.stamp.size, fingerprint(file.spot.last_path)
        except OSError:
            return None
        if known_here and (known_here.stamp.size, known_here.fingerprint) == key:
            return None  # it may have been edited in place, with its time set back
        if key not in self._origins:
            self._origins[key] = self._possible_origins(*key)
        departed, unplugged = self._origins[key]
        for number, twin in enumerate(departed):
            if twin.stamp.is_as_old_as(file.stamp):
                return Move(file, departed.pop(number), has_left=True)
        twins = (twin for twin in unplugged if twin.stamp.is_as_old_as(file.stamp))
        return next((Move(file, twin, has_left=False) for twin in twins), None)

    def _possible_origins(self, *key: object) -> tuple[list[KnownFile], list[KnownFile]]:
        """The files that have left their place, and those on a drive that is unplugged."""
        condition = "size = ? AND fingerprint = ? AND video NOT NULL"
        locator = self._contents.locator
        twins = known_files(self._contents.connection, condition, key)
        if len({twin.video for twin in twins}) > 1:  # the fingerprint does not tell these apart
            return [], []
        departed = [twin for twin in twins if twin.is_missing or locator.has_left(twin)]
        return departed, list(filter(locator.is_unplugged, twins))


@dataclass
class SpeechSurvey:
    """Copies share one transcript, which is from the subtitles beside any of them."""

    unheard: list[FoundFile] = field(default_factory=list)  # one for each video
    same_subtitles: list[tuple[KnownFile, str]] = field(default_factory=list)  # new signatures

    @classmethod
    def of(cls, contents: Contents, files: Sequence[FoundFile], recipe: str) -> "SpeechSurvey":
        survey, sidecars = cls(), Sidecars()
        copies = defaultdict(list)
        for file in files:
            known = contents.file_at(file.spot.place)
            if known and known.video and known.stamp == file.stamp and not known.is_unreadable:
                copies[known.video].append((file, known, sidecars.signature(file.spot.last_path)))
        for group in copies.values():
            changed = []
            for file, known, signature in group:
                if signature != known.sidecars:
                    if subtitles_key(sidecars, file.spot.last_path) == known.subtitles:
                        survey.same_subtitles.append((known, signature))
                    else:
                        changed.append((file, known, signature))
            if changed or group[0][1].speech_recipe != recipe:
                file, *_ = max(changed or group, key=lambda copy: bool(copy[2]))
                survey.unheard.append(file)
                survey.same_subtitles += [copy[1:] for copy in changed if copy[0] is not file]
        return survey


def subtitles_key(sidecars: Sidecars, video: str) -> str:
    """A hash of what the subtitle files beside a video hold, whatever they are called."""
    files = sidecars.with_hashes(video)
    described = sorted((language_of_sidecar(Path(p), Path(video)), digest) for p, digest in files)
    return make_key(described) if described else ""
