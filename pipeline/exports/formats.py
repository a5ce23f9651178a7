"""The table of what a summary, or a reel, can be written as."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from videograph.data.errors import InputError
from videograph.pipeline.exports import (
    chapters,
    document,
    pages,
    reel,
    spoken,
    stills,
    timelines,
    video,
)
from videograph.pipeline.exports.summary import Summary
from videograph.pipeline.progress import Progress

Subject = TypeVar("Subject")


@dataclass(frozen=True)
class Format(Generic[Subject]):
    version: int
    write: Callable[[Subject, Path, Progress], None]
    is_default: bool = False
    needs_shots: bool = True  # so it is not written when a query has no match
    reads_cut: bool = True  # so it is made again for each new cut
    is_video: bool = False  # so it needs an H.264 encoder
    plays_video: bool = False  # it differs by whether the video is beside it
    is_timeline: bool = False  # it points at the source, so it is made again when that moves


FORMATS: dict[str, Format[Summary]] = {
    "summary.mp4": Format(video.VERSION, video.write_summary, is_default=True, is_video=True),
    "summary.json": Format(document.VERSION, document.write, is_default=True, needs_shots=False),
    "report.html": Format(
        pages.VERSION, pages.write_report, is_default=True, needs_shots=False, plays_video=True
    ),
    "storyboard.jpg": Format(stills.VERSION, stills.write_storyboard),
    "summary.otio": Format(timelines.VERSION, timelines.write_otio, is_timeline=True),
    "summary.edl": Format(timelines.VERSION, timelines.write_edl, is_timeline=True),
    "summary.fcpxml": Format(timelines.VERSION, timelines.write_fcpxml, is_timeline=True),
    "chapters.vtt": Format(chapters.VERSION, chapters.write, needs_shots=False),
    "summary.vtt": Format(spoken.VERSION, spoken.write_subtitles),
    "transcript.vtt": Format(spoken.VERSION, spoken.write_transcript, needs_shots=False),
    "notes.md": Format(spoken.VERSION, spoken.write_notes, needs_shots=False),
    "clips": Format(video.VERSION, video.write_clips, is_video=True),
    stills.THUMBNAIL: Format(
        stills.VERSION, stills.write_thumbnail, needs_shots=False, reads_cut=False
    ),
}
REEL_FORMATS: dict[str, Format[reel.Reel]] = {
    "reel.mp4": Format(video.VERSION, reel.write_video, is_default=True, is_video=True),
    "reel.json": Format(reel.VERSION, reel.write_document, is_default=True, needs_shots=False),
    "report.html": Format(
        reel.VERSION, reel.write_report, is_default=True, needs_shots=False, plays_video=True
    ),
    "reel.otio": Format(timelines.VERSION, timelines.write_otio, is_timeline=True),
    "reel.edl": Format(timelines.VERSION, timelines.write_edl, is_timeline=True),
    "reel.fcpxml": Format(timelines.VERSION, timelines.write_fcpxml, is_timeline=True),
}


def parse_formats(text: str, formats: Mapping[str, Format[Any]] = FORMATS) -> list[str]:
    offered = [name for name in formats if name != stills.THUMBNAIL]  # that is for a folder's index
    # A suffix stands for the first format that has it, and a stem for the only one that has it.
    stems = [name.partition(".")[0] for name in offered]
    short_names = {s: name for s, name in zip(stems, offered, strict=True) if stems.count(s) == 1}
    short_names |= {name.rpartition(".")[2]: name for name in reversed(offered)}
    typed = filter(None, map(str.strip, text.lower().split(",")))
    names = [short_names.get(word.lstrip("."), word) for word in typed]
    for name in names:
        if name not in (*offered, "all"):
            raise InputError(f"--formats {name!r} is unknown; use {', '.join(offered)} or all")
    names = names or [name for name, kind in formats.items() if kind.is_default]
    return [name for name in offered if "all" in names or name in names]
