"""Finding the video files in a folder."""

import mimetypes
import os
from collections import deque
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from videograph.data.clutter import is_clutter_folder, proxies_among

# Not .lrv or .lrf: those are the proxies that action cameras and drones write beside each video.
VIDEO_SUFFIXES = (
    *(".3g2", ".3gp", ".3gpp", ".f4v", ".m4v", ".mov", ".mp4", ".mqv", ".qt"),  # the MP4 family
    *(".360", ".insv", ".osv"),  # MP4 from the 360° cameras of GoPro, Insta360 and DJI
    *(".m1v", ".m2p", ".m2v", ".mod", ".mpe", ".mpeg", ".mpg", ".vob", ".vro"),  # MPEG-1 and 2
    *(".m2t", ".m2ts", ".mts", ".tod", ".trp", ".ts"),  # transport streams
    *(".asf", ".avi", ".divx", ".dvr-ms", ".wmv", ".wtv", ".xvid"),  # Windows
    *(".dv", ".flv", ".gif", ".ivf", ".mk3d", ".mkv", ".mxf", ".nut", ".ogm", ".ogv", ".rm"),
    *(".rmvb", ".webm", ".y4m"),
    *(".264", ".265", ".h264", ".h265", ".hevc"),  # bare streams, as security cameras write
)
RESULT_SUFFIX = ".summary"
CLIP_SUFFIX = ".moment.mp4"


def video_names(
    folder: Path, include: Sequence[str] = (), exclude: Sequence[str] = ()
) -> list[str]:
    """The paths of all videos under a folder, relative to it and sorted.

    Hidden files, our own results, and the previews, bins and proxies of `clutter.py` are left out.
    Links are followed, to each folder only once. A folder that cannot be listed, and a link to
    something absent, are given as if they were videos, so that they are not overlooked.
    """
    names, unreachable = [], []
    above = folder.absolute().as_posix()
    seen = set()
    waiting = deque([""])
    while waiting:
        parent = waiting.popleft()
        try:
            stat = (folder / parent).stat()
            if (stat.st_dev, stat.st_ino) in seen:
                continue
            seen.add((stat.st_dev, stat.st_ino))
            entries = sorted(os.scandir(folder / parent), key=lambda entry: entry.name)
        except OSError:
            if not parent:
                raise
            unreachable.append(parent.rstrip("/"))
            continue
        for entry in entries:
            name = parent + entry.name
            if entry.name.startswith(".") or name.endswith((RESULT_SUFFIX, CLIP_SUFFIX)):
                continue
            if _matches(name, exclude):
                continue
            if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():  # noqa: PTH112
                if is_clutter_folder(f"{above}/{name}"):
                    continue
                # Links wait, so that a folder is known by its own name where it has one.
                (waiting.append if entry.is_symlink() else waiting.appendleft)(name + "/")
            elif entry.is_symlink() and not os.path.exists(entry):  # noqa: PTH110
                if not is_clutter_folder(f"{above}/{name}") and _may_hold_video(name):
                    unreachable.append(name)
            elif name.lower().endswith(VIDEO_SUFFIXES) and is_chosen(name, include, ()):
                names.append(name)
    return sorted({*names, *unreachable} - proxies_among(names))


def is_chosen(name: str, include: Sequence[str], exclude: Sequence[str]) -> bool:
    """Whether a video's path passes the user's patterns."""
    return not _matches(name, exclude) and (not include or _matches(name, include))


def find_videos(folder: Path) -> list[Path]:
    return [folder / name for name in video_names(folder)]


def videos_by_stem(folder: Path) -> dict[str, Path]:
    """Where a video comes in several containers, an MP4 is preferred, and a GIF comes last."""
    ranks = {".mp4": 1, ".gif": -1}
    paths = [path for path in find_videos(folder) if path.suffix.lower() in VIDEO_SUFFIXES]
    paths.sort(key=lambda path: ranks.get(path.suffix.lower(), 0))
    return {path.stem: path for path in paths}


def _may_hold_video(name: str) -> bool:
    """For a dead link: whether its name could be a video's or a folder's, unlike `notes.txt`."""
    return name.lower().endswith(VIDEO_SUFFIXES) or mimetypes.guess_type(name)[0] is None


def _matches(name: str, patterns: Sequence[str]) -> bool:
    """A pattern may name the whole path, or any file or folder on it, in either case."""
    if not patterns:
        return False
    parts = name.lower().split("/")
    candidates = [*parts, *("/".join(parts[:end]) for end in range(2, len(parts) + 1))]
    return any(
        fnmatchcase(candidate, pattern.lower().rstrip("/"))
        for candidate in candidates
        for pattern in patterns
    )
