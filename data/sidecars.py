"""Finding the subtitle files that lie beside a video: talk.vtt, talk.en.srt, talk.mp4.srt."""

import os
import re
import time
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from videograph.data.cache.content import SETTLED_SECONDS, hash_file, stat_signature
from videograph.data.cache.entries import make_key
from videograph.data.languages import language_code
from videograph.data.videos import VIDEO_SUFFIXES

_SUFFIXES = (".vtt", ".srt", ".ass", ".ssa", ".ttml", ".dfxp", ".sbv")
# What a name may hold beside a language. With any other word, such as "forced" or "chapters", the
# file is not all that is said.
_FLAGS = {"auto", "captions", "cc", "default", "orig", "sdh", "subs", "subtitles", "transcript"}
_OTHER_LANGUAGE = re.compile(r"[a-z]{2}([-_]\w+)?|und")  # a code that Whisper does not know

Listing = dict[str, list[str]]  # names of subtitle files, by the name or stem of their video


class Sidecars:
    """A view that looks at each folder once, however many of its videos are asked about."""

    def __init__(self) -> None:
        self._listings: dict[str, Listing] = {}

    def paths(self, video: str) -> list[str]:
        folder, _, name = video.rpartition(os.sep)
        if folder not in self._listings:
            self._listings[folder] = _listing(folder + os.sep)
        if not (listing := self._listings[folder]):
            return []
        names = {*listing.get(name, ()), *listing.get(name.rpartition(".")[0], ())}
        return [f"{folder}{os.sep}{found}" for found in sorted(names)]

    def with_hashes(self, video: str) -> list[tuple[str, str]]:
        found = []
        for path in filter(os.path.isfile, self.paths(video)):
            with suppress(PermissionError):  # another user's private file is not ours to use
                found.append((path, hash_file(Path(path))))
        return found

    def signature(self, video: str) -> str:
        """Changes when one is added, edited, renamed or removed. It is "" if there are none."""
        stats = []
        for path in self.paths(video):
            with suppress(OSError):
                stats.append((path.rpartition(os.sep)[2], stat_signature(os.stat(path))))  # noqa: PTH116
        return make_key(stats) if stats else ""


def language_of_sidecar(path: Path, video: Path) -> str:
    """The language that its name gives, or ""."""
    tags = path.stem.removeprefix(video.stem).split(".")[1:]
    return next(filter(None, map(language_code, tags)), "")


def _listing(folder: str) -> Listing:
    """It is remembered until the folder changes, since a run takes a new view for each video."""
    try:
        status = os.stat(folder)  # noqa: PTH116
        is_settled = time.time() - status.st_ctime > SETTLED_SECONDS
        return (_list if is_settled else _list.__wrapped__)(folder, stat_signature(status))
    except OSError:
        return {}


@lru_cache(maxsize=64)
def _list(folder: str, signature: str) -> Listing:
    names = os.listdir(folder)  # noqa: PTH208
    subtitles = [name for name in names if name.lower().endswith(_SUFFIXES)]
    if not subtitles:
        return {}
    videos = [name for name in names if name.lower().endswith(VIDEO_SUFFIXES)]
    video_stems = {name.rpartition(".")[0] for name in videos}
    listing = defaultdict(list)
    for name in subtitles:
        stem = name.rpartition(".")[0]
        listing[stem].append(name)
        # Beside talk.de.mp4, the file talk.de.srt is that video's, and not talk.mp4's.
        while stem not in video_stems and "." in stem:
            stem, _, tag = stem.rpartition(".")
            if not (language_code(tag) or tag.lower() in _FLAGS or _OTHER_LANGUAGE.fullmatch(tag)):
                break
            listing[stem].append(name)
    return dict(listing)
