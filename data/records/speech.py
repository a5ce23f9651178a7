"""What is heard in a video.

Shapes:  V: stretches of voice    S: sentences    P: pauses inside sentences    C: cues
         W: words
"""

from dataclasses import dataclass, field, replace

import numpy as np


@dataclass(frozen=True)
class VoiceActivity:
    """Where someone is speaking. Stretches are in time order, and do not overlap."""

    start_seconds: np.ndarray  # (V,)
    end_seconds: np.ndarray  # (V,)


@dataclass(frozen=True)
class Subtitles:
    """The cues of the subtitles that were chosen for a video, on its clock. There may be none."""

    texts: list[str]
    cue_seconds: np.ndarray  # (C, 2) start and end
    language: str  # or "", if they do not say
    problems: list[str]  # why others were passed over, if they could not be read


@dataclass(frozen=True)
class Transcript:
    """Whole sentences, in time order. They do not overlap, and their times have no padding.

    A video without speech has none.
    """

    sentences: list[str]
    start_seconds: np.ndarray  # (S,)
    end_seconds: np.ndarray  # (S,)
    # (P, 2) start and end: where a long sentence may be divided. One with no length is only a
    # punctuation mark or the end of a cue.
    pause_seconds: np.ndarray
    language: str = ""  # such as "en", if it is known
    # The same text by words, each with the space before it. Times inside a phrase are estimates.
    words: list[str] = field(default_factory=list)
    word_seconds: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))  # (W, 2)
    sentence_of_word: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # (W,)

    def __len__(self) -> int:
        return len(self.sentences)

    def until(self, seconds: float) -> "Transcript":
        """Without what lies past the end of the video."""
        count = int(np.searchsorted(self.start_seconds, seconds))
        word_count = int(np.searchsorted(self.sentence_of_word, count))
        return replace(
            self,
            sentences=self.sentences[:count],
            start_seconds=self.start_seconds[:count],
            end_seconds=self.end_seconds[:count].clip(max=seconds),
            pause_seconds=self.pause_seconds[self.pause_seconds[:, 1] < seconds],
            words=self.words[:word_count],
            word_seconds=self.word_seconds[:word_count].clip(max=seconds),
            sentence_of_word=self.sentence_of_word[:word_count],
        )


@dataclass(frozen=True)
class SentenceScores:
    values: np.ndarray  # (S,) how likely a person is to pick each for a summary, 0 to 1
    leans_back: np.ndarray  # (S,) whether it makes sense only after the one before ("And so this")
    part_of_sentence: np.ndarray  # (S,) the number of its part of the talk, rising from 0
    # pipeline/talks/outline.py makes keywords and titles from these two.
    terms_of_sentence: list[list[str]] = field(default_factory=list)
    term_weights: dict[str, float] = field(default_factory=dict)  # 0 to 1; rare terms weigh more
