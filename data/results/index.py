"""index.json: every video with results in one `--out`. A run changes only what it looked at."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from videograph.data.errors import InputError
from videograph.data.results.archive import DONE, WAITING, VideoState, signature_of
from videograph.data.results.naming import ResultNames
from videograph.data.results.receipt import read_receipt
from videograph.data.volumes import Place

FORMAT = 1
MARK = '^{"format": [0-9]+, "folder"'

Row = dict[str, Any]  # one video; it has a `folder` only if that is not the index's own


def index_path(out: Path, query_tag: str = "") -> Path:
    return out / f"index{query_tag}.json"


@dataclass(frozen=True)
class Index:
    folder: str = ""
    videos: list[Row] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path) -> "Index":
        try:
            document = json.loads(path.read_bytes())
            if document["format"] > FORMAT:
                raise InputError(f"{str(path)!r} is from a later release; upgrade VideoGraph")
            return cls(document["folder"], document["videos"])
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            return cls()

    def as_text(self) -> str:
        return json.dumps({"format": FORMAT, "folder": self.folder, "videos": self.videos}) + "\n"

    def name_of(self, video: Path) -> str | None:
        """The video's path under the folder in which a run found it, if one did."""
        for row in self.videos:
            if os.path.basename(row["path"]) == video.name:  # noqa: PTH119 (10,000 times)
                with suppress(OSError):
                    if video.samefile(Path(row.get("folder", self.folder), row["path"])):
                        return str(row["path"])
        return None

    def updated(
        self,
        out: Path,
        folder: Path,
        states: Sequence[VideoState],
        is_chosen: Callable[[str], bool],
    ) -> tuple["Index", list[Path]]:
        """Takes what a run found in a folder, and which names its filters let through.

        Gives the new index, and the places whose drive is absent.
        """

        @cache
        def is_this_folder(other: str) -> bool:
            return os.path.isdir(other) and folder.samefile(other)  # noqa: PTH112

        here = self.folder if is_this_folder(self.folder) else str(folder)
        found = {state.name: _row(state) for state in states}
        results_found = {state.results for state in states if state.results}
        kept: list[tuple[str, Row]] = []
        absent: set[Path] = set()
        for row in self.videos:
            place, name = row.get("folder", self.folder), row["path"]
            if row.get("results") in results_found:
                continue
            if not is_this_folder(place):
                stays = row["status"] == DONE or os.path.isdir(place)  # noqa: PTH112
            elif name in found:  # it stays if it was not reached, or is another card's namesake
                status = found[name]["status"]
                stays = row["status"] == DONE and status in (DONE, WAITING)
                if stays and status == WAITING:
                    del found[name]
            else:
                stays = not is_chosen(name) or _is_elsewhere(out, folder, row, absent)
            if stays:
                kept.append((here if is_this_folder(place) else place, row))

        rows = [*((here, row) for row in found.values()), *kept]
        top = self.folder if any(place == self.folder for place, _ in kept) else here
        rows.sort(
            key=lambda pair: (pair[0] != top, pair[0], pair[1]["path"], pair[1].get("results", ""))
        )
        return Index(top, [_placed(row, place, top) for place, row in rows]), sorted(absent)


def name_in_out(out: Path, video: Path) -> str:
    """A video that a folder run has put in `out` keeps its place, even before the index says so."""
    path = index_path(out)
    listed = _read_once(path, signature_of(str(path))).name_of(video)
    return listed or ResultNames(out).name_in_use(video)


@lru_cache(maxsize=1)
def _read_once(path: Path, signature: str) -> Index:
    """The page asks with each edit."""
    return Index.read(path)


def _row(state: VideoState) -> Row:
    results = {"results": state.results} if state.results else {}
    return {"path": state.name, "status": state.status} | results | state.details


def _placed(row: Row, place: str, top: str) -> Row:
    if place != top:
        return row | {"folder": place}
    return {key: row[key] for key in row if key != "folder"} if "folder" in row else row


def _is_elsewhere(out: Path, folder: Path, row: Row, absent: set[Path]) -> bool:
    """Whether a video that was not found is out of reach, as opposed to deleted.

    The place of a drive that should be there and is not is added to `absent`.
    """
    video = folder / row["path"]
    nearest = next(path for path in video.parents if os.path.lexists(path))
    try:
        # What an unplugged drive leaves behind is a dead link, or an empty mount point.
        is_absent = not any(nearest.iterdir()) and (nearest == folder or nearest.is_symlink())
    except NotADirectoryError:
        return False
    except OSError:
        is_absent = True
    source = "results" in row and read_receipt(out / row["results"]).source
    if not is_absent and source and not video.exists() and _is_on_its_own_path(source.path, video):
        now = Place.of(nearest)
        if now.volume != source.place.volume:
            if now.mount == source.place.mount:  # another card is in the same slot
                return True
            nearest, is_absent = Path(source.place.mount), True
    if is_absent:
        absent.add(nearest)
    return is_absent


def _is_on_its_own_path(recorded: str, video: Path) -> bool:
    """A result that a copy shared has the other copy's place, which says nothing of this one."""
    return os.path.realpath(recorded) == os.path.realpath(video)
