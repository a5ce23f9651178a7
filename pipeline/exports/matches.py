"""The matches of a query, ranked across videos, as text and as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np

from videograph.data.records.search import Ranking
from videograph.data.records.speech import Transcript
from videograph.data.records.video import Timeline
from videograph.data.records.vision import Shots
from videograph.data.times import format_time
from videograph.data.videos import CLIP_SUFFIX
from videograph.pipeline.summary.footage import Footage
from videograph.pipeline.summary.sentences import spoken_spans, whole_sentences

FORMAT = 1


@dataclass(frozen=True)
class Match:
    video: Path
    start_seconds: float
    end_seconds: float
    score: float

    @property
    def clip_name(self) -> str:
        """Equal names in different folders differ in the code."""
        times = f"{self.start_seconds:.1f}-{self.end_seconds:.1f}"
        return f"{self.video.stem[:50]}-{crc32(bytes(self.video)):08x}-{times}{CLIP_SUFFIX}"

    def span(self, timeline: Timeline, transcript: Transcript) -> tuple[float, float]:
        """For its clip: whole frames, and whole sentences."""
        footage = Footage.of(timeline, Shots(np.array([0, timeline.duration_seconds])))
        spoken = [part.span for part in spoken_spans(footage, transcript)]
        steps = footage.steps_between(self.start_seconds, self.end_seconds)
        first, stop = whole_sentences(steps, spoken)
        return float(footage.ticks[first]), float(footage.ticks[stop])


def matches_of(ranking: Ranking, videos: Sequence[Path]) -> list[Match]:
    rows = zip(ranking.start_seconds, ranking.end_seconds, ranking.scores, strict=True)
    return [
        Match(videos[video], *map(float, row))
        for video, row in zip(ranking.videos, rows, strict=True)
    ]


def no_match(query: str) -> str:
    return f"No match for {query!r}."


def as_document(query: str, matches: list[Match], clips: Path | None) -> dict[str, Any]:
    moments = [
        {
            "video": str(match.video),
            "start": round(match.start_seconds, 3),
            "end": round(match.end_seconds, 3),
            "score": round(match.score, 4),
        }
        | ({"clip": str(clips / match.clip_name)} if clips else {})
        for match in matches
    ]
    return {"format": FORMAT, "query": query, "moments": moments}


def as_text(query: str, matches: list[Match], clips: Path | None) -> str:
    lines = [
        f"{match.score:.2f}  {format_time(match.start_seconds)} - "
        f"{format_time(match.end_seconds)}  "
        + _printable(match.video)
        + (f"  -> {_printable(clips / match.clip_name)}" if clips else "")
        for match in matches
    ]
    return "\n".join(lines) or no_match(query)


def _printable(path: Path) -> str:
    return str(path) if str(path).isprintable() else repr(str(path))
