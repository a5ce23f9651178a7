"""Telling what kind of data a path holds, and reading it."""

from pathlib import Path

from videograph.data.datasets import published
from videograph.data.datasets.moments import read_clip_captions
from videograph.data.datasets.records import Item
from videograph.data.datasets.spans import read_spans
from videograph.data.errors import InputError
from videograph.data.videos import find_videos


def read_dataset(path: Path, query_focused: bool = False) -> tuple[Item, ...]:
    if not path.exists():
        raise InputError(f"{str(path)!r} does not exist; check the path given to --data")
    try:
        items = _read(path, query_focused)
    except (KeyError, ValueError, IndexError, OSError) as error:
        raise InputError(
            f"cannot read the data in {str(path)!r} ({error}); docs/training.md lists the layouts"
        ) from error
    if not items:
        raise InputError(f"{str(path)!r} holds no videos; docs/training.md lists what --data takes")
    return tuple(items)


def _read(path: Path, query_focused: bool) -> list[Item]:
    if path.is_file():
        is_hdf5 = path.suffix.lower() in {".h5", ".hdf5"}
        return published.read_hdf5(path) if is_hdf5 else read_spans(path)
    for pattern in ("ydata-tvsum50.mat", "matlab/ydata-tvsum50.mat"):
        if (path / pattern).exists():
            return published.read_tvsum(path / pattern, path)
    if any(path.glob("GT/*.mat")):
        return published.read_summe(path)
    if (path / "Dense_per_shot_tags").exists():
        return published.read_qfvs(path, query_focused)
    if (path / "captions.json").exists():
        clips = read_clip_captions(path).items()
        return [
            Item("clips", video.stem, video.stem, video, captions=tuple(captions))
            for video, captions in clips
        ]
    if summaries := next(path.glob("*UserSummary"), None):
        return published.read_keyframes(summaries, path)
    names = {video: str(video.relative_to(path)) for video in find_videos(path)}
    return [Item(path.name, name, name, video) for video, name in names.items()]
