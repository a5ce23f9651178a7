"""The frames stage: one pass that samples pictures at 2 fps and times every frame and cut."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from data.cache import EntryWriter
from data.errors import UnreadableError
from data.pictures import PICTURES, append_pictures
from data.records import SAMPLES_PER_SECOND, Timeline, VideoInfo
from pipeline.analysis.changes import ChangeTracker, flatness
from pipeline.analysis.cuts import THUMBNAIL_SHAPE, find_cuts, frame_differences
from pipeline.media import process
from pipeline.media.filters import tone_mapped
from pipeline.media.probe import check_duration
from pipeline.progress import Progress, no_progress

VERSION = 1
_FRAME_LOG = "frames.txt"


def sample_frames(
    video: Path,
    info: VideoInfo,
    size: tuple[int, int],
    writer: EntryWriter,
    progress: Progress = no_progress,
    check_source: Callable[[], None] = lambda: None,
) -> None:
    """Writes a `Timeline` and the samples, scaled to a width and height.

    `check_source` is called after reading and before anything is kept.
    """
    tracker = ChangeTracker()
    changed: list[bool] = []
    flat: list[float] = []
    reading_end, writing_end = os.pipe()
    command = process.ffmpeg_command(_outputs(video, info, size, writing_end))
    with os.fdopen(reading_end, "rb") as thumbnails, ThreadPoolExecutor(1) as pool:
        comparison = pool.submit(frame_differences, _blocks(thumbnails.read, THUMBNAIL_SHAPE, 256))
        with (
            os.fdopen(writing_end, "wb"),
            writer.entry.beside(PICTURES).writing() as album,
            process.running(
                command, f"decode {str(video)!r}", writer.scratch, [writing_end]
            ) as run,
        ):
            for block in _blocks(run.read, (size[1], size[0], 3), 4):
                pictures = [Image.fromarray(pixels) for pixels in block]
                append_pictures(album, pictures)
                changed += map(tracker.has_changed, pictures)
                flat += map(flatness, pictures)
                check_duration(video, seconds := len(changed) / SAMPLES_PER_SECOND)
                if info.declared_seconds:
                    progress(min(1, seconds / info.declared_seconds))
            check_source()
    if not changed:
        raise UnreadableError(f"{str(video)!r} has no frames to decode; check that the video plays")
    stamps, differences = _read_timestamps(writer.scratch / _FRAME_LOG), comparison.result()

    times = stamps - stamps[0]
    latest = np.maximum.accumulate(times)
    if (latest - times).max() > 1:
        raise UnreadableError(
            f"the timestamps in {str(video)!r} jump backwards; "
            "mend them with 'ffmpeg -i VIDEO -c copy mended.mkv' and use that file"
        )
    in_order = np.diff(latest, prepend=-1) > 0
    times, differences = times[in_order], differences[in_order]
    duration = _duration(times, len(changed), info)
    writer.put_record(
        Timeline(
            duration_seconds=duration,
            origin_seconds=float(stamps[0]),
            frame_seconds=times,
            frame_differences=differences,
            cut_seconds=times[find_cuts(times, differences)],
            changed=np.array(changed),
            flatness=np.array(flat, np.float32),
            damage=_damage(run.complaint, duration, info),
        )
    )


def _outputs(video: Path, info: VideoInfo, size: tuple[int, int], thumbnail_pipe: int) -> list[Any]:
    branches = process.open_video(video)[str(info.video_stream)].split()
    samples = (
        branches[0]
        .setpts("PTS-STARTPTS")
        .filter("fps", SAMPLES_PER_SECOND, round="up")  # the frame on screen at each sample's time
        .filter("scale", *size, flags="bicubic")
    )
    _, height, width = THUMBNAIL_SHAPE
    thumbnails = (
        branches[1]
        .filter("scale", 4 * width, 4 * height, flags="neighbor")  # reads few of the pixels
        .filter("format", "yuv444p")
        .filter("scale", width, height, flags="area")
        .filter("settb", "AVTB")
        .filter("metadata", "add", key="seen", value=1)
        .filter("metadata", "print", key="seen", file=_FRAME_LOG)
        .setpts("N/TB")  # the muxer complains when frames are closer than the nominal rate
    )
    raw = {"f": "rawvideo", "vsync": "0", "threads": 1}
    return [
        tone_mapped(samples, info).output("pipe:", pix_fmt="rgb24", **raw),
        thumbnails.output(f"pipe:{thumbnail_pipe}", pix_fmt="yuv444p", **raw),
    ]


def _blocks(
    read: Callable[[int], bytes], shape: tuple[int, ...], count: int
) -> Iterator[np.ndarray]:
    """Yields raw pictures, up to `count` at a time."""
    size = int(np.prod(shape))
    while len(block := read(size * count)) >= size:
        yield np.frombuffer(block, np.uint8, len(block) // size * size).reshape(-1, *shape)


def _read_timestamps(path: Path) -> np.ndarray:
    """Each frame has a line such as `frame:1 pts:40000 pts_time:0.04`, in microseconds."""
    with path.open(encoding="ascii") as log:
        stamps = (line.split()[1] for line in log if line.startswith("frame:"))
        return np.fromiter((int(stamp.removeprefix("pts:")) for stamp in stamps), np.int64) / 1e6


def _duration(times: np.ndarray, sample_count: int, info: VideoInfo) -> float:
    """The end of the last frame. Headers can be missing or wrong, so the frames decide."""
    end = float(times[-1] + 1 / Fraction(info.frame_rate))
    last_sample = (sample_count - 1) / SAMPLES_PER_SECOND
    held = last_sample > end + 0.01  # a variable-rate file may show its last frame for long
    return round(sample_count / SAMPLES_PER_SECOND if held else end, 6)


def _damage(complaint: str, duration: float, info: VideoInfo) -> str:
    declared = info.declared_seconds or 0
    is_short = duration < declared - max(2, 0.02 * declared)
    # Other containers may declare the length of a sound track that outlasts the picture.
    if is_short and (complaint or info.container in ("mov", "avi")):
        return f"only {duration:.1f} s of {declared:.1f} s could be read"
    return complaint and f"some of the picture could not be decoded ({complaint})"
