"""What training and evaluation on talks share: the user's picks, and the tasks that read them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import luigi
import numpy as np

from videograph.data.cache.entries import Entry, make_key
from videograph.data.datasets.talks import PickedTalk, read_talks
from videograph.data.errors import InputError
from videograph.models.sentences.encoder import SentenceEncoder, sentence_encoder_on
from videograph.pipeline.options import SummaryDataOptions
from videograph.pipeline.research.talks.examples import TalkExample
from videograph.pipeline.research.talks.settings import TRAINING_VERSION, TalkRecipe
from videograph.pipeline.talks import reading, scoring
from videograph.tasks.parameters import with_options
from videograph.tasks.stages.base import AnalysisTask


@dataclass(frozen=True)
class _LabelledReading(reading.Reading):
    guide: np.ndarray
    query_vectors: np.ndarray


class ReadTalk(AnalysisTask):
    """Encodes one talk's sentences, title and queries, which is most of the work of training."""

    key = luigi.Parameter(description="of those texts and the encoder")

    activity, cost = "Reading talks", 10
    talk: PickedTalk

    @property
    def entry(self) -> Entry:
        return Entry(Path(self.cache), "talks", self.key)

    def output(self) -> luigi.LocalTarget:
        return luigi.LocalTarget(self.entry.path)

    def run(self) -> None:
        encoder, talk = sentence_encoder_on(self.backend), self.talk
        read = reading.read_talk(talk.transcript, encoder)
        guide = encoder.encode([talk.title])[0] if talk.title else read.subject
        queries = encoder.encode([query for query, _ in talk.queries])
        self.entry.save(_LabelledReading(**vars(read), guide=guide, query_vectors=queries))

    def example(self, talk: PickedTalk) -> TalkExample:
        """Talks with the same words share this task, and may differ in their picks."""
        read = self.entry.load(_LabelledReading)
        return TalkExample(talk, read, read.guide, read.query_vectors)


@with_options(SummaryDataOptions)
class TalkDataTask(AnalysisTask):
    @property
    def encoder(self) -> SentenceEncoder:
        return sentence_encoder_on(self.backend)

    @cached_property
    def talks(self) -> list[PickedTalk]:
        return [talk for path in self.data for talk in read_talks(Path(path))]

    @cached_property
    def recipe(self) -> TalkRecipe:
        if self.guide or (self.preset, self.objective) != ("default", "scores"):
            raise InputError(
                "--guide, --preset and --objective are for videos; for talks, use --set"
            )
        return TalkRecipe.with_changes(self.set)

    @cached_property
    def readers(self) -> list[ReadTalk]:
        readers = []
        for talk in self.talks:
            texts = talk.transcript.sentences, talk.title, [query for query, _ in talk.queries]
            key = make_key(reading.VERSION, self.key_of(self.encoder), texts)
            readers.append(self.clone(ReadTalk, key=key))
            readers[-1].talk = talk
        return readers

    @cached_property
    def examples(self) -> list[TalkExample]:
        return [reader.example(talk) for reader, talk in zip(self.readers, self.talks, strict=True)]

    @cached_property
    def data_key(self) -> str:
        """Changes with any talk's words, times or labels."""
        times = [
            [talk.transcript.start_seconds, talk.transcript.end_seconds, talk.picks.spans]
            + [answer.spans for _, answer in talk.queries]
            for talk in self.talks
        ]
        return make_key(
            scoring.VERSION,
            [reader.key for reader in self.readers],
            [[array.tolist() for array in arrays] for arrays in times],
            [talk.duration_seconds for talk in self.talks],
        )

    def training_key(self) -> str:
        return make_key(TRAINING_VERSION, self.data_key, self.recipe.as_dict())
