"""A video as curves: how well each clip matches the query, and how the picture changes.

Edge i lies just before clip i, so a span of clips runs from one edge to another.

Shapes:  L: clips    D: CLIP's width
"""

from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from videograph.models.qd_detr.ranker import Ranker
from videograph.pipeline.search.clips import Clips, Query

SOFT_CUT = 0.3  # a change that may be a cut which the pixels missed
_GENERIC_WEIGHT = 0.3  # some pictures suit any sentence, and this much of that is taken off
_NEIGHBOUR_WEIGHT = 0.6  # in smoothing, of a neighbour that looks the same
_LAGS = (2, 3, 5, 8, 12)  # clips between the pairs of pictures that are compared


def direction_of(query: Query, ranker: Ranker) -> np.ndarray:
    return query.vector - query.unwanted - _GENERIC_WEIGHT * ranker.typical_query


def directions_of(query: Query, ranker: Ranker) -> np.ndarray:
    """(3, D): for the match, the particular match, and the generic one."""
    direction = direction_of(query, ranker)
    return np.array([direction, ranker.whitened(direction), ranker.typical_query], np.float32)


class Signals:
    """Matches count in the encoder's match spreads, and changes in its usual picture distances."""

    def __init__(self, video: Clips, query: Query, ranker: Ranker) -> None:
        self._rows, self._config = video.features.astype(np.float32, copy=False), ranker.config
        directions = directions_of(query, ranker)
        # (L,) each: the match, the match in what sets a picture apart from most, and the match
        # with a typical query
        matches = (self._rows @ directions.T).T / self._config.match_spread
        self.match, self.particular, self.generic = matches

        self.is_cut = np.zeros(len(self) + 1, bool)  # (L + 1,), as are all the changes
        self.is_cut[cut_edges(video)] = True
        self.is_cut[[0, -1]] = False
        self.change = np.concatenate([[0], self._distances(1), [0]])  # between neighbouring clips

        links = _NEIGHBOUR_WEIGHT * np.exp(-self.change[1:-1]) * ~self.is_cut[1:-1]
        total, weights = self.match.astype(float), np.ones(len(self))
        for here, there in ((np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:])):
            total[here] += links * self.match[there]
            weights[here] += links
        self.smoothed = total / weights  # the match, shared with neighbours that look alike
        self.usual = float(np.median(self.smoothed))

    def __len__(self) -> int:
        return len(self._rows)

    @cached_property
    def slow_change(self) -> np.ndarray:
        """Between the next clips out on either side, which sees through a dissolve."""
        change = self.change.copy()
        change[2:-2] = self._distances(3)
        return change

    @cached_property
    def scene_change(self) -> np.ndarray:
        """Between the two most alike of the clips near either side."""
        change = self.change
        for lag in (lag for lag in _LAGS if lag < len(self)):
            no_pair = np.full(lag, np.inf)
            distances = np.concatenate([no_pair, self._distances(lag), no_pair])
            change = np.minimum(change, sliding_window_view(distances, len(change)).min(axis=0))
        return change

    @cached_property
    def view_edges(self) -> np.ndarray:
        """A view ends at a cut, or where the picture changes for good."""
        inner = np.flatnonzero(self.is_cut | (self.scene_change > SOFT_CUT))
        return np.concatenate([[0], inner, [len(self)]])

    def mean_match(self, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """Between edges, which may lie outside the video."""
        first, stop = (np.minimum(np.maximum(edge, 0), len(self)) for edge in (first, stop))
        return (self._totals[stop] - self._totals[first]) / np.maximum(stop - first, 1)

    @cached_property
    def _totals(self) -> np.ndarray:
        return np.append(0, np.cumsum(self.match, dtype=float))

    def _distances(self, lag: int) -> np.ndarray:
        cosines = np.vecdot(self._rows[lag:], self._rows[:-lag])
        return np.maximum(1 - cosines, 0) / self._config.picture_distance


def cut_edges(video: Clips) -> np.ndarray:
    """The edge of each cut. A clip is seen at its middle, so that decides which side it is on."""
    return np.ceil(video.cut_seconds / video.clip_seconds - 0.5).astype(int).clip(0, len(video))


def seconds_of(spans: np.ndarray, video: Clips) -> np.ndarray:
    """An edge that has a cut is moved onto it, so that no frame of another shot shows."""
    starts = np.arange(len(video) + 1) * video.clip_seconds
    ends, edges = starts.copy(), cut_edges(video)
    ends[-1] = video.duration_seconds
    starts[edges], ends[edges[::-1]] = video.cut_seconds, video.cut_seconds[::-1]
    seconds = np.column_stack([starts[spans[:, 0]], ends[spans[:, 1]]])
    return seconds.clip(0, video.duration_seconds)
