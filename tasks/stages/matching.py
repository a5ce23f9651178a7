"""The stage that looks for a query in one video. It never needs the detector."""

from dataclasses import dataclass

import luigi

from videograph.data.errors import InputError
from videograph.data.records.search import Moments
from videograph.data.records.vision import FrameEmbeddings
from videograph.models.embedding.clip import Clip
from videograph.models.qd_detr.checkpoint import MomentCheckpoint
from videograph.pipeline.search import moments
from videograph.pipeline.search.clips import Clips
from videograph.pipeline.search.compatibility import check_fits
from videograph.pipeline.search.seen import Description
from videograph.tasks.stages.base import AnalysisTask, Stage
from videograph.tasks.stages.vision import (
    EmbedGlanceCentres,
    EmbedGlances,
    EncoderStage,
    SampleFrames,
)


@dataclass(frozen=True)
class EmbeddedVideo:
    """The stages that a search reads for one video."""

    frames: SampleFrames
    embedder: Stage[FrameEmbeddings]

    @classmethod
    def of(cls, frames: SampleFrames, framing: str) -> "EmbeddedVideo":
        return cls(
            frames, frames.clone(EmbedGlanceCentres if framing == "centre" else EmbedGlances)
        )

    def embeddings(self) -> FrameEmbeddings:
        return self.embedder.load()

    def clips(self, clip_seconds: float = 1.0) -> Clips:
        timeline = self.frames.load()
        edges = timeline.duration_seconds, timeline.cut_seconds
        return Clips.of_samples(self.embeddings(), clip_seconds, *edges)


def choose_finder(task: AnalysisTask, path: str) -> MomentCheckpoint:
    """The user's QD-DETR or the shipped one, if it can search our features."""
    checkpoint = MomentCheckpoint.choose(path)
    check_fits(checkpoint, task.clip)
    if not checkpoint.config.finds_moments:
        raise InputError("the checkpoint detects highlights only; give one with a decoder")
    return checkpoint


class MatchQuery(EncoderStage[Moments]):
    query = luigi.Parameter()
    moment_checkpoint = luigi.Parameter(default="")

    stage, version = "moments", moments.VERSION
    activity, cost = "Searching", 3

    @property
    def finder(self) -> MomentCheckpoint:
        return choose_finder(self, self.moment_checkpoint)

    @property
    def embedded(self) -> EmbeddedVideo:
        return EmbeddedVideo.of(self.clone(SampleFrames), self.finder.features["framing"])

    @staticmethod
    def compute(
        embedded: EmbeddedVideo, query: str, finder: MomentCheckpoint, clip: Clip
    ) -> Moments:
        return Description.of(query, finder, clip).moments_in(embedded.clips())
