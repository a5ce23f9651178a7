"""What the ranker is told when it judges a video, and that video's likeliest moments.

Matches count in the encoder's match spreads.

Shapes:  M: moments, best first
"""

import numpy as np

from videograph.models.qd_detr.ranker import Ranker
from videograph.pipeline.search.anchors.signals import Signals
from videograph.pipeline.search.clips import Clips, Query

_POOLED_CLIPS = 12
_POOLING_SOFTNESS = 0.125  # how near the best a clip must be, to stand for the video
_BANK_SOFTNESS = 0.5  # the same, for the best of a bank
_LEAST_RANGE = 0.25  # of the match in a video; less is noise


def presence_evidence(signals: Signals, video: Clips, query: Query, ranker: Ranker) -> np.ndarray:
    """For whether the video shows the query at all. It needs no anchors, so it is quick.

    The match alone misleads: some pictures suit any sentence, and some sentences any picture. So
    this also has how the best pictures match other queries, and the query other pictures.
    """
    spread, match = ranker.config.match_spread, signals.smoothed
    best = np.argsort(-match)[:_POOLED_CLIPS]
    weights = np.exp((match[best] - match.max()) / _POOLING_SOFTNESS).astype(np.float32)
    weights /= weights.sum()
    of_best = [
        weights @ match[best],
        weights @ signals.particular[best],
        signals.particular[best].mean(),
    ]
    of_video = [
        signals.smoothed.max(),
        np.sort(signals.match)[-5:].mean(),
        signals.usual,
        signals.generic.mean(),
    ]
    of_picture = _summary(ranker.query_bank @ (weights @ video.features[best]) / spread)
    return np.array([*of_best, *of_video, *of_picture, *_of_query(query, ranker)], np.float32)


def rough_presence_evidence(
    products: np.ndarray, pictures: np.ndarray, query: Query, ranker: Ranker
) -> np.ndarray:
    """The same measures for many stretches of footage at once, without their cuts and changes.

    Each has its best picture, and its clips' products with `directions_of`: (stretches, clips, 3).
    """
    spread = ranker.config.match_spread
    match, particular, generic = np.moveaxis(products, -1, 0) / spread
    order = np.argsort(-match, axis=1)
    match, particular = (np.take_along_axis(values, order, 1) for values in (match, particular))
    best_five = match[:, :5].mean(axis=1)
    smoothing = (match[:, 0] - best_five) / 2  # about what it would take off the peak
    peak = match[:, 0] - smoothing
    of_best = [peak, particular[:, 0] - smoothing, particular[:, :_POOLED_CLIPS].mean(axis=1)]
    of_video = [peak, best_five, match[:, match.shape[1] // 2], generic.mean(axis=1)]
    of_picture = _summary(pictures @ ranker.query_bank.T / spread)
    of_query = np.tile(_of_query(query, ranker), (len(pictures), 1))
    return np.column_stack([*of_best, *of_video, *of_picture, of_query]).astype(np.float32)


def _of_query(query: Query, ranker: Ranker) -> list[np.ndarray]:
    of_bank = _summary(ranker.picture_bank @ query.vector / ranker.config.match_spread)
    return [*of_bank, query.vector @ ranker.typical_query, np.log(len(query.tokens))]


def repeat_evidence(
    spans: np.ndarray, log_odds: np.ndarray, signals: Signals, video: Clips, ranker: Ranker
) -> np.ndarray:
    """(M, measures): for whether each moment shows the same thing as the best one."""

    def means(values: np.ndarray) -> np.ndarray:
        return np.array(
            [values[first:stop].mean(axis=0, dtype=np.float32) for first, stop in spans]
        )

    level, particular, looks = map(means, (signals.smoothed, signals.particular, video.features))
    peak = np.array([signals.smoothed[first:stop].max() for first, stop in spans])
    distinct_looks = looks - video.features.mean(axis=0, dtype=np.float32)
    lowest = np.sort(signals.smoothed)[len(signals) // 10]
    columns = [
        log_odds.clip(min=-12),
        level - level[0],
        peak - peak[0],
        particular - particular[0],
        particular,
        *((level - base) / max(level[0] - base, _LEAST_RANGE) for base in (signals.usual, lowest)),
        (1 - _cosines_with_first(looks)) / ranker.config.picture_distance,
        _cosines_with_first(distinct_looks),
        np.log(spans[:, 1] - spans[:, 0]),
        np.full(len(spans), signals.is_cut.any()),
    ]
    return np.array(columns, np.float32).T


def _cosines_with_first(rows: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(rows, axis=1).clip(min=1e-6)
    return rows @ rows[0] / (lengths * lengths[0])


def _summary(matches: np.ndarray) -> list[np.ndarray]:
    """The mean, the spread and the soft greatest of the matches with a bank."""
    greatest = _BANK_SOFTNESS * np.log(np.exp(matches / _BANK_SOFTNESS).sum(axis=-1))
    return [matches.mean(axis=-1), matches.std(axis=-1), greatest]
