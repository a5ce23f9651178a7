"""One query over many videos, in picture and speech: a shortlist, then each video on it."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from heapq import nlargest
from operator import itemgetter
from typing import Generic, Protocol, TypeVar

import numpy as np

from videograph.data.records.passages import Passages
from videograph.data.records.search import MATCH_THRESHOLD, Hit
from videograph.pipeline.search.clips import Clips
from videograph.pipeline.search.spoken.hits import SpokenQuery, said_in

VERSION = 2
_LEAST_SHORTLIST = 40  # videos, for each kind of hit
_SHORTLIST_PER_RESULT = 3  # videos
_TURNS = 3  # a video fills no more than one in this many places, while others have matches left

Key = TypeVar("Key", bound=Hashable)


class Collection(Protocol[Key]):
    """Videos to search, each known by a key: those of a folder, or of the library."""

    def pictured(self, direction: np.ndarray, count: int) -> Sequence[Key]:
        """The videos that have the pictures furthest in this direction, best first."""

    def spoken(self, query: SpokenQuery, count: int) -> Sequence[Key]:
        """The videos in which the query is likeliest to be said, best first."""

    def clips(self, key: Key) -> Clips:
        """One vector a second."""

    def passages(self, key: Key) -> Passages: ...


class Sight(Protocol):
    """What to look for in the picture: a sentence, or another picture."""

    @property
    def direction(self) -> np.ndarray:
        """The pictures that show it lie furthest along this vector."""

    def best_score(self, video: Clips) -> float:
        """That of the first of `seen_in`, which may be quicker to tell."""

    def seen_in(self, video: Clips) -> list[Hit]: ...


@dataclass(frozen=True)
class Found(Generic[Key]):
    hits: list[tuple[Key, Hit]]  # best first
    has_more: bool  # whether other matches were left off the list


def search(
    collection: Collection[Key],
    sight: Sight | None,
    speech: SpokenQuery | None,
    top: int,
    min_score: float = MATCH_THRESHOLD,
) -> Found[Key]:
    """Gives the best matches of both kinds. A kind whose query is None is not searched."""
    seen = seen_matches(collection, sight, top, min_score) if sight else []
    said = said_matches(collection, speech, top, min_score) if speech else []
    return best_of(seen + said, top)


def seen_matches(
    collection: Collection[Key], sight: Sight, top: int, min_score: float
) -> list[tuple[Key, Hit]]:
    """All that could be among the `top`, and one more if there is one."""
    keys = collection.pictured(sight.direction, _shortlist_size(top))
    loaded = ((key, collection.clips(key)) for key in keys)
    scored = ((sight.best_score(video), key, video) for key, video in loaded)
    matches: list[tuple[Key, Hit]] = []
    first_turns: list[float] = []  # the scores that no other video's worse match can displace
    for score, key, video in nlargest(top + 1, scored, key=itemgetter(0)):
        if score < min_score or sum(better >= score for better in first_turns) > top:
            break
        hits = [hit for hit in sight.seen_in(video) if hit.score >= min_score]
        matches += [(key, hit) for hit in hits]
        first_turns += nlargest(_per_turn(top), (hit.score for hit in hits))
    return matches


def said_matches(
    collection: Collection[Key], speech: SpokenQuery, top: int, min_score: float
) -> list[tuple[Key, Hit]]:
    return [
        (key, hit)
        for key in collection.spoken(speech, _shortlist_size(top))
        for hit in said_in(collection.passages(key), speech)
        if hit.score >= min_score
    ]


def best_of(matches: list[tuple[Key, Hit]], top: int) -> Found[Key]:
    matches = sorted(matches, key=lambda match: -match[1].score)
    return Found(_fairly_chosen(matches, top), len(matches) > top)


def _shortlist_size(top: int) -> int:
    return max(_LEAST_SHORTLIST, _SHORTLIST_PER_RESULT * top)


def _per_turn(top: int) -> int:
    return max(1, top // _TURNS)


def _fairly_chosen(matches: list[tuple[Key, Hit]], top: int) -> list[tuple[Key, Hit]]:
    """The videos take turns of a few matches each, so that one does not crowd out the rest."""
    per_turn, taken = _per_turn(top), Counter[Key]()
    turns = []
    for key, _ in matches:
        turns.append(taken[key] // per_turn)
        taken[key] += 1
    return [matches[index] for index in np.sort(np.argsort(turns, kind="stable")[:top])]
