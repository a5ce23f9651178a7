"""One FFmpeg pass over a part of a video: its samples, and every frame's time and change."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from videograph.data.cache.pictures import compress
from videograph.data.records.video import SAMPLES_PER_SECOND, VideoInfo
from videograph.pipeline.media import process
from videograph.pipeline.media.changes import change_cells, flatness
from videograph.pipeline.media.cuts import THUMBNAIL_SHAPE, frame_differences
from videograph.pipeline.media.filters import (
    logged_stamps,
    on_black,
    scaled,
    with_stamps_logged,
    write_filter_files,
)
from videograph.pipeline.media.parts import Part
from videograph.pipeline.media.probe import check_duration
from videograph.pipeline.media.source import open_picture
from videograph.pipeline.media.toolchain import every_frame_once

_FRAME_LOG, _SPOOL = "frames.txt", "samples"
_SHRINK_THAT_HIDES_BLOCKS = 4  # in area


@dataclass(frozen=True)
class Sample:
    jpeg: bytes
    cells: np.ndarray
    flatness: float


class Decoding:
    """Samples wait in a file, so a part that ends before its turn costs no memory."""

    stamps: np.ndarray  # of every frame, as in the file
    differences: np.ndarray
    complaint: str

    def __init__(self, part: Part, folder: Path) -> None:
        self.part, self._folder = part, folder
        self._spooled: list[tuple[int, int, float]] = []  # two sizes in bytes, and the flatness

    @property
    def sample_count(self) -> int:
        """So far."""
        return len(self._spooled)

    def run(
        self, video: Path, info: VideoInfo, size: tuple[int, int], cancel: threading.Event
    ) -> None:
        self._folder.mkdir()
        write_filter_files([info], self._folder)
        reading_end, writing_end = os.pipe()
        outputs = _outputs(video, info, self.part, size, writing_end)
        command, task = process.ffmpeg_command(outputs, self.part.threads), f"decode {str(video)!r}"
        with os.fdopen(reading_end, "rb") as pipe, ThreadPoolExecutor(1) as pool:
            comparison = pool.submit(frame_differences, _blocks(pipe.read, THUMBNAIL_SHAPE, 256))
            with (
                os.fdopen(writing_end, "wb"),
                (self._folder / _SPOOL).open("wb") as spool,
                process.running(command, task, self._folder, [writing_end], cancel=cancel) as run,
            ):
                for (pixels,) in _blocks(run.read, (size[1], size[0], 3), 1):
                    picture = Image.fromarray(pixels)
                    sizes = spool.write(compress(picture)), spool.write(change_cells(picture).data)
                    self._spooled.append((*sizes, flatness(picture)))
                    seconds = (self.part.first_sample + self.sample_count) / SAMPLES_PER_SECOND
                    check_duration(video, seconds)
        self.differences, self.complaint = comparison.result(), run.complaint
        self.stamps = logged_stamps(self._folder / _FRAME_LOG)

    def take_samples(self) -> Iterator[Sample]:
        with (self._folder / _SPOOL).open("rb") as spool:
            for jpeg, cells, flat in self._spooled:
                yield Sample(spool.read(jpeg), np.frombuffer(spool.read(cells), np.int16), flat)
        (self._folder / _SPOOL).unlink()


def _outputs(
    video: Path, info: VideoInfo, part: Part, size: tuple[int, int], thumbnail_pipe: int
) -> list[Any]:
    options: dict[str, object] = {"threads": part.threads}
    if info.width * info.height >= _SHRINK_THAT_HIDES_BLOCKS * size[0] * size[1]:
        options["skip_loop_filter"] = "noref"  # no frame is built on these, so no error spreads
    stamp = part.start_seconds if part.first_sample else None
    stream = open_picture(video, info, part.segment, stamp, **options)
    if part.stop_sample:
        stream = stream.trim(end=f"{part.end_seconds:.6f}")
    branches = stream.split()
    origin = f"round({part.origin_seconds:.6f}/TB)" if part.first_sample else "STARTPTS"
    samples = (
        branches[0]
        .setpts(f"PTS-{origin}+round({part.segment_start_seconds:.6f}/TB)")
        .filter("fps", SAMPLES_PER_SECOND, round="up")  # the frame on screen at each sample's time
    )
    if part.first_sample:
        samples = samples.trim(start_pts=part.first_sample)
    if part.stop_sample:
        samples = samples.trim(end_pts=part.stop_sample)
    samples = scaled(samples, info, *size, flags="bicubic")
    _, height, width = THUMBNAIL_SHAPE
    sparse = branches[1].filter("scale", 4 * width, 4 * height, flags="neighbor")  # reads little
    thumbnails = (
        (on_black(sparse) if info.has_alpha else sparse)
        .filter("format", "yuv444p")
        .filter("scale", width, height, flags="area")
        .filter("settb", "AVTB")
    )
    # Renumbered, since the muxer complains when frames are closer than the nominal rate.
    thumbnails = with_stamps_logged(thumbnails, _FRAME_LOG).setpts("N/TB")
    raw = {"f": "rawvideo", "threads": 1, **every_frame_once()}
    return [
        samples.output("pipe:", pix_fmt="rgb24", **raw),
        thumbnails.output(f"pipe:{thumbnail_pipe}", pix_fmt="yuv444p", flush_packets=0, **raw),
    ]


def _blocks(
    read: Callable[[int], bytes], shape: tuple[int, ...], count: int
) -> Iterator[np.ndarray]:
    """Yields raw pictures, up to `count` at a time."""
    size = int(np.prod(shape))
    while len(block := read(size * count)) >= size:
        yield np.frombuffer(block, np.uint8, len(block) // size * size).reshape(-1, *shape)
