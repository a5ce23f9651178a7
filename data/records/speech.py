"""What is heard in a video.

Shapes:  V: stretches of voice    S: sentences    P: pauses inside sentences
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class VoiceActivity:
    """Where someone is speaking. Stretches are in time order, and do not overlap."""

    start_seconds: np.ndarray  # (V,)
    end_seconds: np.ndarray  # (V,)


@dataclass(frozen=True)
class Transcript:
    """Whole sentences, in time order. They do not overlap, and their times have no padding.

    A video without speech has none.
    """

    sentences: list[str]
    start_seconds: np.ndarray  # (S,)
    end_seconds: np.ndarray  # (S,)
    pause_seconds: np.ndarray  # (P, 2) start and end: where a long sentence may be divided
    language: str = ""  # such as "en", if it is known

    def __len__(self) -> int:
        return len(self.sentences)


@dataclass(frozen=True)
class SentenceScores:
    values: np.ndarray  # (S,) how likely a person is to pick each for a summary, 0 to 1
    leans_back: np.ndarray  # (S,) whether it makes sense only after the one before ("And so this")
    part_of_sentence: np.ndarray  # (S,) the number of its part of the talk, rising from 0
