"""Finding the video files in a folder."""

import os
from collections import deque
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

VIDEO_SUFFIXES = (
    *(".3g2", ".3gp", ".asf", ".avi", ".divx", ".dv", ".f4v", ".flv", ".m2t", ".m2ts", ".m2v"),
    *(".m4v", ".mkv", ".mod", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".qt"),
    *(".rm", ".rmvb", ".ts", ".vob", ".webm", ".wmv", ".wtv"),
)
RESULT_SUFFIX = ".summary"
CLIP_SUFFIX = ".moment.mp4"


def video_names(
    folder: Path, include: Sequence[str] = (), exclude: Sequence[str] = ()
) -> list[str]:
    """The paths of all videos under a folder, relative to it and sorted.

    Hidden files and our own results are left out. Links are followed, to each folder only once.
    A folder that cannot be listed is given as if it were a video, so that it is not overlooked.
    """
    names = []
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
            names.append(parent.rstrip("/"))
            continue
        for entry in entries:
            name = parent + entry.name
            if entry.name.startswith(".") or name.endswith((RESULT_SUFFIX, CLIP_SUFFIX)):
                continue
            if _matches(name, exclude):
                continue
            if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():  # noqa: PTH112
                # Links wait, so that a folder is known by its own name where it has one.
                (waiting.append if entry.is_symlink() else waiting.appendleft)(name + "/")
            elif name.lower().endswith(VIDEO_SUFFIXES) and (not include or _matches(name, include)):
                names.append(name)
    return sorted(names)


def find_videos(folder: Path) -> list[Path]:
    return [folder / name for name in video_names(folder)]


def videos_by_stem(folder: Path) -> dict[str, Path]:
    """Where a video comes in several containers, the MP4 is the one used."""
    paths = sorted(find_videos(folder), key=lambda path: path.suffix.lower() == ".mp4")
    return {path.stem: path for path in paths}


def _matches(name: str, patterns: Sequence[str]) -> bool:
    """A pattern may name the whole path, or any file or folder on it, in either case."""
    if not patterns:
        return False
    parts = name.lower().split("/")
    candidates = [*parts, *("/".join(parts[:end]) for end in range(2, len(parts) + 1))]
    return any(fnmatchcase(own, p.lower().rstrip("/")) for own in candidates for p in patterns)
