"""The stages that turn a video's description into scores and shots."""

from dataclasses import dataclass
from pathlib import Path

import luigi

from videograph.data.records.summary import Scores
from videograph.data.records.vision import Shots, Slates, TextEmbeddings
from videograph.data.vocabulary import object_names
from videograph.models.embedding.clip import Clip
from videograph.models.videograph.checkpoint import SummaryCheckpoint
from videograph.models.videograph.config import NetworkConfig
from videograph.models.videograph.inputs import VideoInputs
from videograph.pipeline.summary import scoring
from videograph.pipeline.summary.cues import WordVectors
from videograph.pipeline.vision import shots, slates
from videograph.tasks.stages.base import AnalysisTask, Stage
from videograph.tasks.stages.guides import EmbedCaptions, EmbedKeywords, EmbedTexts
from videograph.tasks.stages.vision import DetectRegions, EmbedFrames, EncoderStage, SampleFrames


def word_vectors(task: AnalysisTask) -> WordVectors:
    vectors = task.clip.name_vectors
    everyday, detected = vectors(object_names()), vectors(task.region_detector.vocabulary)
    return WordVectors(everyday, detected, task.clip.spec.scale)


@dataclass(frozen=True)
class ScorerSources:
    """The stages that feed VideoGraph for one video, in use and in training alike."""

    frames: SampleFrames
    regions: DetectRegions
    embeddings: EmbedFrames
    guide: Stage[TextEmbeddings] | None

    @classmethod
    def of(cls, frames: SampleFrames, guide: str, texts: tuple[str, ...] = ()) -> "ScorerSources":
        """`texts` are the user's own words, which take the place of the video's."""
        from_video = {"words": EmbedKeywords, "sentences": EmbedCaptions}.get(guide)
        kind = EmbedTexts if texts else from_video
        embedded_guide = kind and frames.clone(kind, texts=texts)
        return cls(frames, frames.clone(DetectRegions), frames.clone(EmbedFrames), embedded_guide)

    def load(self, config: NetworkConfig) -> VideoInputs:
        return scoring.video_inputs(
            config,
            self.frames.load(),
            self.regions.load(),
            self.embeddings.load(),
            self.guide.load().rows if self.guide else None,
            word_vectors(self.frames),
        )


class FindShots(Stage[Shots]):
    stage, version = "shots", shots.VERSION

    @staticmethod
    def compute(frames: SampleFrames, embeddings: EmbedFrames, clip: Clip) -> Shots:
        return shots.find_shots(frames.load(), embeddings.load(), clip.spec.scale)


class FindSlates(EncoderStage[Slates]):
    stage, version = "slates", slates.VERSION

    @staticmethod
    def compute(frames: SampleFrames, embeddings: EmbedFrames, clip: Clip) -> Slates:
        timeline = frames.load()
        return slates.find_slates(timeline, slates.slate_cues(timeline, embeddings.load(), clip))


class ScoreFrames(EncoderStage[Scores]):
    checkpoint = luigi.Parameter()
    texts = luigi.ListParameter(default=())

    stage, version = "scores", scoring.VERSION
    activity, cost = "Scoring frames", 3

    @property
    def scorer(self) -> SummaryCheckpoint:
        return SummaryCheckpoint.open(Path(self.checkpoint))

    @property
    def sources(self) -> ScorerSources:
        return ScorerSources.of(self.clone(SampleFrames), self.scorer.config.guide, self.texts)

    @staticmethod
    def compute(sources: ScorerSources, scorer: SummaryCheckpoint, clip: Clip) -> Scores:
        return scoring.score_samples(sources.load(scorer.config), scorer, clip.backend)
