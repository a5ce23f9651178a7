"""One query over many videos. CLIP shortlists windows, and QD-DETR reads only those."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, tee
from typing import Protocol

import numpy as np

from videograph.data.records.search import Moments, Ranking
from videograph.data.records.video import SAMPLES_PER_SECOND
from videograph.data.records.vision import FrameEmbeddings
from videograph.models.qd_detr.config import MomentConfig
from videograph.models.runtime.networks import Runner
from videograph.pipeline.search.clips import Clips, Query, clip_count
from videograph.pipeline.search.moments import (
    MATCH_THRESHOLD,
    Outputs,
    moments_in,
    run_windows,
    window_starts,
)

VERSION = 1
_LEAST_WINDOWS = 300  # four hours, of the shipped model's
_WINDOWS_A_RESULT = 30


class Searchable(Protocol):
    def embeddings(self) -> FrameEmbeddings: ...

    def clips(self, clip_seconds: float) -> Clips: ...


def search_library(
    run: Runner,
    config: MomentConfig,
    videos: Sequence[Searchable],
    query: Query,
    typical_query: np.ndarray,
    top: int,
    shortlist: int | None = None,
) -> Ranking:
    """Gives the best matches. `shortlist` is how many windows are read at first."""
    direction = query.vector - typical_query  # some pictures are like any sentence
    firsts, likeness = zip(
        *(_window_likeness(v.embeddings(), direction, config) for v in videos), strict=True
    )
    windows = [(video, int(first)) for video, starts in enumerate(firsts) for first in starts]
    order = np.argsort(-np.concatenate(likeness), kind="stable")
    shortlist = shortlist or max(_LEAST_WINDOWS, _WINDOWS_A_RESULT * top)
    wanted = {windows[index] for index in order[:shortlist]}

    outputs: dict[int, dict[int, Outputs]] = defaultdict(dict)
    found: dict[int, Moments] = {}
    while True:
        for video, clips, new in _read(run, config, videos, query, wanted):
            outputs[video] |= new
            found[video] = moments_in(clips, query, config, outputs[video])
        best = _ranked(found, top)
        # A moment may go on, or be seen better, in any window that touches it.
        wanted = {
            (video, first)
            for video, start, end in zip(
                best.videos.tolist(), best.start_seconds, best.end_seconds, strict=True
            )
            for first in _touching(firsts[video], start, end, config)
            if first not in outputs[video]
        }
        if not wanted:
            return best


def _window_likeness(
    embeddings: FrameEmbeddings, direction: np.ndarray, config: MomentConfig
) -> tuple[np.ndarray, np.ndarray]:
    """The first clip of each window, and the best that CLIP thinks of any picture in it."""
    likeness = np.einsum("ij,j->i", embeddings.rows, direction)[embeddings.row_of_sample]
    count = clip_count(len(likeness) / SAMPLES_PER_SECOND, config.clip_seconds)
    firsts = window_starts(count, config.window)
    edges = (firsts[:, None] + [0, config.window]) * config.clip_seconds * SAMPLES_PER_SECOND
    return firsts, np.array([likeness[start:stop].max() for start, stop in edges.astype(int)])


def _read(
    run: Runner,
    config: MomentConfig,
    videos: Sequence[Searchable],
    query: Query,
    windows: Iterable[tuple[int, int]],
) -> Iterator[tuple[int, Clips, dict[int, Outputs]]]:
    """Batches span videos, and only the videos of one batch are in memory."""
    firsts = defaultdict(list)
    for video, first in sorted(windows):
        firsts[video].append(first)
    ahead, behind = tee((video, videos[video].clips(config.clip_seconds)) for video in firsts)
    jobs = ((clips, first, query) for video, clips in ahead for first in firsts[video])
    results = run_windows(run, config, jobs)
    for video, clips in behind:
        starts = firsts[video]
        yield video, clips, dict(zip(starts, islice(results, len(starts)), strict=True))


def _ranked(found: Mapping[int, Moments], top: int) -> Ranking:
    rows = np.concatenate(
        [
            np.column_stack(
                [np.full(len(m.scores), video), m.start_seconds, m.end_seconds, m.scores]
            )
            for video, m in sorted(found.items())
        ]
    )
    rows = rows[rows[:, 3] >= MATCH_THRESHOLD]
    videos, starts, ends, scores = rows[np.argsort(-rows[:, 3], kind="stable")[:top]].T
    return Ranking(videos.astype(int), starts, ends, scores)


def _touching(firsts: np.ndarray, start: float, end: float, config: MomentConfig) -> list[int]:
    low, high = start / config.clip_seconds - config.window, end / config.clip_seconds
    return list(map(int, firsts[(firsts >= low) & (firsts <= high)]))
