"""The frames stage: one pass that samples pictures at 2 fps and times every frame and cut."""

import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image

from data.cache import EntryWriter
from data.errors import InputError
from data.pictures import append_pictures
from data.records import SAMPLES_PER_SECOND, Timeline, VideoInfo
from pipeline.analysis.changes import ChangeTracker, flatness
from pipeline.analysis.cuts import THUMBNAIL_SHAPE, find_cuts, frame_differences
from pipeline.media import process
from pipeline.media.filters import tone_mapped
from pipeline.progress import Progress, no_progress

VERSION = 1
_FRAME_LOG = "frames.txt"


def sample_frames(
    video: Path, info: VideoInfo, side: int, writer: EntryWriter, progress: Progress = no_progress
) -> None:
    """Writes a `Timeline` and the samples, squashed to `side` x `side`."""
    tracker = ChangeTracker()
    changed: list[bool] = []
    flat: list[float] = []
    reading_end, writing_end = os.pipe()
    with (
        tempfile.TemporaryDirectory(prefix="videograph-") as scratch,
        os.fdopen(reading_end, "rb") as thumbnails,
        ThreadPoolExecutor(1) as pool,
    ):
        comparison = pool.submit(frame_differences, _blocks(thumbnails, THUMBNAIL_SHAPE, 256))
        outputs = _outputs(video, info, side, writing_end)
        with (
            os.fdopen(writing_end, "wb"),
            process.running(outputs, f"decode {str(video)!r}", Path(scratch), [writing_end]) as out,
        ):
            for block in _blocks(out, (side, side, 3), 4):
                pictures = [Image.fromarray(pixels) for pixels in block]
                append_pictures(writer, pictures)
                changed += map(tracker.has_changed, pictures)
                flat += map(flatness, pictures)
                if info.declared_seconds:
                    progress(min(1, len(changed) / SAMPLES_PER_SECOND / info.declared_seconds))
        if not changed:
            raise InputError(f"{str(video)!r} has no frames to decode; check that the video plays")
        stamps, differences = _read_timestamps(Path(scratch, _FRAME_LOG)), comparison.result()

    times = stamps - stamps[0]
    latest = np.maximum.accumulate(times)
    if (latest - times).max() > 1:
        raise InputError(
            f"the timestamps in {str(video)!r} jump backwards; "
            "mend them with 'ffmpeg -i VIDEO -c copy mended.mkv' and use that file"
        )
    in_order = np.diff(latest, prepend=-1) > 0
    times, differences = times[in_order], differences[in_order]
    writer.put_record(
        Timeline(
            duration_seconds=_duration(times, len(changed), info),
            origin_seconds=float(stamps[0]),
            frame_seconds=times,
            frame_differences=differences,
            cut_seconds=times[find_cuts(times, differences)],
            changed=np.array(changed),
            flatness=np.array(flat, np.float32),
        )
    )


def _outputs(video: Path, info: VideoInfo, side: int, thumbnail_pipe: int) -> list[Any]:
    # Rebuilding the filters when the picture's size changes would restart their clocks.
    branches = process.open_video(video, reinit_filter=0)[str(info.video_stream)].split()
    samples = (
        branches[0]
        .setpts("PTS-STARTPTS")
        .filter("fps", SAMPLES_PER_SECOND, round="up")  # the frame on screen at each sample's time
        .filter("scale", side, side, flags="bicubic")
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


def _blocks(stream: IO[bytes], shape: tuple[int, ...], count: int) -> Iterator[np.ndarray]:
    """Yields raw pictures, up to `count` at a time."""
    size = int(np.prod(shape))
    while len(block := stream.read(size * count)) >= size:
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
