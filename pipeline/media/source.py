"""Opening a video's picture or sound at a time on its mended clock.

That clock counts seconds from the first frame and has no leaps. The file's own timestamps, called
stamps here, may start anywhere and start again with each segment.
"""

from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ffmpeg

from videograph.data.errors import InputError
from videograph.data.records.video import Run, Timeline, VideoInfo
from videograph.pipeline.media import process
from videograph.pipeline.media.segments import WRAP_SECONDS, run_url, seconds_into
from videograph.pipeline.media.toolchain import has_library

STAMP_SLACK_SECONDS = 0.001  # Matroska rounds timestamps to this
_EARLIEST_STAMP_SECONDS = 3600  # how far before a segment's first frame its packets may lie
_BARE_STREAMS = {"h264", "hevc", "m4v", "mpegvideo"}  # no timestamps, so frames are counted


@dataclass(frozen=True)
class Stretch:
    """A span of the mended clock that lies within one segment."""

    start_seconds: float
    end_seconds: float
    segment: int
    segment_start_seconds: float
    segment_stamp: float  # of the segment's first frame

    def stamp_at(self, seconds: float) -> float:
        return self.segment_stamp + seconds - self.segment_start_seconds

    def pts_from_start(self, info: VideoInfo) -> str:
        """For setpts and asetpts: an expression that puts the stretch's start at zero."""
        if not info.stored_segments:
            return f"round(PTS-({self.stamp_at(self.start_seconds):.6f})/TB)"
        # How FFmpeg unwraps MPEG's clock depends on where it starts to read.
        earliest = self.segment_stamp - _EARLIEST_STAMP_SECONDS
        start = self.stamp_at(self.start_seconds) - earliest
        return f"round((mod(T-({earliest:.6f}),{WRAP_SECONDS:.9f})-{start:.6f})/TB)"


def stretches_of(timeline: Timeline, start_seconds: float, end_seconds: float) -> list[Stretch]:
    """A span, divided at the joins between segments."""
    segments = [(0.0, timeline.origin_seconds), *timeline.joins]
    ends = [*(seconds for seconds, _ in timeline.joins), end_seconds]
    stretches = [
        Stretch(max(start_seconds, start), min(end_seconds, end), number, start, stamp)
        for number, ((start, stamp), end) in enumerate(zip(segments, ends, strict=True))
    ]
    return [s for s in stretches if s.end_seconds - s.start_seconds > STAMP_SLACK_SECONDS / 10]


def open_picture(
    video: Path, info: VideoInfo, segment: int, stamp: float | None, **options: object
) -> Any:
    """A segment's picture stream, from its start or from about the keyframe before a stamp."""
    if info.alpha_decoder:
        if not has_library("libvpx"):
            raise InputError(
                f"this FFmpeg cannot read the transparency in {str(video)!r}; "
                "install one with libvpx"
            )
        options[f"c:{info.video_stream}"] = info.alpha_decoder
    options["reinit_filter"] = 0  # new filters for a new size would restart their clocks
    found = info.segment(segment)
    return open_stream(video, info, found.picture if found else info.video_stream, stamp, **options)


def open_stream(
    video: Path, info: VideoInfo, stream: Run | int, stamp: float | None, **options: object
) -> Any:
    """`stream` is a run of an MPEG file, or an index in any other."""
    if isinstance(stream, Run):
        url = run_url(video, info.container, stream, _byte_before(stream, stamp))
        selector = f"i:{stream.stream_id}"
        options["f"] = info.container
    else:
        url, selector = process.file_url(video), str(stream)
        if stamp is not None and info.container not in _BARE_STREAMS:
            options |= {"ss": f"{stamp:.6f}", "seek_timestamp": 1, "noaccurate_seek": None}
    return ffmpeg.input(process.graph_url(url), **process.INPUT_GUARDS, **options)[selector]


def _byte_before(run: Run, stamp: float | None) -> int:
    if stamp is None:
        return run.first_byte
    passed = bisect_right(run.seek_points, seconds_into(run, stamp), key=lambda point: point[0])
    return int(run.seek_points[passed - 1][1]) if passed > 1 else run.first_byte
