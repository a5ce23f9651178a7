"""All that the exports of one summary draw on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from videograph.data.cache.entries import Entry
from videograph.data.records.cut import Cut
from videograph.data.records.search import Moments
from videograph.data.records.speech import Transcript
from videograph.data.records.summary import Scores
from videograph.data.records.video import SAMPLES_PER_SECOND, Timeline, VideoInfo
from videograph.data.records.vision import Keywords, Regions
from videograph.pipeline.speech.sentences import no_transcript
from videograph.pipeline.summary.footage import BLANK_FLATNESS

_KEYWORDS_SHOWN = 8
_WORDS_IN_A_NAME = 3


@dataclass(frozen=True)
class Summary:
    source: Path
    query: str | None
    info: VideoInfo
    timeline: Timeline
    regions: Regions
    all_keywords: Keywords
    scores: Scores
    cut: Cut
    shot_edges: np.ndarray
    frames: Entry
    moments: Moments | None
    formats: Sequence[str]  # all that are asked for
    transcript: Transcript = field(default_factory=no_transcript)

    @property
    def keywords(self) -> list[str]:
        return self.all_keywords.words[:_KEYWORDS_SHOWN]

    @property
    def shots(self) -> list[tuple[float, float, float]]:
        """Start, end and score."""
        return [(piece.start_seconds, piece.end_seconds, piece.score) for piece in self.cut.pieces]

    def index_details(self) -> dict[str, Any]:
        """What a folder's index says of the video."""
        return {
            "duration": self.timeline.duration_seconds,
            "summary_duration": round(self.cut.duration_seconds, 3),
            "keywords": self.keywords,
            "damage": self.timeline.damage or None,
        }

    def keyframe(self, start: float, end: float) -> int:
        """A shot's best sample: if possible, one that the detector saw and that has movement."""
        inside, rows = self._samples(start, end), self.regions.row_of_sample
        detected = (inside == 0) | (rows[inside] != rows[inside - 1])
        return int(
            inside[np.argmax(self.scores.values[inside] + 2 * detected + self._moving[inside])]
        )

    def best_sample(self) -> int:
        return int(
            np.argmax(self.scores.values + self._moving - 2 * (self.timeline.flatness > 0.8))
        )

    def seen_in(self, sample: int) -> list[str]:
        return self._leading(self.all_keywords.presence[self.regions.row_of_sample[sample]], 8)

    def name_of(self, start: float, end: float) -> str:
        """What a part shows. Things that the whole video shows count for less."""
        samples = self._samples(start, end)
        if self.timeline.flatness[samples].min() >= BLANK_FLATNESS:
            return "Blank"
        presence = self.all_keywords.presence[self.regions.row_of_sample[samples]].mean(axis=0)
        words = self._leading(presence * (1 - self._usual / 2), _WORDS_IN_A_NAME)
        return ", ".join(words).capitalize() or "Untitled"

    def _leading(self, weights: np.ndarray, count: int) -> list[str]:
        order = np.argsort(-weights, kind="stable")[:count]
        return [self.regions.names[label] for label in order if weights[label] > weights.max() / 4]

    def _samples(self, start: float, end: float) -> np.ndarray:
        first, stop = np.ceil(SAMPLES_PER_SECOND * (np.array([start, end]) - 1e-4)).astype(int)
        return np.arange(first, max(stop, first + 1)).clip(max=self.timeline.sample_count - 1)

    @cached_property
    def _moving(self) -> np.ndarray:
        """Changed, and about to change again: not the first sample of an empty scene."""
        changed = self.timeline.changed
        return changed & np.append(changed[1:], True)

    @cached_property
    def _usual(self) -> np.ndarray:
        return self.all_keywords.presence.mean(axis=0)
