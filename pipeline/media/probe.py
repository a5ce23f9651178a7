"""The probe stage: what a file holds, or why it cannot be summarized."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path
from typing import Any

from videograph.data.errors import InputError, UnreadableError
from videograph.data.records.video import Segment, VideoInfo
from videograph.pipeline.media import ffprobe
from videograph.pipeline.media.ffprobe import Stream
from videograph.pipeline.media.process import INDEXED_CONTAINERS, MAX_PIXELS
from videograph.pipeline.media.segments import (
    SEGMENTED_CONTAINERS,
    find_segments,
    run_url,
    seconds_into,
    streams_of_other_programs,
)
from videograph.pipeline.media.tone_mapping import HDR_TRANSFERS
from videograph.pipeline.media.tracks import choose_tracks, has_layout

VERSION = 2
MAX_SECONDS = 24 * 3600
LEAST_HOLD_SECONDS = 1.0  # sound that outlasts the picture by less is only a ragged end
_RECORDING_YEARS = range(1971, 3000)  # a clock that was never set says 1904 or 1970
_MAX_FRAME_RATE = 240
_RATE_TOLERANCE = 1e-4  # a rate this near a standard one, as a share, is that one rounded
_CODEC_DELAY_SECONDS = 0.1  # sound that starts less before the picture is an encoder's run-up
_INTERLACED_ORDERS = {"tt", "bb", "tb", "bt"}
_ALPHA_FORMATS = ("yuva", "gbrap", "ya", "rgba", "bgra", "argb", "abgr", "ayuv", "vuya", "pal8")
_WEBM_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
_SOUND_WITH_NO_DECODER = {"apple_apac"}  # an iPhone's spatial sound, beside its stereo track


def check_readable(path: Path) -> None:
    if not path.exists():
        raise InputError(f"{str(path)!r} does not exist; check the path")
    if not path.is_file():
        raise InputError(f"{str(path)!r} is not a file; give the path of one video")
    if not os.access(path, os.R_OK):
        raise InputError(f"{str(path)!r} cannot be read; check its permissions")


def recorded_at(path: Path) -> float | None:
    """In seconds since 1970, if the headers say. It reads much less than `probe` may."""
    headers = ffprobe.report(path, "-show_format", "-show_streams")
    return _recorded_at([headers["format"], _main_picture(path, headers["streams"])])


def probe(path: Path) -> VideoInfo:
    headers = ffprobe.report(path, "-show_format", "-show_streams", "-show_programs")
    container = headers["format"]["format_name"].split(",")[0]
    video = _main_picture(path, headers["streams"])
    rate = _frame_rate(video, container)
    programs = [{s["index"] for s in p["streams"]} for p in headers.get("programs", [])]
    foreign = streams_of_other_programs(video["index"], programs)
    tracks = [s for s in headers["streams"] if _is_sound(s) and s["index"] not in foreign]

    segments = []
    if container in SEGMENTED_CONTAINERS:
        indices = [track["index"] for track in tracks]
        segments = find_segments(path, video["index"], float(1 / rate), indices, programs)
        tracks += _late_tracks(path, container, segments, len(tracks))
    if segments:
        declared = sum(segment.picture.seconds for segment in segments)
        sound_end = _sound_end_of_segment(segments[-1])
    else:
        declared = float(video.get("duration") or headers["format"].get("duration") or 0)
        sound_end = _sound_end(path, headers["format"], video) if tracks else None
    check_duration(path, declared)

    main_track, mixed_tracks, spare_tracks = choose_tracks(tracks, container)
    width, height, aspect_ratio = _upright_shape(video)
    has_webm_alpha = _tag(video, "alpha_mode") == "1"
    alpha_decoder = _WEBM_ALPHA_DECODERS.get(video["codec_name"], "") if has_webm_alpha else ""
    delay = _start(video) - _start(headers["format"])
    return VideoInfo(
        container=container,
        video_stream=video["index"],
        audio_streams=[
            [s["index"], s["channels"], int(s["sample_rate"]), has_layout(s)] for s in tracks
        ],
        audio_track=main_track,
        mixed_tracks=mixed_tracks,
        spare_tracks=spare_tracks,
        timecode=_timecode([video, headers["format"], *headers["streams"]]),
        width=width,
        height=height,
        aspect_ratio=aspect_ratio,
        frame_rate=str(rate),
        declared_seconds=declared or None,
        pixel_format=video["pix_fmt"],
        hdr=video.get("color_transfer") in HDR_TRANSFERS,
        interlaced=video.get("field_order") in _INTERLACED_ORDERS,
        transfer=video.get("color_transfer", ""),
        primaries=video.get("color_primaries", ""),
        matrix=video.get("color_space", ""),
        has_alpha=bool(alpha_decoder) or video["pix_fmt"].startswith(_ALPHA_FORMATS),
        alpha_decoder=alpha_decoder,
        spherical=_spherical(video),
        picture_delay_seconds=delay if delay > _CODEC_DELAY_SECONDS else 0,
        reorder_delay_seconds=float(video.get("has_b_frames", 0) / rate)
        if container == "avi"
        else 0,
        sound_end_stamp=sound_end,
        stored_segments=[asdict(segment) for segment in segments],
        recorded_at=_recorded_at([headers["format"], video]),
    )


def check_duration(path: Path, seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise UnreadableError(f"{str(path)!r} is past the limit of 24 hours; split it into parts")


def keyframes_before(
    path: Path, info: VideoInfo, times: Iterable[float]
) -> tuple[float, list[float]]:
    """The picture's first timestamp, and those of the keyframes that seeks to these times reach."""
    intervals = ",".join(f"{seconds:.3f}%+#1" for seconds in times)
    found = ffprobe.report(
        path,
        *("-select_streams", str(info.video_stream), "-read_intervals", intervals),
        *("-show_entries", "stream=start_time:packet=pts_time"),
    )
    packets = found.get("packets", [])
    stamps = [float(packet["pts_time"]) for packet in packets if "pts_time" in packet]
    return _start(found["streams"][0]), stamps


def _main_picture(path: Path, streams: list[Stream]) -> Stream:
    """The largest of the moving pictures. Among equals, the one that a player would choose."""

    def area(stream: Stream) -> int:
        return stream.get("width", 0) * stream.get("height", 0)

    def rank(stream: Stream) -> tuple[bool, bool, int, int]:
        is_still = stream.get("nb_frames") == "1" or stream["disposition"]["timed_thumbnails"]
        return "pix_fmt" in stream, not is_still, area(stream), stream["disposition"]["default"]

    videos = [stream for stream in streams if stream.get("codec_type") == "video"]
    pictures = [stream for stream in videos if not stream["disposition"]["attached_pic"]]
    if not pictures:
        raise UnreadableError(
            f"{str(path)!r} has no moving picture; give a video, not an audio file"
        )
    video = max(pictures, key=rank)
    if 0 < area(video) <= MAX_PIXELS and "pix_fmt" in video:
        return video
    if "codec_name" in video and not ffprobe.can_decode(video["codec_name"]):
        raise InputError(
            f"this FFmpeg has no {video['codec_name']} decoder for {str(path)!r}; "
            "install one that has"
        )
    raise UnreadableError(
        f"the picture in {str(path)!r} cannot be decoded, or is past the limit of 8192 x 8192; "
        "check that the video plays, or scale it down"
    )


def _upright_shape(video: Stream) -> tuple[int, int, float]:
    """Width and height in pixels, and the aspect ratio on screen."""
    width, height = video["width"], video["height"]
    aspect_ratio = ffprobe.aspect_ratio(video)
    rotation = sum(round(side.get("rotation", 0)) for side in video.get("side_data_list", []))
    if rotation % 180 == 90:
        return height, width, 1 / aspect_ratio
    return width, height, aspect_ratio


def _spherical(video: Stream) -> dict[str, Any] | None:
    sides = {side.get("side_data_type"): side for side in video.get("side_data_list", [])}
    if "Spherical Mapping" not in sides:
        return None
    return sides["Spherical Mapping"] | {"stereo": sides.get("Stereo 3D", {}).get("type", "2D")}


def _is_sound(stream: Stream) -> bool:
    is_known = "codec_name" in stream and stream["codec_name"] not in _SOUND_WITH_NO_DECODER
    return stream.get("codec_type") == "audio" and bool(stream.get("channels")) and is_known


def _late_tracks(path: Path, container: str, segments: list[Segment], known: int) -> list[Stream]:
    """The tracks of an MPEG file that start too late to be described with its first packets."""
    first_runs = dict(reversed([sound for segment in segments for sound in segment.sounds]))
    tracks = []
    for number in range(known + 1, len(first_runs) + known + 1):
        if number not in first_runs:
            break
        run = first_runs[number]
        options = "-f", container, "-select_streams", f"i:{run.stream_id}", "-show_streams"
        url = run_url(path, container, run, run.first_byte)
        found = list(filter(_is_sound, ffprobe.report(path, *options, url=url)["streams"]))
        if not found:
            break
        tracks.append(found[0])
    return tracks


def _sound_end_of_segment(segment: Segment) -> float | None:
    picture = segment.picture
    ends = (seconds_into(picture, run.first_stamp) + run.seconds for _, run in segment.sounds)
    end = max(ends, default=0)
    return picture.first_stamp + end if end > picture.seconds + LEAST_HOLD_SECONDS else None


def _sound_end(path: Path, whole_file: dict[str, Any], video: Stream) -> float | None:
    """Found from the packets, since a file that was cut short declares more than it has."""
    if match := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", _tag(video, "duration")):  # Matroska's
        picture_seconds = 3600 * int(match[1]) + 60 * int(match[2]) + float(match[3])
    else:
        picture_seconds = float(video.get("duration", 0))
    has_track_lengths = whole_file["format_name"].startswith(("mov", "matroska"))
    file_seconds = float(whole_file.get("duration", "inf"))
    if has_track_lengths and file_seconds < picture_seconds + LEAST_HOLD_SECONDS:
        return None
    options = "-select_streams", "a", "-show_entries", "packet=pts_time,duration_time"
    ends = (
        float(packet["pts_time"]) + float(packet.get("duration_time", 0))
        for _, packet in ffprobe.rows(path, *options)
        if "pts_time" in packet
    )
    return max(ends, default=None)


def _start(headers: dict[str, Any]) -> float:
    return float(headers.get("start_time", 0))


def _tag(headers: dict[str, Any], name: str) -> str:
    """Containers differ in the case of names, and Matroska may add a language."""
    tags = headers.get("tags", {}).items()
    return next((value for key, value in tags if key.lower().split("-")[0] == name), "")


def _recorded_at(places: list[dict[str, Any]]) -> float | None:
    """Apple's own tag comes first, since a phone rewrites the other when it shares a video."""
    for name in ("com.apple.quicktime.creationdate", "creation_time"):
        for place in places:
            with suppress(ValueError):
                time = datetime.fromisoformat(_tag(place, name))
                if time.year in _RECORDING_YEARS:
                    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    return None


def _timecode(places: list[dict[str, Any]]) -> str:
    found = (_tag(place, "timecode") for place in places)
    return next((v for v in found if re.fullmatch(r"(?a)\d\d:\d\d:\d\d[:;]\d{2,3}", v)), "")


def _frame_rate(video: Stream, container: str) -> Fraction:
    """The nominal rate, unless it counts fields or is only the clock of a variable-rate file."""
    nominal, average = (
        Fraction(0) if video[name].endswith("/0") else Fraction(video[name])
        for name in ("r_frame_rate", "avg_frame_rate")
    )
    is_interlaced = video.get("field_order") in _INTERLACED_ORDERS
    may_count_fields = is_interlaced or container not in INDEXED_CONTAINERS
    counts_fields = may_count_fields and nominal == 2 * average
    is_plausible = nominal <= 60 or nominal <= min(1.5 * average, _MAX_FRAME_RATE)
    if nominal and is_plausible and not counts_fields:
        return _unrounded(nominal)
    rate = min(average.limit_denominator(1001), Fraction(_MAX_FRAME_RATE))
    return _unrounded(rate) if rate else Fraction(30)


def _unrounded(rate: Fraction) -> Fraction:
    """Matroska, FLV and others cannot store 60000/1001, and give such rates as 19001/317."""
    for exact in (Fraction(round(rate)), Fraction(1000 * round(rate), 1001)):
        if abs(rate - exact) < _RATE_TOLERANCE * rate:
            return exact
    return rate
