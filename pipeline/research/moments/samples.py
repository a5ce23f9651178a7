"""What QD-DETR trains on: windows of annotated videos, and spliced clips."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from videograph.data.datasets.moments import RATED_CLIP_SECONDS
from videograph.data.records.video import SAMPLES_PER_SECOND, glanced_samples
from videograph.data.records.vision import FrameEmbeddings
from videograph.models.qd_detr.config import MomentConfig
from videograph.models.qd_detr.losses import RANKS
from videograph.pipeline.research.moments.evaluation import Case
from videograph.pipeline.research.moments.splicing import (
    SHORT_SHOTS_CHANCE,
    Splice,
    as_one_film,
    draw_splice,
    with_transitions,
)
from videograph.pipeline.search.clips import Clips, Query

_BANK_STRIDE = 2  # one picture in this many goes into a bank
_FILM_CHANCE = 0.5  # that a splice is made to look like the shots of one film
_SINGLE_TAKE_CHANCE = 0.3  # that such a film's joins are not marked as cuts
_FILM_SHORT_SHOTS_CHANCE = 0.85  # that such a film has only short shots
_FILM_CAPTIONS = 8  # how many captions are drawn for a film, of which the most visual is used


@dataclass(frozen=True)
class Sample:
    window: tuple[np.ndarray, np.ndarray]  # as `Clips.window` gives it
    query: Query
    moments: np.ndarray | None  # (count, 2) shares of the window; None where only ranks are known
    ranks: np.ndarray  # how relevant each clip is, from 0 to RANKS
    videos: frozenset[str]  # what it shows, so that a negative query comes from elsewhere


@dataclass(frozen=True)
class CaptionedClips:
    vectors: Sequence[np.ndarray]  # CLIP's, for each sample
    cut_seconds: Sequence[np.ndarray]
    captions: Sequence[Sequence[Query]]

    @cached_property
    def sample_counts(self) -> list[int]:
        return list(map(len, self.vectors))

    def draw(self, clip_count: int, config: MomentConfig, random: np.random.Generator) -> Sample:
        """A new spliced video of about `clip_count` of the network's clips, and a query for it."""
        length = int(clip_count * config.clip_seconds * SAMPLES_PER_SECOND)
        is_film = random.random() < _FILM_CHANCE
        short_shots_chance = _FILM_SHORT_SHOTS_CHANCE if is_film else SHORT_SHOTS_CHANCE
        splice = draw_splice(self.sample_counts, length, random, short_shots_chance)
        vectors = splice.gather(self.vectors)
        if is_film:
            look = self.vectors[int(random.integers(len(self.vectors)))].mean(axis=0)
            vectors = as_one_film(splice, vectors, look, random)
        vectors, joins = with_transitions(splice, vectors, random)
        if is_film and random.random() < _SINGLE_TAKE_CHANCE:
            joins = joins[:0]
        video = self.as_video(splice, vectors, joins, config.clip_seconds)
        captions = self.captions[splice.target]
        query = captions[int(random.integers(len(captions)))]
        if is_film:
            # Many captions tell of speech or plot. In a film only what is seen sets a shot apart.
            order = random.permutation(len(captions))[:_FILM_CAPTIONS]
            drawn = [captions[index] for index in order]
            similarity = vectors @ np.stack([caption.vector for caption in drawn]).T
            on_target = similarity[splice.clips == splice.target].mean(axis=0)
            # How well a caption fits the target, plus how much better than it fits the whole video.
            query = drawn[int((2 * on_target - similarity.mean(axis=0)).argmax())]
        names = frozenset(map(clip_name, np.unique(splice.clips)))
        return _sample(video, 0, len(video), query, splice.target_windows(), None, names)

    def as_video(
        self, splice: Splice, vectors: np.ndarray, joins: np.ndarray, clip_seconds: float
    ) -> Clips:
        """As a search would see it. `joins` are those that count as cuts."""
        embeddings = FrameEmbeddings(glanced_samples(len(vectors)), vectors)
        duration, cuts = (
            len(vectors) / SAMPLES_PER_SECOND,
            splice.cut_seconds(self.cut_seconds, joins),
        )
        return Clips.of_samples(embeddings, clip_seconds, duration, cuts)


@dataclass(frozen=True)
class MomentData:
    sets: Sequence[Sequence[Case]]
    clips: CaptionedClips | None
    validation: Sequence[Sequence[Case]]
    keywords: Sequence[Case] = ()  # things that a training video shows, with no times

    def vectors(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the pictures and of the queries that there are to train on."""
        cases = [case for one_set in self.sets for case in one_set]
        videos = list({case.annotation.vid: case.video.features for case in cases}.values())
        queries = [case.query for case in cases]
        if self.clips:
            videos += self.clips.vectors
            queries += [query for captions in self.clips.captions for query in captions]
        pictures = np.concatenate([rows[::_BANK_STRIDE] for rows in videos])
        return pictures, np.stack([query.vector for query in queries])


def clip_name(index: int) -> str:
    return f"clip {index}"


def draw_case(case: Case, config: MomentConfig, random: np.random.Generator) -> Sample:
    """A window of the video. It holds the middle of a true moment, if there is one."""
    video, windows = case.video, case.annotation.windows
    length = min(len(video), config.window)
    first = int(random.integers(len(video) - length + 1))
    if windows is not None and len(windows):
        middle = int(windows[random.integers(len(windows))].mean() / video.clip_seconds)
        first = int(np.clip(middle - random.integers(length), 0, len(video) - length))
    names = frozenset([case.annotation.vid])
    return _sample(video, first, length, case.query, windows, case.annotation.ratings, names)


def _sample(
    video: Clips,
    first: int,
    length: int,
    query: Query,
    windows: np.ndarray | None,
    ratings: np.ndarray | None,
    names: frozenset[str],
) -> Sample:
    middles = (first + np.arange(length) + 0.5) * video.clip_seconds
    moments, ranks = None, np.zeros(length)
    if windows is not None:
        shares = ((windows / video.clip_seconds - first) / length).clip(0, 1)
        moments = shares[shares[:, 1] > shares[:, 0]].astype(np.float32)
        ranks[:] = RANKS * ((middles >= windows[:, :1]) & (middles < windows[:, 1:])).any(axis=0)
    if ratings is not None:
        rows = (middles / RATED_CLIP_SECONDS).astype(int).clip(max=len(ratings) - 1)
        ranks = RANKS / 4 * ratings.mean(axis=1)[rows]  # ratings run from 0 to 4
    return Sample(video.window(first, length), query, moments, ranks, names)
