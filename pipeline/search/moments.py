"""QD-DETR over a video of any length, through windows that overlap by half."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from videograph.data.records.search import MATCH_THRESHOLD, Moments
from videograph.models.qd_detr.config import MomentConfig
from videograph.models.runtime.networks import Runner
from videograph.models.videograph.inputs import smooth
from videograph.pipeline.search.anchors.spans import iou
from videograph.pipeline.search.clips import Clips, Query, network_inputs

VERSION = 6  # of the anchor ranker's moments too
_KEPT_UNDER_THRESHOLD = 10
_WINDOWS_AT_ONCE = 32
_SAME_MOMENT = 0.25  # two spans that share this much of the shorter one are one moment
_WHOLE_VIDEO = 0.8  # the share of a video from which a span says nothing about where
_CLEAR_PREFERENCE = 0.625  # in match spreads, of the best clip over a usual one
_OPEN_END_CLIPS = 2  # a span that ends this near a window's edge may go on

Outputs = tuple[np.ndarray, ...]  # the network's, for one window


def search(
    run: Runner, config: MomentConfig, pairs: Sequence[tuple[Clips, Query]]
) -> Iterator[Moments]:
    """Gives the moments of each video for its query."""
    firsts = [window_starts(len(video), config.window).tolist() for video, _ in pairs]
    jobs = (
        (video, first, query)
        for (video, query), starts in zip(pairs, firsts, strict=True)
        for first in starts
    )
    results = run_windows(run, config, jobs)
    for (video, query), starts in zip(pairs, firsts, strict=True):
        outputs = dict(zip(starts, islice(results, len(starts)), strict=True))
        yield moments_in(video, query, config, outputs)


def run_windows(
    run: Runner, config: MomentConfig, jobs: Iterator[tuple[Clips, int, Query]]
) -> Iterator[Outputs]:
    """A job is a video, the first clip of a window, and a query."""
    while batch := list(islice(jobs, _WINDOWS_AT_ONCE)):
        windows = [video.window(first, config.window) for video, first, _ in batch]
        inputs = network_inputs(windows, [query for *_, query in batch], config.window)
        yield from zip(*run(*inputs), strict=True)


def moments_in(
    video: Clips, query: Query, config: MomentConfig, outputs: Mapping[int, Outputs]
) -> Moments:
    """Takes the outputs for some or all of the video's windows, by their first clips."""
    firsts = sorted(outputs)
    stacked = map(np.stack, zip(*(outputs[first] for first in firsts), strict=True))
    return _moments(video, query, config, np.array(firsts), *stacked)


def window_starts(count: int, window: int) -> np.ndarray:
    extra = max(0, count - window)
    return np.linspace(0, extra, int(np.ceil(2 * extra / window)) + 1).round().astype(int)


def join_across_windows(spans: np.ndarray, firsts: np.ndarray, length: int) -> np.ndarray:
    """Carries spans (windows, Q, 3: start, end, log-odds) on through the edges of their windows.

    A span that reaches an edge takes the end of the neighbouring window's span that agrees with it
    where both windows see, unless that window doubts it far more.
    """
    joined = spans.copy()
    last = len(firsts) - 1
    for side, order in ((1, range(last - 1, -1, -1)), (0, range(1, last + 1))):
        for here in order:
            there = here + 2 * side - 1
            shared = firsts[max(here, there)], firsts[min(here, there)] + length
            for span, result in zip(spans[here], joined[here], strict=True):
                if abs(span[side] - shared[side]) <= _OPEN_END_CLIPS:
                    agreement = iou(span[:2].clip(*shared), spans[there, :, :2].clip(*shared))
                    odds = np.where(agreement > 0.5, spans[there, :, 2], -np.inf)
                    if odds.max() > span[2] - 3:
                        result[side] = joined[there, odds.argmax(), side]
    return joined.reshape(-1, 3)


def narrowed(spans: np.ndarray, video: Clips, query: Query, match_spread: float) -> np.ndarray:
    """Replaces a span that is nearly the whole video with its parts that CLIP clearly prefers.

    When all of a video looks alike, as from a fixed camera, the network often answers "all of it".
    """
    is_whole = spans[:, 1] - spans[:, 0] >= _WHOLE_VIDEO * len(video)
    if not is_whole.any():
        return spans
    values = smooth(video.features @ query.vector, 0.7)
    usual, best = np.quantile(values, 0.25), values.max()
    if best - usual < _CLEAR_PREFERENCE * match_spread:
        return spans
    above = values > (usual + best) / 2
    runs = np.flatnonzero(np.diff(above, prepend=False, append=False)).reshape(-1, 2)
    doubts = [(best - values[first:stop].max()) / (best - usual) for first, stop in runs]
    parts = np.column_stack([runs, spans[is_whole, 2].max() - 4 * np.array(doubts)])
    return np.vstack([spans[~is_whole], parts])


def _moments(
    video: Clips,
    query: Query,
    config: MomentConfig,
    firsts: np.ndarray,
    saliency: np.ndarray,
    logits: np.ndarray | None = None,
    shares: np.ndarray | None = None,
) -> Moments:
    length = min(len(video), config.window)
    blended = _blend(saliency[:, :length], firsts, len(video))
    per_sample = video.per_sample(blended)
    if logits is None or shares is None:
        return Moments(np.zeros(0), np.zeros(0), np.zeros(0), per_sample)

    edges = (shares[..., :1] + shares[..., 1:] * [-0.5, 0.5]).clip(0, 1) * length
    spans = np.dstack([edges + firsts[:, None, None], logits[..., 0] - logits[..., 1]])
    spans = join_across_windows(spans, firsts, length)
    if config.similarity_inputs:
        spans = narrowed(spans, video, query, config.match_spread)
    spans = spans[np.argsort(-spans[:, 2], kind="stable")]
    scores = (1 + np.tanh((config.score_scale * spans[:, 2] + config.score_shift) / 2)) / 2
    seconds = snapped(spans[:, :2] * video.clip_seconds, video)
    kept = _distinct(seconds, scores)
    return Moments(seconds[kept, 0], seconds[kept, 1], scores[kept], per_sample)


def _blend(saliency: np.ndarray, firsts: np.ndarray, count: int) -> np.ndarray:
    length = saliency.shape[1]
    taper = np.minimum(np.arange(1, length + 1), np.arange(length, 0, -1))
    clips = (firsts[:, None] + np.arange(length)).ravel()
    total = np.bincount(clips, (saliency * taper).ravel(), count)
    weights = np.bincount(clips, np.tile(taper, len(firsts)), count)
    return (total / weights.clip(min=1)).astype(np.float32)


def snapped(seconds: np.ndarray, video: Clips) -> np.ndarray:
    """Moves each edge that is within a clip of a cut onto it, so no frame of another shot shows."""
    duration = video.duration_seconds
    cuts = np.concatenate([[0], video.cut_seconds, [duration]])
    nearest = cuts[((cuts[1:] + cuts[:-1]) / 2).searchsorted(seconds)]
    moved = np.where(np.abs(nearest - seconds) <= video.clip_seconds, nearest, seconds)
    shortest = min(video.clip_seconds, duration)
    edges = np.where(np.diff(moved) >= shortest / 2, moved, seconds).clip(0, duration)
    starts = np.minimum(edges[:, 0], duration - shortest / 2)
    return np.column_stack([starts, np.maximum(edges[:, 1], starts + shortest / 2)])


def _distinct(spans: np.ndarray, scores: np.ndarray) -> list[int]:
    """Keeps every match, and a few more, but none that shares much with a better one."""
    lengths = spans[:, 1] - spans[:, 0]
    kept: list[int] = []
    for index, (start, end) in enumerate(spans):
        if len(kept) >= _KEPT_UNDER_THRESHOLD and scores[index] < MATCH_THRESHOLD:
            break
        shared = np.minimum(end, spans[kept, 1]) - np.maximum(start, spans[kept, 0])
        if not (shared > _SAME_MOMENT * np.minimum(lengths[index], lengths[kept])).any():
            kept.append(index)
    return kept
