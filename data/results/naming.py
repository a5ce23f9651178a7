"""Where a video's results go, so that they never replace another video's, or another query's.

The usual folder is NAME.summary, or NAME.QUERY-CODE.summary for a query. When that holds another
source's results, the name gains a code of its own: NAME-CODE.summary.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from videograph.data.cache.content import fingerprint
from videograph.data.cache.entries import make_key
from videograph.data.results.cuts import EarlierSummary, read_cut
from videograph.data.results.receipt import Receipt, read_receipt
from videograph.data.results.sources import Source
from videograph.data.videos import RESULT_SUFFIX
from videograph.data.volumes import Place

_CODED_NAME = re.compile(rf"(.*)-[0-9a-f]{{8}}{re.escape(RESULT_SUFFIX)}", re.DOTALL)
_LONGEST_STEM_BYTES = 238  # with a code and the suffix, the 255 that a file name may have
_QUERY_CHARACTERS_SHOWN = 40


def query_tag(query: str) -> str:
    if not query:
        return ""
    words = "-".join(re.findall(r"[a-z0-9]+", query.lower()))[:_QUERY_CHARACTERS_SHOWN].strip("-")
    return f".{words or 'query'}-{make_key(query)[:6]}"


@dataclass(frozen=True)
class ResultNames:
    """Takes a video's name under `out`, and gives folder names under `out`."""

    out: Path
    tag: str = ""
    _listings: dict[str, dict[str, list[str]]] = field(default_factory=dict, compare=False)

    def usual(self, name: str) -> str:
        return self._stem(name) + RESULT_SUFFIX

    def candidates(self, name: str) -> Iterator[str]:
        """The usual folder, then any with a code. Each directory is listed only once."""
        yield self.usual(name)
        parent, slash, stem = self._stem(name).rpartition("/")
        if parent not in self._listings:
            self._listings[parent] = _coded_folders(self.out / parent)
        yield from (parent + slash + folder for folder in sorted(self._listings[parent][stem]))

    def choose(self, name: str, source: Source, has_duration: Callable[[float], bool]) -> str:
        """The folder with this source's results, or else a free one."""
        receipts = {folder: read_receipt(self.out / folder) for folder in self.candidates(name)}
        known = {folder: receipt.source for folder, receipt in receipts.items() if receipt.source}
        by_content = [f for f, earlier in known.items() if earlier.content == source.content]
        by_place = [f for f, earlier in known.items() if earlier.place.is_same(source.place)]
        if matches := [f for f in by_content if f in by_place] or by_content or by_place:
            return matches[0]
        usual = self.usual(name)
        if usual not in known and self._may_take(usual, receipts[usual], source, has_duration):
            return usual
        return self.coded(name, make_key(source.place.volume, source.place.path))

    def coded(self, name: str, key: str) -> str:
        return f"{self._stem(name)}-{key[:8]}{RESULT_SUFFIX}"

    def move_earlier_query_summary(self, name: str) -> None:
        """With receipts of format 1, a query's summary was in the plain summary's folder."""
        plain = self.out / ResultNames(self.out).usual(name)
        earlier = read_receipt(plain).is_format_1 and EarlierSummary.read(plain)
        if earlier and earlier.query:
            target = self.out / ResultNames(self.out, query_tag(earlier.query)).usual(name)
            if not target.exists():
                plain.rename(target)

    def name_in_use(self, video: Path) -> str:
        """The longest end of the video's path that has its results, or else its file name."""
        place = Place.of(video)
        for name in _ends_of(video)[:-1]:
            sources = (read_receipt(self.out / folder).source for folder in self.candidates(name))
            if any(source and source.place.is_same(place) for source in sources):
                return name
        return video.name

    def corrected_alone(self, name: str, source: Source) -> Path | None:
        """The results of a subfolder's video, if it was corrected before any folder run saw it."""
        file_name = name.rpartition("/")[2]
        for folder in self.candidates(file_name) if file_name != name else ():
            receipt = read_receipt(self.out / folder)
            earlier = receipt.source
            if (
                earlier
                and not receipt.is_indexed
                and earlier.content == source.content
                and (earlier.place.is_same(source.place) or earlier.has_moved())
                and read_cut(self.out / folder).cut.corrections_of(source.content)
            ):
                return self.out / folder
        return None

    def _may_take(
        self, folder: str, receipt: Receipt, source: Source, has_duration: Callable[[float], bool]
    ) -> bool:
        """A receipt of format 1 names no source, so the clues decide. In doubt it is another's."""
        if not receipt.is_format_1 or receipt.format_1_signature in source.signatures:
            return True
        if (earlier := EarlierSummary.read(self.out / folder)) is None:
            return False
        if Path(earlier.video).is_file():
            return fingerprint(earlier.video) == source.fingerprint
        return has_duration(earlier.duration_seconds)

    def _stem(self, name: str) -> str:
        parent, slash, file = name.rpartition("/")
        while len(os.fsencode(file + self.tag)) > _LONGEST_STEM_BYTES:
            file = file[:-1]
        return parent + slash + file + self.tag


def _ends_of(video: Path) -> list[str]:
    """For /a/b/c.mp4: a/b/c.mp4, b/c.mp4 and c.mp4."""
    parts = Path(os.path.normpath(video.absolute())).parts
    return ["/".join(parts[first:]) for first in range(1, len(parts))]


def _coded_folders(directory: Path) -> dict[str, list[str]]:
    """By their names without the code."""
    coded = defaultdict(list)
    with suppress(FileNotFoundError, NotADirectoryError):
        for found in map(_CODED_NAME.fullmatch, os.listdir(directory)):  # noqa: PTH208 (faster)
            if found:
                coded[found[1]].append(found[0])
    return coded
