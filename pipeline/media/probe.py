"""The probe stage: what a file holds, or why it cannot be summarized."""

import json
import os
import re
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any

from videograph.data.errors import InputError, UnreadableError
from videograph.data.records.video import VideoInfo
from videograph.pipeline.media.process import INPUT_GUARDS, MAX_PIXELS, file_url, program, running

VERSION = 1
_HDR_TRANSFERS = {"smpte2084", "arib-std-b67"}
_MAX_FRAME_RATE = 240
MAX_SECONDS = 24 * 3600


def check_readable(path: Path) -> None:
    if not path.exists():
        raise InputError(f"{str(path)!r} does not exist; check the path")
    if not path.is_file():
        raise InputError(f"{str(path)!r} is not a file; give the path of one video")
    if not os.access(path, os.R_OK):
        raise InputError(f"{str(path)!r} cannot be read; check its permissions")


def probe(path: Path) -> VideoInfo:
    headers = _ffprobe(path, "-show_format", "-show_streams")
    pictures = [s for s in _streams(headers, "video") if not s["disposition"]["attached_pic"]]
    sounds = [s for s in _streams(headers, "audio") if s.get("channels") and "codec_name" in s]
    if not pictures:
        raise UnreadableError(
            f"{str(path)!r} has no moving picture; give a video, not an audio file"
        )
    video = pictures[0]
    if (
        not 0 < video.get("width", 0) * video.get("height", 0) <= MAX_PIXELS
        or "pix_fmt" not in video
    ):
        raise UnreadableError(
            f"the picture in {str(path)!r} cannot be decoded, or is past the limit of 8192 x 8192; "
            "check that the video plays, or scale it down"
        )
    tracks = sorted(sounds, key=lambda stream: stream["index"])
    rotation = sum(round(side.get("rotation", 0)) for side in video.get("side_data_list", []))
    size = video["width"], video["height"]
    wide, tall = map(int, video.get("sample_aspect_ratio", "1:1").split(":"))
    aspect = size[0] / size[1] * (wide / tall if wide else 1)
    (width, height), aspect = (size[::-1], 1 / aspect) if rotation % 180 == 90 else (size, aspect)
    declared = video.get("duration") or headers["format"].get("duration")
    check_duration(path, float(declared or 0))
    return VideoInfo(
        container=headers["format"]["format_name"].split(",")[0],
        video_stream=video["index"],
        audio_streams=[[s["index"], s["channels"], int(s["sample_rate"])] for s in tracks],
        audio_track=tracks.index(sounds[0]) + 1 if sounds else 0,
        timecode=_timecode([video, headers["format"], *headers["streams"]]),
        width=width,
        height=height,
        aspect_ratio=aspect,
        frame_rate=str(_frame_rate(video)),
        declared_seconds=float(declared) if declared else None,
        pixel_format=video["pix_fmt"],
        hdr=video.get("color_transfer") in _HDR_TRANSFERS,
        interlaced=video.get("field_order") in {"tt", "bb", "tb", "bt"},
    )


def check_duration(path: Path, seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise UnreadableError(f"{str(path)!r} is past the limit of 24 hours; split it into parts")


def keyframes_before(
    path: Path, info: VideoInfo, seconds: Iterable[float]
) -> tuple[float, list[float]]:
    """The picture's first timestamp, and those of the keyframes that seeks to these times reach."""
    intervals = ",".join(f"{own:.3f}%+#1" for own in seconds)
    found = _ffprobe(
        path,
        *("-select_streams", str(info.video_stream), "-read_intervals", intervals),
        *("-show_entries", "stream=start_time:packet=pts_time"),
    )
    stamps = [float(own["pts_time"]) for own in found.get("packets", []) if "pts_time" in own]
    return float(found["streams"][0].get("start_time", 0)), stamps


def _ffprobe(path: Path, *options: str) -> dict[str, Any]:
    guards = [word for name, value in INPUT_GUARDS.items() for word in (f"-{name}", value)]
    command = [program("ffprobe"), "-v", "error", "-of", "json", *options]
    try:
        with running([*command, *guards, file_url(path)], f"read {str(path)!r}") as process:
            headers = process.read()
    except UnreadableError:
        raise UnreadableError(
            f"{str(path)!r} is not a video, or is damaged; "
            "give a video file that plays, such as an MP4, MOV, MKV or WebM"
        ) from None
    return json.loads(headers.decode(errors="replace"))


def _streams(headers: dict[str, Any], kind: str) -> list[dict[str, Any]]:
    """The streams of a kind, starting with the one that a player would choose."""
    streams = [stream for stream in headers["streams"] if stream.get("codec_type") == kind]
    return sorted(streams, key=lambda stream: not stream["disposition"]["default"])


def _timecode(places: list[dict[str, Any]]) -> str:
    tags = (tag for place in places for tag in place.get("tags", {}).items())
    found = (value for name, value in tags if name.lower() == "timecode")
    return next((v for v in found if re.fullmatch(r"(?a)\d\d:\d\d:\d\d[:;]\d{2,3}", v)), "")


def _frame_rate(video: dict[str, Any]) -> Fraction:
    """The nominal rate, unless it is only the clock of a variable-rate file."""
    nominal, average = (
        Fraction(0) if video[name].endswith("/0") else Fraction(video[name])
        for name in ("r_frame_rate", "avg_frame_rate")
    )
    if nominal and (nominal <= 60 or nominal <= min(1.5 * average, _MAX_FRAME_RATE)):
        return nominal
    return min(average.limit_denominator(1001), Fraction(_MAX_FRAME_RATE)) or Fraction(30)
