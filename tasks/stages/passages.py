"""The stages that search what is said in one video."""

from functools import lru_cache

import luigi

from videograph.data.records.passages import Passages, SpokenHits
from videograph.data.records.search import Hit
from videograph.models.sentences.encoder import SentenceEncoder, sentence_encoder_on
from videograph.pipeline.search.spoken import hits, passages
from videograph.tasks.stages.speech import SpeechStage, Transcribe


class EmbedSpeech(SpeechStage[Passages]):
    stage, version = "passages", passages.VERSION
    activity, cost = "Reading the speech", 5

    @property
    def encoder(self) -> SentenceEncoder:
        return sentence_encoder_on(self.backend)

    @staticmethod
    def compute(transcript: Transcribe, encoder: SentenceEncoder) -> Passages:
        return passages.prepare_passages(transcript.load(), encoder)


class MatchSpeech(SpeechStage[SpokenHits]):
    """It is empty with no speech, and under --ignore-speech."""

    query = luigi.Parameter()

    stage, version = "spoken_hits", hits.VERSION
    activity, cost = "Searching the speech", 1

    @property
    def encoder(self) -> SentenceEncoder:
        return sentence_encoder_on(self.backend)

    @staticmethod
    def compute(speech: EmbedSpeech, query: str, encoder: SentenceEncoder) -> SpokenHits:
        said = speech.load()
        return SpokenHits.of(hits.said_in(said, _encoded(query, encoder)) if len(said) else [])


def spoken_hits(stage: MatchSpeech | None) -> list[Hit]:
    """There is no stage without a query."""
    return stage.load().hits() if stage else []


_encoded = lru_cache(maxsize=1)(hits.SpokenQuery.of)  # a folder's videos share one query
