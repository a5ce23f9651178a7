"""Finding the video files in a folder."""

import os
from pathlib import Path

VIDEO_SUFFIXES = {
    *(".3gp", ".asf", ".avi", ".dv", ".flv", ".m2ts", ".m2v", ".m4v", ".mkv", ".mov", ".mp4"),
    *(".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".rm", ".ts", ".vob", ".webm", ".wmv"),
}
RESULT_SUFFIX = ".summary"
CLIP_SUFFIX = ".moment.mp4"


def find_videos(folder: Path) -> list[Path]:
    """All videos below a folder, sorted. Hidden files and our own results are left out."""
    videos = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [f for f in folders if not f.startswith(".") and not f.endswith(RESULT_SUFFIX)]
        paths = (
            Path(parent, name)
            for name in names
            if not name.startswith(".") and not name.endswith(CLIP_SUFFIX)
        )
        videos += [path for path in paths if path.suffix.lower() in VIDEO_SUFFIXES]
    return sorted(videos)


def videos_by_stem(folder: Path) -> dict[str, Path]:
    """Where a video comes in several containers, the MP4 is the one used."""
    paths = sorted(find_videos(folder), key=lambda path: path.suffix.lower() == ".mp4")
    return {path.stem: path for path in paths}
