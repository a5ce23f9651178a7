"""The anchors: every span that may be the moment, and what the ranker is told about each.

The rule grows a peak of the match while it stays over halfway from the video's median to its best.
Its spans are anchors, and so are those that end instead at other heights, or at nearby cuts.

Shapes:  L: clips    P: peaks    N: anchors
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from videograph.pipeline.search.anchors.signals import SOFT_CUT, Signals

_LEAST_PEAKS = 10
_PEAKS_A_VIEW = 8  # at most
_NEAR_BEST = 0.5  # match spreads; a peak this near the best is always tried
_HEIGHTS = (0.5, 0.25, 0.75, 0.0)  # from the median to the best; the first is the rule's
_NEAREST_CUTS = 3  # on each side of a peak
_NEW_SCENES = (0.8, 1.4)  # scene changes that may end a moment of several shots
_BRIEF_REACH = 3  # clips on each side of a peak, for an action that nothing else marks off
# No anchor is more than this much of pictures that plainly lack the thing. Those are set off by a
# plain change, and match worse by a plain gap, in the low end of the video's range.
_MOST_LACKING = 0.25
_PLAIN_CHANGE, _PLAIN_GAP, _LOW_HEIGHT = 0.6, 0.75, 0.45
_SHORT_VIDEO = 60  # clips
_SHARPNESS = 3  # of the soft greatest and least match in a span, for each match spread


@dataclass(frozen=True)
class Anchors:
    spans: np.ndarray  # (N, 2) edges
    measures: np.ndarray  # (N, measures)


def find_anchors(signals: Signals) -> Anchors:
    count = len(signals)
    choices = _edge_choices(signals)
    starts, stops = choices[:, :, None, 0], choices[:, None, :, 1]
    codes = np.append(starts * (count + 1) + stops, count)  # and the whole video
    codes, origins = np.unique(codes, return_index=True)
    spans = np.column_stack(np.divmod(codes, count + 1))
    lacking = np.append(0, np.cumsum(_plainly_lacking(signals)))
    is_kept = (np.diff(lacking[spans]) <= _MOST_LACKING * np.diff(spans))[:, 0]
    spans, origins = spans[is_kept], origins[is_kept]
    peak_of_span = (origins // choices.shape[1] ** 2).clip(max=len(choices) - 1)
    measures = _measures(signals, spans, iou(spans, choices[peak_of_span, 0]))
    return Anchors(spans, measures)


def iou(span: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Of starts and ends on the last axis, broadcast."""
    low, high = np.minimum(span, spans), np.maximum(span, spans)
    return (low[..., 1] - high[..., 0]).clip(min=0) / (high[..., 1] - low[..., 0]).clip(min=1e-9)


def _plainly_lacking(signals: Signals) -> np.ndarray:
    """Marks the clips of other pictures, which match far worse than the best."""
    match = signals.smoothed
    parts = np.cumsum((signals.is_cut | (signals.change > _PLAIN_CHANGE))[:-1])
    levels = np.bincount(parts, match) / np.bincount(parts)
    bar = min(levels.max() - _PLAIN_GAP, levels.min() + _LOW_HEIGHT * np.ptp(levels))
    return (levels[parts] < bar) & (match < bar + _PLAIN_GAP / 3)


def _edge_choices(signals: Signals) -> np.ndarray:
    """(P, choices, 2): starts and stops around each peak, best peak first."""
    match, count = signals.smoothed, len(signals)
    best, usual = match.max(), signals.usual
    bars = [usual + height * (best - usual) for height in _HEIGHTS] + [best - 1]
    steps = np.diff(match, prepend=-np.inf, append=-np.inf)
    is_peak = ((steps > 0) | signals.is_cut)[:-1] & ((steps <= 0) | signals.is_cut)[1:]
    peaks = np.flatnonzero(is_peak)
    peaks = peaks[np.argsort(-match[peaks], kind="stable")]
    views = signals.view_edges.searchsorted(peaks, "right")
    by_view = np.argsort(views, kind="stable")
    rank_in_view = np.arange(len(peaks)) - views[by_view].searchsorted(views[by_view])
    peaks = peaks[np.sort(by_view[rank_in_view < _PEAKS_A_VIEW])]
    peaks = peaks[: max(_LEAST_PEAKS, (match[peaks] >= min(bars[0], best - _NEAR_BEST)).sum())]

    def around(is_edge: np.ndarray, nearest: int = 1) -> list[np.ndarray]:
        edges = np.concatenate([[0], np.flatnonzero(is_edge), [count]])
        after = edges.searchsorted(peaks, "right")
        return [
            edges.take(np.column_stack([after - 1 - skipped, after + skipped]), mode="clip")
            for skipped in range(nearest)
        ]

    crossings = np.diff(match >= np.array(bars)[:, None], prepend=False)
    choices = [span for is_edge in crossings for span in around(is_edge)]
    choices += around(signals.is_cut, _NEAREST_CUTS)
    choices += around(_stands_out(signals.change) & (signals.change > SOFT_CUT), 2)
    choices += [span for size in _NEW_SCENES for span in around(signals.scene_change > size)]
    choices.append((peaks[:, None] + [-_BRIEF_REACH, _BRIEF_REACH + 1]).clip(0, count))
    return np.stack(choices, axis=1)


def _measures(signals: Signals, spans: np.ndarray, rule_iou: np.ndarray) -> np.ndarray:
    """Each is about 1 in size. Running totals make them cost the same for any length of span."""
    starts, stops = spans.T
    count, lengths = len(signals), stops - starts
    best, usual = signals.smoothed.max(), signals.usual
    match = signals.match - best

    def mean(of_clips: np.ndarray) -> np.ndarray:
        running = np.append(0, np.cumsum(of_clips, dtype=float))
        return (running[stops] - running[starts]) / lengths

    def inner_sum(of_edges: np.ndarray) -> np.ndarray:
        running = np.cumsum(of_edges, dtype=float)
        return running[stops - 1] - running[starts]

    mean_match, cuts = signals.mean_match(starts, stops), inner_sum(signals.is_cut)
    level = mean_match - best
    softened = _SHARPNESS * match.clip(min=-4)
    greatest = np.log(mean(np.exp(softened)) + 1e-9) / _SHARPNESS
    of_video = [
        best - usual,
        np.sort(signals.scene_change)[-1 - count // 20],
        signals.is_cut.any(),
        count < _SHORT_VIDEO,
    ]
    of_span = [
        rule_iou,
        level,
        (level / max(best - usual, 0.25)).clip(min=-3),
        greatest,
        -np.log(mean(np.exp(-softened))) / _SHARPNESS,
        mean(signals.smoothed >= (best + usual) / 2),
        mean(signals.generic - signals.generic.mean()),
        mean(signals.particular) - signals.particular.max(),
        np.full(len(starts), signals.particular.max()) - 3,
        np.log(lengths) - 1.5,
        lengths == 1,
        lengths / count,
        np.log1p(cuts),
        cuts > 0,
        inner_sum(signals.change) / (lengths - 1).clip(min=1),
        inner_sum(signals.change**4).clip(min=0) ** 0.25,  # nearly the greatest
        inner_sum(signals.scene_change**4).clip(min=0) ** 0.25,
    ]
    stands_out = _stands_out(signals.change)
    for edges, outward in ((starts, -1), (stops, 1)):
        is_inner = (edges > 0) & (edges < count)
        beyond = [np.sort([edges, edges + outward * reach], axis=0) for reach in (1, 4)]
        within = np.sort([edges, edges - outward * lengths.clip(max=2)], axis=0)
        of_span += [
            ~is_inner,
            signals.is_cut[edges],
            stands_out[edges] & is_inner,
            np.sqrt(signals.change[edges]),
            np.sqrt(signals.slow_change[edges]),
            signals.scene_change[edges],
            *((mean_match - signals.mean_match(*span)) * is_inner for span in beyond),
            signals.mean_match(*within) - mean_match,
        ]
    return np.vstack(
        [of_span, np.outer(np.array(of_video), np.ones(len(starts)))], dtype=np.float32
    ).T


def _stands_out(values: np.ndarray) -> np.ndarray:
    """Whether each is the greatest within two places."""
    return values >= sliding_window_view(np.concatenate([[0, 0], values, [0, 0]]), 5).max(axis=1)
