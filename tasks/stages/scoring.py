"""The tasks that turn a video's description into scores, shots and a selection."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import luigi

from videograph.data.cache.entries import Entry, EntryWriter
from videograph.data.length import Length
from videograph.data.records.search import Moments
from videograph.data.records.summary import Scores
from videograph.data.records.video import Timeline
from videograph.data.records.vision import FrameEmbeddings, Regions, Shots, TextEmbeddings
from videograph.data.vocabulary import object_names
from videograph.models.videograph.checkpoint import SummaryCheckpoint
from videograph.models.videograph.config import NetworkConfig
from videograph.models.videograph.inputs import VideoInputs
from videograph.pipeline.summary import scoring, selection
from videograph.pipeline.summary.corrections import Corrections
from videograph.pipeline.summary.cues import WordVectors
from videograph.pipeline.summary.focus import Focus
from videograph.pipeline.vision import shots
from videograph.pipeline.vision.encoders import clip_on
from videograph.tasks.stages.base import AnalysisTask, Stage
from videograph.tasks.stages.guides import EmbedCaptions, EmbedKeywords, EmbedTexts
from videograph.tasks.stages.matching import MatchQuery
from videograph.tasks.stages.parameters import PathParameter
from videograph.tasks.stages.vision import DetectRegions, EmbedFrames, EncoderStage, SampleFrames


def word_vectors(task: AnalysisTask) -> WordVectors:
    vectors = clip_on(task.backend).name_vectors
    return WordVectors(vectors(object_names()), vectors(task.region_detector.vocabulary))


@dataclass(frozen=True)
class ScorerSources:
    """The stages that feed VideoGraph for one video, in use and in training alike."""

    frames: SampleFrames
    config: NetworkConfig
    texts: tuple[str, ...] = ()  # the user's title or captions

    def tasks(self) -> list[Stage]:
        tasks = [self.frames, self.frames.clone(DetectRegions), self.frames.clone(EmbedFrames)]
        if self.texts:
            return [*tasks, self.frames.clone(EmbedTexts, texts=self.texts)]
        guide = {"words": EmbedKeywords, "sentences": EmbedCaptions}.get(self.config.guide)
        return [*tasks, self.frames.clone(guide)] if guide else tasks

    def load(self) -> VideoInputs:
        frames, regions, embeddings, *guide = (task.entry for task in self.tasks())
        return scoring.video_inputs(
            self.config,
            frames.load(Timeline),
            regions.load(Regions),
            embeddings.load(FrameEmbeddings),
            guide[0].load(TextEmbeddings).rows if guide else None,
            word_vectors(self.frames),
        )


class FindShots(Stage):
    stage, version = "shots", shots.VERSION

    def inputs(self) -> list[Stage]:
        return [self.clone(SampleFrames), self.clone(EmbedFrames)]

    def compute(self, writer: EntryWriter, *inputs: Entry) -> None:
        timeline, embeddings = inputs[0].load(Timeline), inputs[1].load(FrameEmbeddings)
        writer.put_record(shots.find_shots(timeline, embeddings))


class _Scored(Stage):
    checkpoint = PathParameter()
    weights = luigi.Parameter(description="the hash of the checkpoint")
    texts = luigi.ListParameter(default=())


class ScoreFrames(_Scored, EncoderStage):
    stage, version = "scores", scoring.VERSION
    activity, cost = "Scoring frames", 3

    def sources(self) -> ScorerSources:
        config = SummaryCheckpoint.open(Path(self.checkpoint)).config
        return ScorerSources(self.clone(SampleFrames), config, tuple(self.texts))

    def inputs(self) -> list[Stage]:
        return self.sources().tasks()

    def settings(self) -> list[Any]:
        return [self.weights]

    def compute(self, writer: EntryWriter, *inputs: Entry) -> None:
        checkpoint = SummaryCheckpoint.open(Path(self.checkpoint))
        writer.put_record(scoring.score_samples(self.sources().load(), checkpoint, self.backend))


class SelectShots(_Scored):
    stage, version = "selection", selection.VERSION
    length = luigi.Parameter()
    keep = luigi.Parameter(default="")
    drop = luigi.Parameter(default="")
    query = luigi.Parameter(default="", description="with these three, `MatchQuery` steers it")
    finder = PathParameter(default="")
    finder_weights = luigi.Parameter(default="")

    def inputs(self) -> list[Stage]:
        kinds = (SampleFrames, FindShots, EmbedFrames, ScoreFrames)
        return [self.clone(kind) for kind in (*kinds, *([MatchQuery] if self.query else []))]

    def settings(self) -> list[Any]:
        return [vars(Length.parse(self.length)), vars(Corrections.parse(self.keep, self.drop))]

    def compute(self, writer: EntryWriter, *inputs: Entry) -> None:
        timeline = inputs[0].load(Timeline)
        focus = Focus.of(inputs[4].load(Moments)) if self.query else None
        chosen = selection.select_shots(
            timeline,
            inputs[1].load(Shots),
            inputs[2].load(FrameEmbeddings),
            inputs[3].load(Scores),
            Length.parse(self.length).budget_seconds(timeline.duration_seconds),
            focus,
            Corrections.parse(self.keep, self.drop),
        )
        writer.put_record(chosen)
