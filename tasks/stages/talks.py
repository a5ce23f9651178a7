"""The stage that scores what is said."""

import luigi

from videograph.data.records.speech import SentenceScores
from videograph.models.sentences.checkpoint import TalkCheckpoint
from videograph.models.sentences.encoder import SentenceEncoder, sentence_encoder_on
from videograph.pipeline.talks import reading, scoring
from videograph.tasks.stages.speech import SpeechStage, Transcribe


class ScoreSentences(SpeechStage[SentenceScores]):
    texts = luigi.ListParameter(default=(), description="the user's title, query or captions")
    query = luigi.Parameter(default="")
    talk_checkpoint = luigi.Parameter(default="", description="empty for the shipped one")

    stage, version = "sentence_scores", reading.VERSION + scoring.VERSION
    activity, cost = "Scoring sentences", 5

    @property
    def encoder(self) -> SentenceEncoder:
        return sentence_encoder_on(self.backend)

    @property
    def scorer(self) -> TalkCheckpoint:
        return scoring.choose_talk_checkpoint(self.talk_checkpoint, self.encoder)

    @property
    def title(self) -> str:
        """Many texts are captions, which say no more than the talk's own terms do."""
        return self.texts[0] if len(self.texts) == 1 and not self.query else ""

    @staticmethod
    def compute(
        transcript: Transcribe,
        title: str,
        query: str,
        scorer: TalkCheckpoint,
        encoder: SentenceEncoder,
    ) -> SentenceScores:
        return scoring.score_sentences(transcript.load(), title, query, scorer, encoder)
