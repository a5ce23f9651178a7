"""All that the exports of one summary draw on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from videograph.data.cache.entries import Entry
from videograph.data.records.cut import Cut
from videograph.data.records.search import MATCH_THRESHOLD, Hit, Moments
from videograph.data.records.speech import SentenceScores, Transcript
from videograph.data.records.summary import Scores
from videograph.data.records.video import SAMPLES_PER_SECOND, Timeline, VideoInfo
from videograph.data.records.vision import Keywords, Regions
from videograph.data.subtitles import Cue
from videograph.pipeline.exports.excerpts import Excerpt
from videograph.pipeline.search.seen import hits_of
from videograph.pipeline.speech.lines import subtitle_lines, words_between
from videograph.pipeline.speech.sentences import no_transcript
from videograph.pipeline.summary.footage import BLANK_FLATNESS
from videograph.pipeline.talks import outline
from videograph.pipeline.vision.keywords import shown_keywords

_KEYWORDS_SHOWN = 8
_WORDS_IN_A_NAME = 3
_TALK_SHARE = 0.3  # of a video's time in sentences; from there on, its words name its parts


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
    sentence_scores: SentenceScores | None = None
    short_side: int = 0  # the limit on the videos' size, if any
    spoken_hits: Sequence[Hit] = ()  # where the query may be said
    index_link: str = ""  # the URL of the folder's index, from the summary's folder

    @property
    def title(self) -> str:
        return f"Summary of {self.source.name}"

    @property
    def excerpts(self) -> list[Excerpt]:
        return [Excerpt(self.source, self.info, self.timeline, self.spans)]

    @cached_property
    def talk(self) -> SentenceScores | None:
        """The scores of the sentences, if enough is said for the words to describe the video."""
        spoken_seconds = (self.transcript.end_seconds - self.transcript.start_seconds).sum()
        is_talk = spoken_seconds >= _TALK_SHARE * self.timeline.duration_seconds
        return self.sentence_scores if is_talk else None

    @cached_property
    def keywords(self) -> list[str]:
        said = outline.keywords(self.talk, _KEYWORDS_SHOWN) if self.talk else []
        return said or shown_keywords(self.regions, self.all_keywords.presence)

    @cached_property
    def matches(self) -> list[Hit]:
        """Where the query is seen or said, best first."""
        hits = [*self.spoken_hits, *(hits_of(self.moments) if self.moments else ())]
        return sorted(
            (hit for hit in hits if hit.score >= MATCH_THRESHOLD), key=lambda hit: -hit.score
        )

    @cached_property
    def spans(self) -> list[tuple[float, float]]:
        return [(start, end) for start, end, _ in self.shots]

    @cached_property
    def subtitles(self) -> list[Cue]:
        """Timed to the summary."""
        return subtitle_lines(self.transcript, self.spans)

    @cached_property
    def kept_sentences(self) -> np.ndarray:
        """Whether the summary has each sentence, or some words of it."""
        is_kept = np.zeros(len(self.transcript), bool)
        for span in self.spans:
            is_kept[self._sentences_heard(*span)] = True
        return is_kept

    def sentences_between(self, start: float, end: float) -> range:
        """Those that start in the span."""
        return range(*np.searchsorted(self.transcript.start_seconds, [start, end]))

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
        } | ({"match_score": round(self.matches[0].score, 4)} if self.matches else {})

    def keyframe(self, start: float, end: float) -> int:
        """A shot's best sample: if possible, one that the detector saw and that has movement."""
        inside, rows = self._samples(start, end), self.regions.row_of_sample
        detected = (inside == 0) | (rows[inside] != rows[inside - 1])
        return int(
            inside[np.argmax(self.scores.values[inside] + 2 * detected + self._moving[inside])]
        )

    def best_sample(self) -> int:
        """The one that stands for the whole video, or for its best match."""
        if self.matches:
            return int(self._samples(self.matches[0].best_seconds, 0)[0])
        return int(
            np.argmax(self.scores.values + self._moving - 2 * (self.timeline.flatness > 0.8))
        )

    def seen_in(self, sample: int) -> list[str]:
        return self._leading(self.all_keywords.presence[self.regions.row_of_sample[sample]], 8)

    def name_of(self, start: float, end: float) -> str:
        """What a part of a talk is about, or else what it shows.

        Things that the whole video says or shows count for less.
        """
        if self.talk and (
            title := outline.titles(self.talk, [self._sentences_heard(start, end)])[0]
        ):
            return title
        samples = self._samples(start, end)
        if self.timeline.flatness[samples].min() >= BLANK_FLATNESS:
            return "Blank"
        presence = self.all_keywords.presence[self.regions.row_of_sample[samples]].mean(axis=0)
        words = self._leading(presence * (1 - self._usual / 2), _WORDS_IN_A_NAME)
        return ", ".join(words).capitalize() or "Untitled"

    def _sentences_heard(self, start: float, end: float) -> list[int]:
        words = words_between(self.transcript, start, end)
        return np.unique(self.transcript.sentence_of_word[words.start : words.stop]).tolist()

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
