"""A summary's report, and the templates that all the pages on disk are made from.

Each page is one file that needs no network. Templates escape every value.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from videograph.data.records.search import Hit
from videograph.data.records.video import SAMPLES_PER_SECOND, sample_times
from videograph.data.times import format_time
from videograph.pipeline.exports import document, locations, stills
from videograph.pipeline.exports.chapters import chapters_of
from videograph.pipeline.exports.summary import Summary
from videograph.pipeline.progress import Progress

VERSION = 5
MARK = '<meta name="generator" content="VideoGraph">'
_CURVE_POINTS = 800
_OBJECTS_SHOWN = 5
_HELD_SECONDS = 2.0  # a sentence's score is drawn this far into the pause after it
_LEAST_KEPT_SECONDS = 0.1  # a match with less in the summary only touches a shot
_SENTENCES_A_PARAGRAPH = 6


def write_report(summary: Summary, target: Path, progress: Progress) -> None:
    content = document.as_document(summary)
    shots = storyboard_cards(summary, content["shots"])
    write_page(
        target,
        "report.html",
        summary=content,
        name=summary.source.name,
        shots=shots,
        spans=[[shot["start"], shot["end"]] for shot in shots],
        matches=match_rows(summary),
        index_link=summary.index_link,
        curve=_curve(_importance(summary)),
        is_talk=summary.talk is not None,
        has_video=bool(shots) and "summary.mp4" in summary.formats,
        chapters=_transcript_by_chapter(summary, content["speech"]),
        subtitles=[
            [round(c.start_seconds, 3), round(c.end_seconds, 3), c.text] for c in summary.subtitles
        ],
    )


def storyboard_cards(summary: Summary, shots: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Adds what a page shows to the shots of the summary's document."""
    samples = [round(shot["keyframe"]["time"] * SAMPLES_PER_SECOND) for shot in shots]
    pictures = stills.stills(summary.frames, samples, summary.info.aspect_ratio)
    return [
        shot
        | {
            "picture": stills.data_url(picture),
            "aspect_ratio": summary.info.aspect_ratio,
            "name": summary.name_of(shot["start"], shot["end"]),
            "objects": _worth_showing(shot["keyframe"]["objects"], summary.seen_in(sample)),
        }
        for shot, sample, picture in zip(shots, samples, pictures, strict=True)
    ]


def match_rows(summary: Summary, name: str = "", offset: float = 0) -> list[dict[str, Any]]:
    """For the list of a query's matches. `offset` is where the video starts on the timeline."""
    return [
        {"hit": hit, "name": name, "offset": offset, "is_kept": _is_kept(hit, summary)}
        for hit in summary.matches
    ]


def _is_kept(hit: Hit, summary: Summary) -> bool:
    return any(
        min(end, hit.end_seconds) - max(start, hit.start_seconds) > _LEAST_KEPT_SECONDS
        for start, end in summary.spans
    )


def write_page(target: Path, template: str, **values: Any) -> None:
    """A bit at a time, since a page may hold hundreds of pictures."""
    with target.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(_environment().get_template(template).generate(values))


def render(template: str, **values: Any) -> str:
    return str(_environment().get_template(template).render(values))


@cache
def _environment() -> Any:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("videograph.pipeline.exports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["time"] = format_time
    environment.filters["without_folders"] = locations.without_folders
    environment.filters["url"] = locations.url_of
    return environment


def _transcript_by_chapter(summary: Summary, speech: dict[str, Any] | None) -> list[dict[str, Any]]:
    """The chapters in which something is said, each with its sentences in paragraphs."""
    chapters = []
    for chapter in chapters_of(summary) if speech else ():
        numbers = summary.sentences_between(chapter.start_seconds, chapter.end_seconds)
        if speech and (sentences := speech["sentences"][numbers.start : numbers.stop]):
            firsts = range(0, len(sentences), _SENTENCES_A_PARAGRAPH)
            paragraphs = [sentences[first : first + _SENTENCES_A_PARAGRAPH] for first in firsts]
            chapters.append({"name": chapter.text, "paragraphs": paragraphs})
    return chapters


def _worth_showing(
    objects: Sequence[dict[str, Any]], likely: Sequence[str]
) -> list[dict[str, Any]]:
    """The most confident object of each likely name, with the most dominant last, on top."""
    best = {thing["name"]: thing for thing in reversed(objects)}
    shown = [best[name] for name in likely if name in best][:_OBJECTS_SHOWN]
    return sorted(shown, key=lambda thing: thing["dominance"])


def _importance(summary: Summary) -> np.ndarray:
    """For each sample. In a talk it is that of the latest sentence, which the picks follow."""
    if not summary.talk:
        return summary.scores.values
    times = sample_times(len(summary.scores.values))
    latest = np.searchsorted(summary.transcript.start_seconds, times, "right") - 1
    is_spoken = (latest >= 0) & (times < summary.transcript.end_seconds[latest] + _HELD_SECONDS)
    return np.where(is_spoken, summary.talk.values[latest], 0)


def _curve(values: np.ndarray) -> str:
    """An SVG outline in a box of 1000 by 100. A long video keeps its peaks."""
    starts = np.linspace(0, len(values), min(len(values), _CURVE_POINTS), endpoint=False).astype(
        int
    )
    peaks = np.maximum.reduceat(values, starts)
    heights = 92 - 84 * (peaks - peaks.min()) / (np.ptp(peaks) or 1)
    points = " ".join(
        f"{1000 * x / len(values):.1f},{y:.1f}" for x, y in zip(starts, heights, strict=True)
    )
    return f"0,100 {points} 1000,{heights[-1]:.1f} 1000,100"
