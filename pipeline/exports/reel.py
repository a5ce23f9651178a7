"""All that the exports of one reel draw on, and its video, document and report."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from videograph.data.records.cut import Cut
from videograph.pipeline.exports import document, locations, pages, stills, video
from videograph.pipeline.exports.excerpts import Excerpt
from videograph.pipeline.exports.summary import Summary
from videograph.pipeline.exports.video_muxing import SubtitleTrack
from videograph.pipeline.progress import Progress

VERSION = 3  # of the document and the report
FORMAT = 1


@dataclass(frozen=True)
class ReelClip:
    name: str  # its path from the folder that holds all the clips
    content: str
    recorded_at: float  # in seconds since 1970
    summary_of: Callable[[Cut], Summary]
    read: Callable[[Callable[[], Any]], Any]  # runs a function that reads the clip's cache entries


@dataclass(frozen=True)
class Reel:
    name: str
    query: str | None
    cut: Cut
    clips: Sequence[ReelClip]  # in order, with those that give nothing
    failures: Mapping[Path, str]  # the cause, for each file that could not be read
    formats: Sequence[str]  # all that are asked for
    short_side: int = 0  # the limit on the video's size, if any
    folder: Path = Path()  # where its files go

    @property
    def title(self) -> str:
        return f"Reel of {self.name}"

    @cached_property
    def excerpts(self) -> list[Excerpt]:
        return [summary.excerpts[0] for _, summary in self.summaries(only_used=True)]

    def summaries(self, only_used: bool = False) -> Iterator[tuple[ReelClip, Summary]]:
        """Each clip's part of the cut. They are loaded one at a time, to spare memory."""
        for clip in self.clips:
            pieces = tuple(piece for piece in self.cut.pieces if piece.source == clip.content)
            if pieces or not only_used:
                yield clip, clip.summary_of(replace(self.cut, pieces=pieces))


def write_video(reel: Reel, target: Path, progress: Progress) -> None:
    names: list[str] = []
    heard = []
    for clip, summary in reel.summaries(only_used=True):
        names += [f"{summary.name_of(*span)} ({clip.name})" for span in summary.spans]
        heard.append((summary.transcript, summary.spans))
    subtitles = SubtitleTrack.of_sources(heard)
    video.export_excerpts(reel.excerpts, target, progress, names, subtitles, reel.short_side)


def write_document(reel: Reel, target: Path, progress: Progress) -> None:
    target.write_text(json.dumps(as_document(reel), allow_nan=False) + "\n", "utf-8")


def as_document(reel: Reel) -> dict[str, Any]:
    videos, shots = [], []
    for clip, summary in reel.summaries():
        videos.append(_described(clip, summary))
        shots += [{"video": str(summary.source)} | shot for shot in document.shots_of(summary)]
    return {
        "format": FORMAT,
        "query": reel.query,
        "duration": round(reel.cut.duration_seconds, 6),
        "shots": shots,
        "videos": videos,
        "failed": [{"path": str(path), "cause": cause} for path, cause in reel.failures.items()],
    }


def write_report(reel: Reel, target: Path, progress: Progress) -> None:
    """Its timeline has the clips end to end."""
    clips: list[dict[str, Any]] = []
    shots, spans, matches, total = [], [], [], 0.0
    for clip, summary in reel.summaries():
        cards = clip.read(partial(pages.storyboard_cards, summary, document.shots_of(summary)))
        shots += [card | {"clip": clip.name} for card in cards]
        spans += [[total + start, total + end] for start, end in summary.spans]
        matches += pages.match_rows(summary, clip.name, total)
        url = locations.relative_url(summary.source, reel.folder)
        link = {"name": clip.name, "url": url, "start": total}
        picture = {"picture": stills.data_url(clip.read(partial(stills.thumbnail, summary)))}
        clips.append(_described(clip, summary) | link | picture)
        total += summary.timeline.duration_seconds
    pages.write_page(
        target,
        "reel.html",
        reel=reel,
        clips=clips,
        shots=shots,
        spans=spans,
        matches=sorted(matches, key=lambda row: -row["hit"].score),
        failures=locations.failure_lines(reel.failures, locations.distinct_names(reel.failures)),
        total=total,
        has_video=bool(shots) and "reel.mp4" in reel.formats,
    )


def _described(clip: ReelClip, summary: Summary) -> dict[str, Any]:
    return {
        "path": str(summary.source),
        "recorded": datetime.fromtimestamp(clip.recorded_at, UTC).isoformat(timespec="seconds"),
        "duration": summary.timeline.duration_seconds,
        "used": round(summary.cut.duration_seconds, 6),
        "keywords": summary.keywords,
        "damage": summary.timeline.damage or None,
    }
