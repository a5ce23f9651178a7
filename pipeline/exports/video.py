"""summary.mp4: the chosen shots as H.264 and AAC.

Each shot is reached by seeking and encoded alone, so neither time nor memory depends on the rest
of the source. Sound is cut to the sample and encoded once, so it cannot drift from the picture.
"""

import math
import re
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import IO, Any

import ffmpeg
import numpy as np

from videograph.data.records.summary import Selection
from videograph.data.records.video import Timeline, VideoInfo
from videograph.models.runtime.cores import usable_cores
from videograph.pipeline.exports.summary import Summary
from videograph.pipeline.exports.text import printable
from videograph.pipeline.media import process
from videograph.pipeline.media.filters import tone_mapped
from videograph.pipeline.media.parts import MOST_DECODERS
from videograph.pipeline.progress import Progress, no_progress
from videograph.pipeline.summary.footage import MAX_STEP_SECONDS

VERSION = 1
_SAMPLE_RATE = 48_000
_FADE_SAMPLES = _SAMPLE_RATE // 50
# The deblocking filter, which the preset drops, is what keeps the picture clean. A fixed
# quantizer needs no analysis of the frames, which saves a quarter of the encoding.
_X264_PARAMETERS = "stitchable=1:deblock=0,0"
_X264 = {"vcodec": "libx264", "preset": "ultrafast", "qp": 22, "x264-params": _X264_PARAMETERS}
_STAMP_SLACK_SECONDS = 0.001  # Matroska rounds timestamps to this
_UNINDEXED_LEAD_SECONDS = 20.0


@dataclass(frozen=True)
class _Cut:
    """Times are the source file's own timestamps."""

    start_seconds: float
    end_seconds: float
    first_frame_seconds: float  # the frame on screen at the start
    frame_count: int
    sample_count: int


def write_summary(summary: Summary, target: Path, progress: Progress) -> None:
    names = [summary.name_of(start, end) for start, end, _ in summary.shots]
    source = summary.source, summary.info, summary.timeline
    export_video(*source, Selection(*np.array(summary.shots).T), target, progress, names)


def write_clips(summary: Summary, target: Path, progress: Progress) -> None:
    target.mkdir()
    for number, shot in enumerate(summary.shots, start=1):
        alone, path = Selection(*np.array(shot)[:, None]), target / f"shot-{number:03}.mp4"
        export_video(summary.source, summary.info, summary.timeline, alone, path)
        progress(number / len(summary.shots))


def export_video(
    source: Path,
    info: VideoInfo,
    timeline: Timeline,
    selection: Selection,
    target: Path,
    progress: Progress = no_progress,
    names: Sequence[str] = (),
) -> None:
    """With `names`, each shot is a chapter."""
    rate = _output_rate(info)
    cuts = _cuts(timeline, selection, rate)
    task = f"cut {str(source)!r}"
    # Shots side by side use the cores better than FFmpeg's threads do.
    cores, frame_count = usable_cores(), sum(cut.frame_count for cut in cuts)
    at_once = min(len(cuts), cores, MOST_DECODERS)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        folder = Path(scratch)

        def encode(number: int) -> None:
            cut = cuts[number]
            threads = max(cores // at_once, round(cores * cut.frame_count / frame_count))
            outputs = [_picture(source, info, timeline, cut, rate, threads, f"{number}.mp4")]
            if info.sound:
                outputs.append(_sound(source, info, timeline, cut, f"{number}.pcm"))
            process.run(outputs, task, folder, cut.end_seconds - cut.start_seconds)

        pool = ThreadPoolExecutor(at_once)
        longest_first = sorted(range(len(cuts)), key=lambda number: -cuts[number].frame_count)
        try:
            for done, _ in enumerate(pool.map(encode, longest_first), start=1):
                progress(done / (len(cuts) + 1))
        finally:
            pool.shutdown(cancel_futures=True)
        command = process.ffmpeg_command([_joined(folder, info, cuts, rate, target)])
        # Chapters come from an input that gives no stream, which ffmpeg-python cannot express.
        (folder / "chapters.txt").write_text(_chapters(selection, names), "utf-8")
        last_input = len(command) - command[::-1].index("-i") + 1
        command[last_input:last_input] = ["-f", "ffmetadata", "-i", "chapters.txt"]
        with process.running(command, task, folder, (), selection.duration_seconds) as muxer:
            muxer.read()


def _chapters(selection: Selection, names: Sequence[str]) -> str:
    ends = np.round(1000 * np.cumsum(selection.end_seconds - selection.start_seconds))
    lines = [";FFMETADATA1"]
    for start, end, name in zip([0, *ends], ends, names, strict=False):
        title = re.sub(r"[=;#\\]", r"\\\g<0>", printable(name))
        lines += [
            "[CHAPTER]",
            "TIMEBASE=1/1000",
            f"START={start:.0f}",
            f"END={end:.0f}",
            f"title={title}",
        ]
    return "\n".join(lines) + "\n"


def _output_rate(info: VideoInfo) -> Fraction:
    """The source's rate. A very low one is multiplied, since its frames may be cut part-way."""
    rate = Fraction(info.frame_rate)
    return rate * math.ceil(1 / (1.02 * MAX_STEP_SECONDS * rate))


def _cuts(timeline: Timeline, selection: Selection, rate: Fraction) -> list[_Cut]:
    """One cut for each run of shots that follow each other in the source."""
    starts, ends = selection.start_seconds, selection.end_seconds
    apart = starts[1:] > ends[:-1]
    starts, ends = starts[np.append(True, apart)], ends[np.append(apart, True)]
    on_screen = timeline.frame_seconds[timeline.frame_seconds.searchsorted(starts + 1e-6) - 1]
    # Rounding running totals keeps the errors of many cuts from adding up.
    frames = np.maximum(1, np.diff(np.round(np.cumsum(ends - starts) * float(rate)), prepend=0))
    samples = np.diff(np.round(np.cumsum(frames) * float(_SAMPLE_RATE / rate)), prepend=0)
    stamps = np.stack([starts, ends, on_screen], axis=1) + timeline.origin_seconds
    return [
        _Cut(start, end, first, int(frame_count), int(sample_count))
        for (start, end, first), frame_count, sample_count in zip(
            stamps.tolist(), frames, samples, strict=True
        )
    ]


def _open_at(
    source: Path, info: VideoInfo, timeline: Timeline, seconds: float, threads: int = 1
) -> Any:
    """Opens the source at or before a timestamp."""
    if info.container not in process.INDEXED_CONTAINERS:
        seconds -= _UNINDEXED_LEAD_SECONDS
    is_late = seconds > timeline.origin_seconds + 2 * _STAMP_SLACK_SECONDS
    return process.open_video(
        source, threads=threads, **(process.seek_options(seconds) if is_late else {})
    )


def _picture(
    source: Path,
    info: VideoInfo,
    timeline: Timeline,
    cut: _Cut,
    rate: Fraction,
    threads: int,
    name: str,
) -> Any:
    opened = _open_at(
        source, info, timeline, cut.first_frame_seconds + _STAMP_SLACK_SECONDS, threads
    )
    stream = (
        opened[str(info.video_stream)]
        .trim(
            start=f"{cut.first_frame_seconds - _STAMP_SLACK_SECONDS:.6f}",
            end=f"{cut.end_seconds - _STAMP_SLACK_SECONDS:.6f}",
        )
        .setpts(f"PTS-({cut.start_seconds:.6f})/TB")
    )
    if info.interlaced:
        stream = stream.filter("bwdif", mode="send_frame")
    # Browsers need 4:2:0, which needs even sides.
    width, height = (side + side % 2 for side in (info.width, info.height))
    stream = tone_mapped(stream, info)
    if info.pixel_format.startswith(("yuv", "nv", "gray", "uyvy", "yuyv")):
        stream = stream.filter("scale", width, height, out_range="tv")
    else:
        stream = stream.filter("scale", width, height, out_range="tv", out_color_matrix="bt709")
        stream = stream.filter("setparams", colorspace="bt709")
    return (
        stream.filter("format", "yuv420p")
        .filter("tpad", stop=-1, stop_mode="clone")
        .filter("fps", str(rate), start_time=0)
        .trim(end_frame=cut.frame_count)
        .output(name, map_metadata=-1, map_chapters=-1, threads=threads, **_X264)
    )


def _sound(source: Path, info: VideoInfo, timeline: Timeline, cut: _Cut, name: str) -> Any:
    assert info.sound
    opened = _open_at(source, info, timeline, cut.start_seconds - 0.5)  # decoders need a run-up
    return (
        opened[str(info.sound.stream)]
        .filter("asetpts", f"PTS-({cut.start_seconds:.6f})/TB")
        .filter("atrim", start=0, end=f"{cut.sample_count / _SAMPLE_RATE + 0.01:.6f}")
        # Gaps and a late start become silence, so that every sample keeps its time.
        .filter("aresample", first_pts=0, min_hard_comp=0.01, **{"async": 1})
        .output(name, f="s16le", ar=_SAMPLE_RATE, ac=min(info.sound.channels, 2))
    )


def _joined(folder: Path, info: VideoInfo, cuts: list[_Cut], rate: Fraction, target: Path) -> Any:
    ends = np.round(np.cumsum([cut.frame_count for cut in cuts]) * float(1e6 / rate))
    (folder / "cuts.txt").write_text(
        "".join(
            f"file {number}.mp4\nduration {microseconds:.0f}us\n"
            for number, microseconds in enumerate(np.diff(ends, prepend=0))
        )
    )
    streams = [ffmpeg.input("cuts.txt", f="concat").video]
    if info.sound:
        channels = min(info.sound.channels, 2)
        with (folder / "sound.pcm").open("wb") as track:
            for number, cut in enumerate(cuts):
                _append_sound(track, folder / f"{number}.pcm", cut.sample_count, channels)
        streams.append(ffmpeg.input("sound.pcm", f="s16le", ar=_SAMPLE_RATE, ac=channels).audio)
    codecs = {"vcodec": "copy", "acodec": "aac", "aac_coder": "fast", "audio_bitrate": "160k"}
    return ffmpeg.output(
        *streams, process.graph_url(target), f="mp4", movflags="+faststart", **codecs
    )


def _append_sound(track: IO[bytes], path: Path, sample_count: int, channels: int) -> None:
    """Adds exactly `sample_count` samples, faded at both ends so that the cut cannot click."""
    with path.open("ab") as file:
        file.truncate(sample_count * channels * 2)  # pads with silence if the sound ended early
    sound = np.memmap(path, "<i2", "c").reshape(-1, channels)
    length = min(_FADE_SAMPLES, sample_count // 2)
    fade = np.sin(np.linspace(0, np.pi / 2, length))[:, None] ** 2
    sound[:length] = sound[:length] * fade
    sound[-length:] = sound[-length:] * fade[::-1]
    track.write(sound.data)
