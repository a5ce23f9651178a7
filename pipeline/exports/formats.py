"""The table of what a summary can be written as."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from videograph.data.errors import InputError
from videograph.pipeline.exports import chapters, document, pages, spoken, stills, timelines, video
from videograph.pipeline.exports.summary import Summary
from videograph.pipeline.progress import Progress


@dataclass(frozen=True)
class Format:
    version: int
    write: Callable[[Summary, Path, Progress], None]
    is_default: bool = False
    needs_shots: bool = True  # so it is not written when a query has no match
    reads_cut: bool = True  # so it is made again for each new cut
    is_video: bool = False  # so it needs an H.264 encoder
    plays_video: bool = False  # it differs by whether summary.mp4 is beside it
    is_timeline: bool = False  # it points at the source, so it is made again when that moves


FORMATS = {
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
_OFFERED = [name for name in FORMATS if name != stills.THUMBNAIL]  # that is for a folder's index
# A suffix stands for the first format that has it, and a stem for the only one that has it.
_SHORT_NAMES = {
    name.partition(".")[0]: name for name in _OFFERED if not name.startswith("summary.")
}
_SHORT_NAMES |= {name.rpartition(".")[2]: name for name in reversed(_OFFERED)}


def parse_formats(text: str) -> list[str]:
    typed = filter(None, map(str.strip, text.lower().split(",")))
    names = [_SHORT_NAMES.get(word.lstrip("."), word) for word in typed]
    for name in names:
        if name not in (*_OFFERED, "all"):
            raise InputError(f"--formats {name!r} is unknown; use {', '.join(_OFFERED)} or all")
    names = names or [name for name, kind in FORMATS.items() if kind.is_default]
    return [name for name in _OFFERED if "all" in names or name in names]
