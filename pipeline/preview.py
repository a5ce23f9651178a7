"""Playing a source in a browser: as it is where that is right, and else converted on demand.

A conversion covers a short span, so its cost depends on neither the file's length nor the hit's.
Picture and sound are separate fragmented MP4 streams, which the page lays on the pipeline's clock.
"""

import math
import tempfile
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

import ffmpeg
import numpy as np

from videograph.data.errors import InputError, UnreadableError
from videograph.data.records.video import Timeline, VideoInfo
from videograph.pipeline.exports.excerpts import Excerpt, PictureFormat
from videograph.pipeline.exports.video_picture import Piece, corrected
from videograph.pipeline.media import ffprobe, process
from videograph.pipeline.media.encoding import h264_options
from videograph.pipeline.media.filters import write_filter_files
from videograph.pipeline.media.sound import mix_sound
from videograph.pipeline.media.source import (
    STAMP_SLACK_SECONDS,
    Stretch,
    open_picture,
    stretches_of,
)

PICTURE_TYPE = 'video/mp4; codecs="avc1.640028"'
SOUND_TYPE = 'audio/mp4; codecs="flac"'  # which, unlike AAC, adds no silence where two spans meet
LONGEST_SPAN_SECONDS = 60.0

_SHORT_SIDE_PIXELS = 540
_LEAST_FRAME_RATE, _MOST_FRAME_RATE = 10, 60
_SAMPLE_RATE = 48_000
_FRAGMENTED = {
    "f": "mp4",
    "movflags": "empty_moov+default_base_moof",
    "frag_duration": 200_000,  # in microseconds; a browser can show each fragment as it comes
    "map_metadata": -1,
    "map_chapters": -1,
}
_FRAGMENT_MARK = b"moof"  # the box that opens each fragment
_READ_BYTES = 1 << 14
_FRAME_SLACK_SECONDS = 0.002  # a time this near to a frame means that frame
# How long before a span FFmpeg is asked to seek. If it lands too late, the next is tried.
_LEADS_SECONDS = (0.0, 2.0, 20.0)
# What every current browser plays: for each container, its type, and picture and sound codecs.
_BROWSER_FORMATS = {
    "mov": ("video/mp4", {"h264"}, {"aac", "mp3"}),
    "matroska": ("video/webm", {"vp8", "vp9"}, {"opus", "vorbis"}),
}

Emit = Callable[[bytes], None]


@dataclass(frozen=True)
class Playable:
    source: Path
    info: VideoInfo
    clock: Timeline  # only its duration, origin and joins are known

    @classmethod
    def of(
        cls,
        source: Path,
        info: VideoInfo,
        duration_seconds: float,
        origin_seconds: float,
        joins: Sequence[Sequence[float]],
    ) -> "Playable":
        none = np.zeros(0)
        clock = Timeline(duration_seconds, origin_seconds, none, none, none, none, none, "", joins)
        return cls(source, info, clock)

    @cached_property
    def browser_type(self) -> str | None:
        """The file's media type, if a browser would play what we analysed, on the same clock."""
        info = self.info
        is_plain = info.pixel_format in ("yuv420p", "yuvj420p") and not info.interlaced
        starts_at_zero = abs(self.clock.origin_seconds) < 2 * STAMP_SLACK_SECONDS
        if info.container not in _BROWSER_FORMATS or not (is_plain and starts_at_zero):
            return None
        media_type, picture_codecs, sound_codecs = _BROWSER_FORMATS[info.container]
        streams = ffprobe.report(self.source, "-show_entries", "stream=codec_type,codec_name")
        pictures, sounds = (
            [s.get("codec_name") for s in streams["streams"] if s.get("codec_type") == kind]
            for kind in ("video", "audio")
        )
        has_no_choice = len(pictures) == 1 and len(sounds) <= 1
        is_known = set(pictures) <= picture_codecs and set(sounds) <= sound_codecs
        return media_type if has_no_choice and is_known and not info.has_alpha else None

    @cached_property
    def picture(self) -> PictureFormat:
        """With square pixels, which is all that a still picture can have."""
        rate = Fraction(self.info.frame_rate)
        rate *= math.ceil(_LEAST_FRAME_RATE / rate)
        rate /= math.ceil(rate / _MOST_FRAME_RATE)
        width = max(1, round(self.info.height * self.info.aspect_ratio))
        whole = PictureFormat(width, self.info.height, Fraction(1), rate, is_bt709=True)
        return whole.limited_to(_SHORT_SIDE_PIXELS)

    def piece(self, start_seconds: float, end_seconds: float) -> Piece:
        """Whole frames of a span, as far as one conversion goes. The next can start at its end."""
        rate, duration = self.picture.rate, self.clock.duration_seconds
        if start_seconds > duration:
            raise InputError("that time is past the end of the video; reload the page")
        nudged = min(start_seconds + _FRAME_SLACK_SECONDS, duration - STAMP_SLACK_SECONDS)
        rest = stretches_of(self.clock, nudged, duration)
        zero, segment_end = rest[0].segment_start_seconds, rest[0].end_seconds
        end_seconds = min(end_seconds, start_seconds + LONGEST_SPAN_SECONDS, segment_end)
        first = math.floor((nudged - zero) * rate)
        stop = max(first + 1, math.ceil((end_seconds - _FRAME_SLACK_SECONDS - zero) * rate))
        start, end = (zero + float(Fraction(frame) / rate) for frame in (first, stop))
        stretch = replace(rest[0], start_seconds=start, end_seconds=end)
        excerpt = Excerpt(self.source, self.info, self.clock, [(start, end)])
        return Piece("", excerpt, stretch, stop - first, self.picture)


def convert_picture(piece: Piece, emit: Emit, cancel: threading.Event) -> None:
    """Emits the stream as it is made. Its first frame is at zero."""
    picture = piece.picture
    options = h264_options(picture.width, picture.height, float(picture.rate))
    options |= {"g": round(picture.rate), "r": str(picture.rate)}  # a keyframe a second, for seeks
    if options["vcodec"] == "libx264":
        options["tune"] = "zerolatency"
    _emit_frames(piece, options | _FRAGMENTED, _FRAGMENT_MARK, emit, cancel)


def convert_frame(piece: Piece, emit: Emit, cancel: threading.Event) -> None:
    """Emits the first frame, as an uncompressed BMP."""
    options = {"f": "image2pipe", "vcodec": "bmp", "pix_fmt": "bgr24", "vframes": 1}
    _emit_frames(piece, options, b"BM", emit, cancel)


def convert_sound(piece: Piece, emit: Emit, cancel: threading.Event) -> None:
    """The same tracks as an export mixes, for exactly the piece's time."""
    excerpt, stretch = piece.excerpt, piece.stretch
    span = stretch.start_seconds, round(piece.seconds * _SAMPLE_RATE)
    with tempfile.TemporaryDirectory() as scratch:
        samples = Path(scratch, "sound.pcm")
        mix = mix_sound(
            excerpt.source, excerpt.info, excerpt.timeline, [span], samples, _SAMPLE_RATE
        )
        raw = ffmpeg.input(samples.name, f="f32le", ar=_SAMPLE_RATE, ac=mix.channels)
        # Before FFmpeg 6, FLAC in MP4 counts as experimental.
        codec = {"acodec": "flac", "sample_fmt": "s16", "compression_level": 0, "strict": -2}
        output = raw.output("pipe:", **_FRAGMENTED, **codec)
        task = f"play the sound of {str(excerpt.source)!r}"
        with process.running(
            process.ffmpeg_command([output]), task, Path(scratch), cancel=cancel
        ) as running:
            emit(running.read())


def _emit_frames(
    piece: Piece, options: dict[str, Any], mark: bytes, emit: Emit, cancel: threading.Event
) -> None:
    """Output is held back until `mark` shows that it has a frame, so that a seek can be retried."""
    source, info, stretch = piece.excerpt.source, piece.excerpt.info, piece.stretch
    with tempfile.TemporaryDirectory() as scratch:
        write_filter_files([info], Path(scratch))
        for stamp in _seek_stamps(stretch):
            stream = open_picture(source, info, stretch.segment, stamp)
            stream = corrected(_frames_on_screen(stream, piece, stamp is not None), piece)
            command = process.ffmpeg_command([stream.output("pipe:", **options)])
            task, held, has_begun = f"play {str(source)!r}", b"", False
            try:
                with process.running(command, task, Path(scratch), cancel=cancel) as running:
                    while block := running.read(_READ_BYTES):
                        held += block
                        if has_begun := has_begun or mark in held:
                            emit(held)
                            held = b""
            except UnreadableError:
                if has_begun or stamp is None:
                    raise
            if has_begun:
                return
    raise UnreadableError(f"{str(source)!r} has no picture there; check that the video plays")


def _seek_stamps(stretch: Stretch) -> list[float | None]:
    """Where to seek to, each earlier than the last. None reads the segment from its start."""
    times = (stretch.start_seconds - lead for lead in _LEADS_SECONDS)
    inside = (seconds for seconds in times if seconds > stretch.segment_start_seconds)
    return [*(stretch.stamp_at(seconds + STAMP_SLACK_SECONDS) for seconds in inside), None]


def _frames_on_screen(stream: Any, piece: Piece, must_reach_start: bool) -> Any:
    """The frame that shows at each tick of the piece. None at all if the seek landed too late."""
    stretch, rate = piece.stretch, piece.picture.rate
    stream = stream.filter("settb", "AVTB").setpts(stretch.pts_from_start(piece.excerpt.info))
    if must_reach_start:  # otherwise every frame is put past the end, which stops FFmpeg at once
        is_late = f"gt(STARTT,{float(1 / rate / 2):.6f})"
        stream = stream.setpts(f"PTS+{is_late}*{piece.seconds:.6f}/TB")
    return (
        stream.trim(end=f"{piece.seconds:.6f}")
        .filter("fps", str(rate), eof_action="pass")
        .filter("tpad", stop=-1, stop_mode="clone")  # the last frame may be held for long
        .trim(start_pts=0, end_pts=piece.frame_count)
    )
