"""What the anchor ranker learns from: labelled videos, parts of them, splices and mismatches."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from videograph.pipeline.research.moments.evaluation import Case
from videograph.pipeline.research.moments.samples import CaptionedClips
from videograph.pipeline.research.moments.splicing import draw_splice, with_transitions
from videograph.pipeline.search.clips import Clips, Query

_SHORTEST_PART = 6  # clips
_PART_CHANCES = {"crop": 0.5, "long take": 0.12, "fixed camera": 0.38}
_LONGEST_TAKE = 300  # clips, all of which show the query
_BACKGROUND_CLIPS = 2  # what a fixed camera sees between its events
_MOST_EVENTS = 8
_EVENT_CLIPS = (2, 30)  # the least and the most, of an event and of the time between two
_FIXED_CAMERA_CONTRAST = (0.4, 0.8)  # how much of the difference between its pictures is left
_SPLICE_SECONDS = (10, 160)
_SHORT_SHOTS_CHANCE = 0.15
_UNLIKE_SHARE = 0.75  # of the other videos: those that look least like a query's own
_COMMON_KEYWORD = 3  # one that this many videos list may be in any video, listed or not

NOWHERE = np.zeros((0, 2))


@dataclass(frozen=True)
class Example:
    video: Clips
    query: Query
    windows: np.ndarray | None  # in seconds; None if it is there, but nobody said where
    weight: float = 1.0

    @classmethod
    def of(cls, case: Case, weight: float = 1.0) -> "Example":
        return cls(case.video, case.query, case.annotation.windows, weight)


def draw_part(example: Example, random: np.random.Generator) -> Example:
    """Another video, made from the footage of one: a crop, a long take, or a fixed camera."""
    video, windows, step = example.video, example.windows, example.video.clip_seconds
    assert windows is not None
    middles = (np.arange(len(video)) + 0.5) * step
    is_inside = ((middles >= windows[:, :1]) & (middles < windows[:, 1:])).sum(axis=0) > 0
    if not is_inside.any():
        return example
    takes = video.cut_seconds.searchsorted(middles)
    # A stretch is within one take, and either all of it shows the query or none does.
    stretches = np.cumsum(np.diff(is_inside, prepend=False) | (np.diff(takes, prepend=0) > 0))

    def stretch_among(is_allowed: np.ndarray) -> np.ndarray:
        return np.flatnonzero(stretches == random.choice(stretches[is_allowed]))

    def looped(clips: np.ndarray, shortest: int, longest: int) -> np.ndarray:
        length = round(_log_uniform(shortest, longest, random))
        return np.resize(np.append(clips, clips[-2:0:-1]), length)

    kind, contrast = random.choice(list(_PART_CHANCES), p=list(_PART_CHANCES.values())), 1.0
    if kind == "long take":
        shown = looped(stretch_among(is_inside), _SHORTEST_PART, _LONGEST_TAKE)
    elif kind == "fixed camera" and not is_inside.all():
        background, runs = stretch_among(~is_inside)[:_BACKGROUND_CLIPS], []
        for event in random.permutation(random.integers(1, _MOST_EVENTS)):
            footage = stretch_among(is_inside if event % 3 < 2 else ~is_inside)
            runs += [looped(background, *_EVENT_CLIPS), looped(footage, *_EVENT_CLIPS)]
        shown = np.concatenate([*runs, looped(background, *_EVENT_CLIPS)])
        takes, contrast = 0 * takes, random.uniform(*_FIXED_CAMERA_CONTRAST)
    else:
        length = round(_log_uniform(min(_SHORTEST_PART, len(video)), len(video), random))
        first = random.choice(np.flatnonzero(is_inside)) - random.integers(length)
        shown = np.clip(first, 0, len(video) - length) + np.arange(length)

    rows = video.features[shown].astype(np.float32)
    rows += (1 - contrast) * (rows.mean(axis=0) - rows)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    cuts = (np.flatnonzero(np.diff(takes[shown])) + 1) * step
    edges = np.flatnonzero(np.diff(is_inside[shown], prepend=False, append=False))
    part = Clips(rows, step, len(shown) * step, cuts)
    return replace(example, video=part, windows=edges.reshape(-1, 2) * step)


def enlarged(cases: Sequence[Case], size: int, random: np.random.Generator) -> list[Case]:
    """Tops a small set up: with its present queries once more, and with a part for each."""
    present = [case for case in cases if case.is_present]
    parts = ((case, draw_part(Example.of(case), random)) for case in present)
    made_up = (
        Case(replace(case.annotation, windows=part.windows, ratings=None), part.video, case.query)
        for case, part in parts
    )
    return [*cases, *islice(chain(present, made_up), max(0, size - len(cases)))]


def draw_spliced(clips: CaptionedClips, random: np.random.Generator) -> Example:
    length = int(2 * random.uniform(*_SPLICE_SECONDS))
    splice = draw_splice(clips.sample_counts, length, random, _SHORT_SHOTS_CHANCE)
    vectors, joins = with_transitions(splice, splice.gather(clips.vectors), random)
    captions = clips.captions[splice.target]
    query = captions[int(random.integers(len(captions)))]
    return Example(clips.as_video(splice, vectors, joins, 1.0), query, splice.target_windows())


def mismatches(
    cases: Sequence[Case], each: int, weight: float, random: np.random.Generator
) -> Iterator[Example]:
    """Pairs each query with other videos, which are unlike its own and so are taken to lack it."""
    videos = {case.annotation.vid: case.video for case in cases}
    looks = np.stack([video.features.mean(axis=0, dtype=float) for video in videos.values()])
    looks -= looks.mean(axis=0)
    names = list(videos)
    unlike = {
        name: np.argsort(looks @ look)[: int(_UNLIKE_SHARE * (len(names) - 1))]
        for name, look in zip(names, looks, strict=True)
    }
    listed = {(case.annotation.vid, case.annotation.query) for case in cases}
    counts = Counter(query for _, query in listed)
    for case in cases:
        text = case.annotation.query
        for other in random.permutation(unlike[case.annotation.vid])[:each]:
            if counts[text] < _COMMON_KEYWORD and (names[other], text) not in listed:
                yield Example(videos[names[other]], case.query, NOWHERE, weight)


def _log_uniform(low: float, high: float, random: np.random.Generator) -> float:
    return low * (high / low) ** random.random()
