"""All that the exports of one summary draw on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from data.records import Keywords, Regions, Scores, Selection, Timeline, VideoInfo, sample_times

_KEYWORDS_SHOWN = 8


@dataclass(frozen=True)
class Summary:
    source: Path
    query: str | None
    info: VideoInfo
    timeline: Timeline
    regions: Regions
    all_keywords: Keywords
    scores: Scores
    selection: Selection

    @property
    def keywords(self) -> list[str]:
        return self.all_keywords.words[:_KEYWORDS_SHOWN]

    @property
    def shots(self) -> list[tuple[float, float, float]]:
        """Start, end and score."""
        chosen = self.selection
        columns = chosen.start_seconds, chosen.end_seconds, chosen.scores
        return list(zip(*(column.tolist() for column in columns), strict=True))

    def keyframe(self, start: float, end: float) -> int:
        """A shot's best sample, among those that the detector saw if it has any."""
        times, rows = sample_times(self.timeline.sample_count), self.regions.row_of_sample
        first = min(int(times.searchsorted(start - 1e-4)), len(times) - 1)
        inside = np.arange(first, max(first + 1, int(times.searchsorted(end - 1e-4))))
        detected = (inside == 0) | (rows[inside] != rows[inside - 1])
        return int(inside[np.argmax(self.scores.values[inside] + detected)])
