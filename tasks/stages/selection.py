"""The stage that chooses the shots, and the stages that the exports of a summary read."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import luigi
import numpy as np

from videograph.data.length import Length
from videograph.data.records.cut import Corrections, Cut, Range
from videograph.data.records.summary import Selection
from videograph.pipeline.exports.summary import Summary
from videograph.pipeline.summary import selection
from videograph.pipeline.summary.focus import Focus
from videograph.pipeline.summary.material import Material, Speech
from videograph.tasks.stages.base import Stage
from videograph.tasks.stages.guides import FindKeywords
from videograph.tasks.stages.matching import MatchQuery
from videograph.tasks.stages.passages import MatchSpeech, spoken_hits
from videograph.tasks.stages.scoring import FindShots, FindSlates, ScoreFrames
from videograph.tasks.stages.speech import SpeechStage, Transcribe
from videograph.tasks.stages.talks import ScoreSentences
from videograph.tasks.stages.vision import DetectRegions, EmbedFrames, Probe, SampleFrames


@dataclass(frozen=True)
class MaterialSources:
    """The stages that a selection chooses from, for one video."""

    frames: SampleFrames
    shots: FindShots
    embeddings: EmbedFrames
    slates: FindSlates
    scores: ScoreFrames | None
    transcript: Transcribe
    sentence_scores: ScoreSentences

    @classmethod
    def of(cls, stage: Stage[Any], is_scored: bool = True) -> "MaterialSources":
        """Takes their parameters from another stage of the same video."""
        return cls(
            frames=stage.clone(SampleFrames),
            shots=stage.clone(FindShots),
            embeddings=stage.clone(EmbedFrames),
            slates=stage.clone(FindSlates),
            scores=stage.clone(ScoreFrames) if is_scored else None,
            transcript=stage.clone(Transcribe),
            sentence_scores=stage.clone(ScoreSentences),
        )

    def load(self, scores: np.ndarray | None = None) -> Material:
        """Scores that are given take the place of the stage's."""
        if scores is None:
            assert self.scores
            scores = self.scores.load().values
        speech = Speech(self.transcript.load(), self.sentence_scores.load())
        if hearing := self.transcript.hearing:
            speech = speech.with_wordless(hearing.voice.load())
        return Material.of(
            self.frames.load(),
            self.shots.load(),
            self.embeddings.load().per_sample(),
            scores,
            self.slates.load().is_slate,
            speech,
        )


class SelectShots(SpeechStage[Selection]):
    checkpoint = luigi.Parameter()
    texts = luigi.ListParameter(default=())
    query = luigi.Parameter(default="")
    moment_checkpoint = luigi.Parameter(default="")
    talk_checkpoint = luigi.Parameter(default="")
    length = luigi.Parameter()
    corrections_json = luigi.Parameter(default="{}")
    earlier_pieces = luigi.ListParameter(
        default=(), description="those that a drop must not disturb"
    )

    stage, version = "selection", selection.VERSION

    @property
    def target(self) -> Length:
        return Length.parse(self.length)

    @property
    def corrections(self) -> Corrections:
        return Corrections.from_document(json.loads(self.corrections_json))

    @property
    def matches(self) -> MatchQuery | None:
        return self.clone(MatchQuery) if self.query else None

    @property
    def spoken_matches(self) -> MatchSpeech | None:
        return self.clone(MatchSpeech) if self.query else None

    @property
    def sources(self) -> MaterialSources:
        return MaterialSources.of(self)

    @staticmethod
    def compute(
        sources: MaterialSources,
        matches: MatchQuery | None,
        spoken_matches: MatchSpeech | None,
        target: Length,
        corrections: Corrections,
        earlier_pieces: tuple[Range, ...],
    ) -> Selection:
        material = sources.load()
        return selection.select_shots(
            material,
            target.budget_seconds(material.footage.ticks[-1]),
            Focus.of(matches.load(), spoken_hits(spoken_matches)) if matches else None,
            corrections,
            earlier_pieces,
        )


@dataclass(frozen=True)
class ExportSources:
    """What the exports read beside the cut."""

    info: Probe
    frames: SampleFrames
    regions: DetectRegions
    keywords: FindKeywords
    scores: ScoreFrames
    shots: FindShots
    matches: MatchQuery | None
    spoken_matches: MatchSpeech | None
    transcript: Transcribe
    sentence_scores: ScoreSentences

    @classmethod
    def of(cls, chooser: SelectShots) -> "ExportSources":
        return cls(
            info=chooser.clone(Probe),
            frames=chooser.clone(SampleFrames),
            regions=chooser.clone(DetectRegions),
            keywords=chooser.clone(FindKeywords),
            scores=chooser.clone(ScoreFrames),
            shots=chooser.clone(FindShots),
            matches=chooser.matches,
            spoken_matches=chooser.spoken_matches,
            transcript=chooser.clone(Transcribe),
            sentence_scores=chooser.clone(ScoreSentences),
        )

    def load(self, cut: Cut, formats: list[str]) -> Summary:
        return Summary(
            source=Path(self.info.video),
            query=self.matches.query if self.matches else None,
            info=self.info.load().with_audio_track(
                cut.corrections_of(self.info.content).audio_track
            ),
            timeline=self.frames.load(),
            regions=self.regions.load(),
            all_keywords=self.keywords.load(),
            scores=self.scores.load(),
            cut=cut,
            shot_edges=self.shots.load().edge_seconds,
            frames=self.frames.entry,
            moments=self.matches.load() if self.matches else None,
            spoken_hits=spoken_hits(self.spoken_matches),
            formats=formats,
            transcript=self.transcript.load(),
            sentence_scores=self.sentence_scores.load(),
        )
