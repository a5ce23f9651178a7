"""The Python API. It runs the same tasks as the commands, in the caller's process."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from videograph.data.errors import EMPTY_QUERY, InputError
from videograph.pipeline.exports.matches import Match
from videograph.tasks.requests.find_moments import FindMoments
from videograph.tasks.requests.running import build_quietly, fresh_tasks
from videograph.tasks.requests.summarize_video import SummarizeVideo
from videograph.tasks.stages.base import Request

AnyPath = str | os.PathLike[str]
Range = tuple[float, float]


@dataclass(frozen=True)
class Shot:
    start_seconds: float
    end_seconds: float
    score: float


@dataclass(frozen=True)
class SummaryResult:
    video: Path
    duration_seconds: float  # of the source
    query: str | None
    keywords: list[str]
    shots: list[Shot]  # in time order; empty only if the query has no match
    scores: list[float]  # two a second
    damage: str | None
    files: dict[str, Path]  # by the format's name


@fresh_tasks()
def summarize(
    video: AnyPath,
    *,
    query: str | None = None,
    length: str = "15%",
    formats: Sequence[str] = (),
    out: AnyPath = "summaries",
    keep: Sequence[Range] = (),
    drop: Sequence[Range] = (),
    audio_track: int | None = None,
    guide: str | None = None,
    title: str | None = None,
    captions: AnyPath | None = None,
    checkpoint: AnyPath | None = None,
    cache: AnyPath | None = None,
    device: str = "auto",
    force: bool = False,
) -> SummaryResult:
    """Summarizes one video, as `videograph summarize` does. Ranges are in seconds.

    Raises `InputError` for a bad file or setting, and `ModelError` for a model or device.
    """
    if query == "":
        raise InputError(EMPTY_QUERY)
    kept, dropped = (",".join(f"{a:f}-{b:f}" for a, b in ranges) for ranges in (keep, drop))
    request = _built(
        SummarizeVideo,
        video=video,
        query=query,
        length=str(length),
        formats=formats if isinstance(formats, str) else ",".join(formats),
        out=out,
        keep=kept,
        drop=dropped,
        audio_track=audio_track,
        guide=guide,
        title=title,
        captions=captions,
        checkpoint=checkpoint,
        cache=cache,
        device=device,
        force=force,
    )
    summary = request.repaired_summary()
    return SummaryResult(
        summary.source,
        summary.timeline.duration_seconds,
        summary.query,
        summary.keywords,
        [Shot(*shot) for shot in summary.shots],
        summary.scores.values.tolist(),
        summary.timeline.damage or None,
        request.files(),
    )


@fresh_tasks()
def find(
    path: AnyPath,
    query: str,
    *,
    top: int = 10,
    clips: AnyPath | None = None,
    checkpoint: AnyPath | None = None,
    cache: AnyPath | None = None,
    device: str = "auto",
) -> list[Match]:
    """The best moments in a video or a folder, best first. No match gives an empty list.

    Raises as `summarize` does, also for a folder's first unreadable video.
    """
    options = {
        "top": top,
        "clips": clips,
        "checkpoint": checkpoint,
        "cache": cache,
        "device": device,
    }
    request: FindMoments = _built(FindMoments, video=path, query=query, **options)
    return request.matches()


def _built(kind: type[Request], **options: Any) -> Any:
    request = kind(**{name: value for name, value in options.items() if value is not None})
    if not request.complete():
        build_quietly(request)
        request.trim_cache()
    return request
