"""A labelled talk, as training and evaluation take it.

Shapes:  S: sentences    Q: queries    C: the sentence encoder's width
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from videograph.data.datasets.talks import PickedTalk
from videograph.data.records.speech import SentenceScores
from videograph.models.videograph.inputs import VideoInputs
from videograph.pipeline.talks.reading import Reading
from videograph.pipeline.talks.scoring import describe_talk, talk_inputs

_LONGEST_SECONDS = 20.0  # a longer sentence weighs no more


@dataclass(frozen=True)
class TalkExample:
    talk: PickedTalk
    reading: Reading
    guide: np.ndarray  # (C,)
    query_vectors: np.ndarray  # (Q, C)

    @cached_property
    def inputs(self) -> VideoInputs:
        return talk_inputs(self.talk.transcript, self.reading, self.guide)

    @cached_property
    def description(self) -> SentenceScores:
        return describe_talk(self.talk.transcript, self.reading)

    @cached_property
    def targets(self) -> np.ndarray:
        """(S,) how much of each sentence people picked."""
        return self.talk.picks.shares_of(self.talk.transcript).astype(np.float32)

    @cached_property
    def weights(self) -> np.ndarray:
        """(S,) in the loss. A cut is measured in seconds, so "Okay." counts for little."""
        seconds = self.talk.transcript.end_seconds - self.talk.transcript.start_seconds
        return np.sqrt(seconds.clip(max=_LONGEST_SECONDS)).astype(np.float32)
