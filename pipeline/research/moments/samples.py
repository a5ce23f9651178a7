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
from videograph.pipeline.research.moments.splicing import as_one_film, draw_splice, with_transitions
from videograph.pipeline.search.clips import Clips, Query

_ONE_FILM, _ONE_TAKE = 0.5, 0.3  # chances for a splice, and for such a film
_FILM_CAPTIONS = 8


@dataclass(frozen=True)
class Sample:
    window: tuple[np.ndarray, np.ndarray]  # as `Clips.window` gives it
    query: Query
    moments: np.ndarray | None  # (count, 2) shares of the window; None where only ranks are known
    ranks: np.ndarray  # of each clip, 0 to RANKS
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
        length = int(clip_count * config.clip_seconds * SAMPLES_PER_SECOND)
        is_film = random.random() < _ONE_FILM
        splice = draw_splice(self.sample_counts, length, random, 0.85 if is_film else 0.25)
        vectors = splice.gather(self.vectors)
        if is_film:
            look = self.vectors[int(random.integers(len(self.vectors)))].mean(axis=0)
            vectors = as_one_film(splice, vectors, look, random)
        vectors, joins = with_transitions(splice, vectors, random)
        if is_film and random.random() < _ONE_TAKE:
            joins = joins[:0]
        duration, cuts = (
            len(vectors) / SAMPLES_PER_SECOND,
            splice.cut_seconds(self.cut_seconds, joins),
        )
        glances = FrameEmbeddings(glanced_samples(len(vectors)), vectors)
        video = Clips.of_samples(glances, config.clip_seconds, duration, cuts)
        captions = self.captions[splice.target]
        query = captions[int(random.integers(len(captions)))]
        if is_film:
            # Many captions tell of speech or plot. In a film only what is seen sets a shot apart.
            drawn = [
                captions[index] for index in random.permutation(len(captions))[:_FILM_CAPTIONS]
            ]
            is_target = splice.clips == splice.target
            likeness = vectors @ np.stack([own.vector for own in drawn]).T
            query = drawn[
                int((2 * likeness[is_target].mean(axis=0) - likeness.mean(axis=0)).argmax())
            ]
        names = frozenset(map(clip_name, np.unique(splice.clips)))
        return _sample(video, 0, len(video), query, splice.target_windows(), None, names)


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
        ranks = RANKS / 4 * ratings.mean(axis=1)[rows]
    return Sample(video.window(first, length), query, moments, ranks, names)
