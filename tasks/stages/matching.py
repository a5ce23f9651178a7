"""The task that looks for a query in one video. It never needs the detector."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import luigi

from videograph.data.cache.entries import Entry, EntryWriter
from videograph.data.errors import InputError
from videograph.data.records.video import Timeline
from videograph.data.records.vision import FrameEmbeddings
from videograph.models.embedding.clip import Clip
from videograph.models.qd_detr.checkpoint import MomentCheckpoint
from videograph.pipeline.search import moments as search
from videograph.pipeline.search.clips import Clips, Query, clean_query
from videograph.pipeline.search.compatibility import check_fits
from videograph.pipeline.vision.encoders import clip_on
from videograph.tasks.stages.base import AnalysisTask, Stage
from videograph.tasks.stages.parameters import PathParameter
from videograph.tasks.stages.vision import (
    EmbedGlanceCentres,
    EmbedGlances,
    EncoderStage,
    SampleFrames,
)


def embedding_kind(framing: str) -> type[EmbedGlances]:
    return EmbedGlanceCentres if framing == "centre" else EmbedGlances


@dataclass(frozen=True)
class EmbeddedVideo:
    """Reads from the cache what a search needs of one video."""

    embedder: EmbedGlances

    def embeddings(self) -> FrameEmbeddings:
        return self.embedder.entry.load(FrameEmbeddings)

    def clips(self, clip_seconds: float) -> Clips:
        timeline = self.embedder.clone(SampleFrames).entry.load(Timeline)
        edges = timeline.duration_seconds, timeline.cut_seconds
        return Clips.of_samples(self.embeddings(), clip_seconds, *edges)


def match_settings(task: AnalysisTask, query: str, checkpoint_path: str) -> dict[str, str]:
    """Checks what the user gave, and turns it into the parameters of `MatchQuery`."""
    query = clean_query(query)
    checkpoint = MomentCheckpoint.choose(checkpoint_path)
    check_fits(checkpoint, clip_on(task.backend))
    if not checkpoint.config.finds_moments:
        raise InputError("the checkpoint detects highlights only; give one with a decoder")
    return {"query": query, "finder": str(checkpoint.path), "finder_weights": checkpoint.digest}


class MatchQuery(EncoderStage):
    query = luigi.Parameter()
    finder = PathParameter(description="QD-DETR's checkpoint")
    finder_weights = luigi.Parameter(description="its hash")

    stage, version = "moments", search.VERSION
    activity, cost = "Searching", 3

    def _embedder(self) -> EmbedGlances:
        return self.clone(embedding_kind(MomentCheckpoint.choose(self.finder).features["framing"]))

    def inputs(self) -> list[Stage]:
        return [self.clone(SampleFrames), self._embedder()]

    def settings(self) -> list[Any]:
        return [self.query, self.finder_weights]

    def compute(self, writer: EntryWriter, *inputs: Entry) -> None:
        checkpoint = MomentCheckpoint.choose(self.finder)
        video = EmbeddedVideo(self._embedder()).clips(checkpoint.config.clip_seconds)
        pair = video, encoded_query(clip_on(self.backend), self.query)
        run = checkpoint.runner(self.backend.device)
        writer.put_record(next(search.search(run, checkpoint.config, [pair])))


@lru_cache(maxsize=1)
def encoded_query(clip: Clip, query: str) -> Query:
    vectors, states = clip.encode_tokens([query])
    return Query(vectors[0], states[0])
