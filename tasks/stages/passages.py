"""The stages that search what is said in one video."""

from videograph.data.records.passages import Passages
from videograph.models.sentences.encoder import SentenceEncoder, sentence_encoder_on
from videograph.pipeline.search.spoken import passages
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
