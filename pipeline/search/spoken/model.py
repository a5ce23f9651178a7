"""The regressions that turn cues into scores. `benchmarks.spoken_search --fit` makes them.

Two questions are kept apart. Where in the talk is the query likeliest to be answered? That is
relevance, and some sentence always wins it. Is the query spoken of there at all? That is presence.

Shapes:  S: sentences    C: the sentence encoder's width
"""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from videograph.pipeline.search.spoken.cues import Comparison, Cues

Weights = dict[str, float]  # by the cue's name
BIAS = "bias"
_SHARPNESS = 2.0  # so that one likely sentence outweighs several middling ones


class Presence(NamedTuple):
    """Logits (S,), which are 0 at the threshold. Either is enough for a match."""

    by_words: np.ndarray
    by_meaning: np.ndarray  # it needs no shared word, so it finds paraphrases and translations


@dataclass(frozen=True)
class SpokenModel:
    relevance_weights: Weights
    presence_by_words: Weights
    presence_by_meaning: Weights
    score_slope: float  # a score is the sigmoid of this times a hit's logit
    common: np.ndarray  # (C,) the mean vector of speech

    @classmethod
    def from_json(cls, text: str) -> "SpokenModel":
        fields = json.loads(text)
        return cls(**fields | {"common": np.array(fields["common"].split(), np.float32)})

    def as_json(self) -> str:
        common = " ".join(f"{value:.4f}" for value in self.common)
        return json.dumps(vars(self) | {"common": common}, indent=2) + "\n"

    def relevance(self, comparison: Comparison) -> np.ndarray:
        """(S,) from 0 to 1: how likely each sentence is to answer the query, beside the best."""
        logits = _weighted_sum(comparison.relevance_cues(), self.relevance_weights).astype(float)
        return np.exp(_SHARPNESS * (logits - logits.max()))

    def presence(self, comparison: Comparison) -> Presence:
        cues = comparison.presence_cues()
        weights = self.presence_by_words, self.presence_by_meaning
        return Presence(*(_weighted_sum(cues, each) for each in weights))


@cache
def shipped_model() -> SpokenModel:
    return SpokenModel.from_json((files(__package__) / "weights.json").read_text("utf-8"))


def _weighted_sum(cues: Cues, weights: Weights) -> np.ndarray:
    terms = [weight * cues[name] for name, weight in weights.items() if name != BIAS]
    return np.sum(terms, axis=0) + weights.get(BIAS, 0.0)
