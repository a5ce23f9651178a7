"""Queries put to talks, for fitting and measuring the search of speech."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from videograph.data.datasets.talks import PickedTalk, Picks
from videograph.data.records.passages import Passages
from videograph.models.sentences.encoder import SentenceEncoder
from videograph.pipeline.search.spoken.query import SpokenQuery
from videograph.pipeline.search.spoken.spelling import words_of
from videograph.pipeline.talks.terms import everyday_words

_SHORT_QUERY_WORDS = (1, 2, 3)  # the lengths that shortened queries take in turn
_UNRELATED_PER_TALK = 15  # queries of each kind
_EXCERPT_SECONDS = (40, 400)  # the least and the most


@dataclass(frozen=True)
class Trial:
    kind: str  # trials of one kind are reported together
    talk: PickedTalk
    passages: Passages
    text: str
    query: SpokenQuery
    answer: Picks | None  # None for a query that is unrelated to the talk

    @property
    def is_short(self) -> bool:
        return len(self.query.whole.words) <= max(_SHORT_QUERY_WORDS)

    def is_touched(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Whether each stretch overlaps a span that supports the query."""
        if self.answer is None:
            return np.zeros(len(starts), bool)
        return self.answer.seconds_within(starts, ends) > 0.05  # not just a rounding error


def make_trials(
    talks: Sequence[tuple[PickedTalk, Passages]],
    unrelated: Mapping[str, Sequence[str]],
    encoder: SentenceEncoder,
) -> list[Trial]:
    """Each talk gets its queries, whole and shortened, and a seeded sample of unrelated ones.

    Those are the `unrelated` texts, by their kind, and the queries of the other data sets' talks.
    """
    encoded = cache(lambda text: SpokenQuery.of(text, encoder))
    forms = {
        text: {"whole": text, "short": _shortened(text, number, encoder)}
        for number, text in enumerate(text for talk, _ in talks for text, _ in talk.queries)
    }
    random, trials = np.random.default_rng(0), []
    for talk, passages in talks:
        asked: list[tuple[str, str, Picks | None]] = [
            (f"{talk.dataset}, {form}", text, answer)
            for whole, answer in talk.queries
            for form, text in forms[whole].items()
        ]
        foreign = [
            t for other, _ in talks if other.dataset != talk.dataset for t, _ in other.queries
        ]
        pools = {f"other talks, {f}": [forms[t][f] for t in foreign] for f in ("whole", "short")}
        for kind, pool in (pools | dict(unrelated)).items():
            asked += [
                (kind, pool[n], None) for n in random.permutation(len(pool))[:_UNRELATED_PER_TALK]
            ]
        trials += [
            Trial(kind, talk, passages, text, encoded(text), answer) for kind, text, answer in asked
        ]
    return trials


def on_excerpts(trials: Sequence[Trial]) -> list[Trial]:
    """The same queries on a few minutes of their talks, since most videos are not an hour long.

    If the query has an answer, the excerpt holds some of it.
    """
    random, excerpts = np.random.default_rng(0), []
    for trial in trials:
        starts, ends = trial.passages.start_seconds, trial.passages.end_seconds
        answers = np.flatnonzero(trial.is_touched(starts, ends))
        inside = random.choice(answers if len(answers) else len(starts))
        seconds = np.exp(random.uniform(*np.log(_EXCERPT_SECONDS)))
        start = starts[inside] - random.uniform(0, seconds)
        part = _excerpt(trial.passages, *starts.searchsorted([start, start + seconds]).tolist())
        excerpts.append(replace(trial, kind=f"{trial.kind}, excerpts", passages=part))
    return excerpts


def _excerpt(passages: Passages, first: int, stop: int) -> Passages:
    arrays = {name: value for name, value in vars(passages).items() if not isinstance(value, str)}
    fields = {name: value[first:stop] for name, value in arrays.items()}
    for text, offsets in (("words", "word_offsets"), ("terms", "term_offsets")):
        edges = np.append(arrays[offsets], len(getattr(passages, text)) - 1)
        fields[text] = getattr(passages, text)[edges[first] : edges[stop] + 1]
        fields[offsets] = fields[offsets] - edges[first]
    return replace(passages, **fields)


def _shortened(text: str, number: int, encoder: SentenceEncoder) -> str:
    """Its rarest words, in their order. People type less than a sentence of an abstract."""
    words = [word for word in dict.fromkeys(words_of(text)) if word not in everyday_words()]
    count = _SHORT_QUERY_WORDS[number % len(_SHORT_QUERY_WORDS)]
    rarest = sorted(words, key=encoder.rarity, reverse=True)[:count]
    return " ".join(word for word in words if word in rarest) or text
