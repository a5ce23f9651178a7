"""What is said in a video, in the form that a search reads.

Shapes:  S: sentences    C: the sentence encoder's width
"""

from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from videograph.data.records.search import Hit


@dataclass(frozen=True)
class Passages:
    """A transcript's sentences, in time order, with any that is too long for a hit divided.

    A video without speech has none. `words` and `terms` each hold the whole talk as one string,
    with a space before and after every word, so that a phrase is found across sentences.
    """

    sentences: list[str]
    start_seconds: np.ndarray  # (S,)
    end_seconds: np.ndarray  # (S,)
    vectors: np.ndarray  # (S, C) int8. Times its scale, a row is a unit vector.
    vector_scales: np.ndarray  # (S,) float32
    worth: np.ndarray  # (S,) float32: how much each says, as the log of one plus its word count
    language: str  # in which its numbers were read, such as "en", or ""
    words: str  # as they were said, without case, accents or punctuation
    word_offsets: np.ndarray  # (S,) int32: where each sentence starts in `words`
    terms: str  # the words' stems, with numbers as digits. A full-text index takes this.
    term_offsets: np.ndarray  # (S,) int32

    def __len__(self) -> int:
        return len(self.sentences)

    def unit_vectors(self) -> np.ndarray:
        """(S, C) float32."""
        return self.vectors * self.vector_scales[:, None]


@dataclass(frozen=True)
class SpokenHits:
    """Where a query may be said in one video, best first, as the cache holds them."""

    rows: list[list[Any]]  # the fields of each `Hit`

    @classmethod
    def of(cls, hits: list[Hit]) -> "SpokenHits":
        return cls([list(astuple(hit)) for hit in hits])

    def hits(self) -> list[Hit]:
        return [Hit(*row) for row in self.rows]
