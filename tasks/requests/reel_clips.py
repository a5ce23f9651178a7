"""One clip of a reel: its stages, which are those of its summary, and how they are read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from videograph.data.records.cut import Corrections, Cut, Range
from videograph.data.records.video import Timeline
from videograph.data.records.vision import FrameEmbeddings, Regions
from videograph.pipeline.exports.reel import ReelClip
from videograph.pipeline.exports.summary import Summary
from videograph.pipeline.reel.levels import Scorer, Sketch, clip_levels
from videograph.pipeline.reel.selection import Candidate
from videograph.pipeline.summary import scoring
from videograph.tasks.stages.base import Stage, Value, stages_in
from videograph.tasks.stages.passages import spoken_hits
from videograph.tasks.stages.scoring import ScoreFrames, word_vectors
from videograph.tasks.stages.selection import ExportSources, SelectShots


@dataclass(frozen=True)
class ClipStages:
    name: str  # its path from the folder that holds all the clips
    chooser: SelectShots  # it is never run, and only leads to the other stages

    @property
    def path(self) -> Path:
        return Path(self.chooser.video)

    @property
    def content(self) -> str:
        return str(self.chooser.content)

    @cached_property
    def export_sources(self) -> ExportSources:
        return ExportSources.of(self.chooser)

    @cached_property
    def stages(self) -> list[Stage[Any]]:
        return [*self.chooser.inputs(), *stages_in(self.export_sources)]

    @cached_property
    def recorded_at(self) -> float:
        """By the file's own tag, or else its modification time."""
        return self.read(self.export_sources.info.load).recorded_at or self.path.stat().st_mtime

    def read(self, load: Callable[[], Value]) -> Value:
        """Whatever the cache has dropped meanwhile is made again."""
        return self.chooser.with_repairs(load, self.stages)

    def sketch(self) -> Sketch:
        sources = self.export_sources.scores.sources
        return self.read(
            lambda: Sketch.of(
                sources.frames.load(),
                sources.regions.load(),
                sources.embeddings.load(),
                sources.guide.load().rows if sources.guide else None,
            )
        )

    def candidate(
        self, level: float, corrections: Corrections, earlier_pieces: Sequence[Range]
    ) -> Candidate:
        matches = self.chooser.matches
        return Candidate(
            self.content,
            self.name,
            lambda: self.read(self.chooser.sources.load),
            level,
            (lambda: self.read(matches.load)) if matches else None,
            corrections,
            earlier_pieces,
            self.read(lambda: spoken_hits(self.chooser.spoken_matches)),
        )

    def for_export(self) -> ReelClip:
        def summary_of(cut: Cut) -> Summary:
            return self.read(lambda: self.export_sources.load(cut, []))

        return ReelClip(self.name, self.content, self.recorded_at, summary_of, self.read)


def levels_of(clips: Sequence[ClipStages]) -> np.ndarray:
    return clip_levels([clip.sketch for clip in clips], scorer_of(clips[0].export_sources.scores))


def scorer_of(stage: ScoreFrames) -> Scorer:
    """The stage's model, for records that are in no cache."""
    scorer, words = stage.scorer, word_vectors(stage)

    def score(
        timeline: Timeline, regions: Regions, looks: FrameEmbeddings, guide: np.ndarray | None
    ) -> np.ndarray:
        inputs = scoring.video_inputs(scorer.config, timeline, regions, looks, guide, words)
        return scoring.score_samples(inputs, scorer, stage.backend).values

    return score
