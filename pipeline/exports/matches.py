"""The matches of a query, ranked across videos, as text and as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np

from videograph.data.records.search import Hit
from videograph.data.records.speech import Transcript
from videograph.data.records.video import Timeline
from videograph.data.records.vision import Shots
from videograph.data.text import printable
from videograph.data.times import format_time
from videograph.data.videos import CLIP_SUFFIX
from videograph.pipeline.summary.footage import Footage
from videograph.pipeline.summary.sentences import spoken_spans, whole_sentences

FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class Match(Hit):
    video: Path

    @property
    def clip_name(self) -> str:
        """Equal names in different folders differ in the code."""
        times = f"{self.start_seconds:.1f}-{self.end_seconds:.1f}"
        return f"{self.video.stem[:50]}-{crc32(bytes(self.video)):08x}-{times}{CLIP_SUFFIX}"

    @property
    def offline(self) -> bool:
        """Whether the video is out of reach, as one in the library may be. It then has no clip."""
        return False

    def place_as_text(self) -> str:
        return printable(self.video)

    def as_document(self) -> dict[str, Any]:
        return {
            "video": str(self.video),
            "start": round(self.start_seconds, 3),
            "end": round(self.end_seconds, 3),
            "score": round(self.score, 4),
            "best_frame": round(self.best_seconds, 3),
            "kind": self.kind,
        } | ({"words": self.words} if self.words else {})

    def span(self, timeline: Timeline, transcript: Transcript) -> tuple[float, float]:
        """For its clip: whole frames, and whole sentences."""
        footage = Footage.of(timeline, Shots(np.array([0, timeline.duration_seconds])))
        spoken = [part.span for part in spoken_spans(footage, transcript)]
        steps = footage.steps_between(self.start_seconds, self.end_seconds)
        first, stop = whole_sentences(steps, spoken)
        return float(footage.ticks[first]), float(footage.ticks[stop])


def no_match(query: str) -> str:
    return f"No match for {query!r}."


def as_document(
    query: str, matches: Sequence[Match], clips: Path | None, has_more: bool
) -> dict[str, Any]:
    moments = [
        match.as_document()
        | ({"clip": str(clips / match.clip_name)} if clips and not match.offline else {})
        for match in matches
    ]
    return {"format": FORMAT, "query": query, "moments": moments, "has_more": has_more}


def as_text(query: str, matches: Sequence[Match], clips: Path | None) -> str:
    lines = [
        f"{match.score:.2f}  {format_time(match.start_seconds)} - "
        f"{format_time(match.end_seconds)}  "
        + match.place_as_text()
        + (f"  -> {printable(clips / match.clip_name)}" if clips and not match.offline else "")
        + (f"  “{printable(match.words)}”" if match.words else "")
        for match in matches
    ]
    return "\n".join(lines) or no_match(query)


def more_matches(top: int) -> str:
    return f"There are more matches than these {top}; a larger --top lists them."
