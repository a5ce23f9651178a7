"""From anchors to moments: the likeliest spans that do not overlap, each with its own score.

Shapes:  N: anchors    M: moments
"""

import numpy as np

from videograph.data.records.search import MATCH_THRESHOLD, Moments
from videograph.models.qd_detr.ranker import Ranker
from videograph.models.runtime.networks import Runner
from videograph.pipeline.search.anchors.detection import support_for
from videograph.pipeline.search.anchors.evidence import presence_evidence, repeat_evidence
from videograph.pipeline.search.anchors.signals import SOFT_CUT, Signals, seconds_of
from videograph.pipeline.search.anchors.spans import find_anchors, iou
from videograph.pipeline.search.clips import Clips, Query

_HIGHEST_SCORE = 0.9  # so that a phrase in quotes, where it is said, comes before any picture
_VOTERS = 40  # the likeliest anchors around a moment, which settle its edges between them
_LEAST_MOMENTS = 6
_HOPELESS_LOG_ODDS = -7  # against the best anchor
_SAME_LEVEL = 0.5  # match spreads; a smaller difference may be chance
_LONG_VIEW = 90  # clips
_MOST_OF_A_VIEW = 0.8
_MOST_OF_A_WINDOW = 0.75  # QD-DETR cannot judge the edges of a longer moment
_RIVAL_LOG_ODDS = -5  # it is shown no moment with worse odds against the best


def best_score(video: Clips, query: Query, ranker: Ranker) -> float:
    """The score that its best moment would have, in a fraction of the time."""
    return float(_score(_odds_against(Signals(video, query, ranker), video, query, ranker)))


def likeliest_moments(
    signals: Signals, video: Clips, query: Query, ranker: Ranker, detector: Runner | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Their edges (M, 2), best first, and the evidence that each shows what the best one does.

    `detector` is QD-DETR, which has a say in the best one.
    """
    anchors, window = find_anchors(signals), ranker.config.window
    of_anchors = ranker.log_odds("locate", anchors.measures)
    spans, log_odds = _distinct(anchors.spans, of_anchors, signals)
    if detector and spans[0, 1] - spans[0, 0] <= _MOST_OF_A_WINDOW * window:
        rivals = spans[log_odds > _RIVAL_LOG_ODDS]
        support = support_for(anchors.spans, rivals, signals, video, query, detector, window)
        voters = np.argsort(-(of_anchors + support))[:_VOTERS]
        odds = np.exp((of_anchors + support)[voters] - (of_anchors + support).max())
        best = _filled(_elected(anchors.spans[voters], odds)[0], signals)
        is_other = ~_overlap(spans, best)
        spans, log_odds = np.vstack([best, spans[is_other]]), np.append(0, log_odds[is_other])
    return spans, repeat_evidence(spans, log_odds, signals, video, ranker)


def moments_in(video: Clips, query: Query, ranker: Ranker, detector: Runner) -> Moments:
    signals = Signals(video, query, ranker)
    spans, evidence = likeliest_moments(signals, video, query, ranker, detector)
    # Two doubts add up: that the video has the thing, and that a later moment has it too.
    odds_against = np.exp(-ranker.log_odds("repeat", evidence).astype(float))
    odds_against[0] = 0
    scores = _score(odds_against + _odds_against(signals, video, query, ranker))
    spans, scores = _joined(spans, scores, signals)
    seconds = seconds_of(spans, video)
    order = [i for i in np.argsort(-scores, kind="stable") if seconds[i, 1] > seconds[i, 0]]
    saliency = video.per_sample(signals.smoothed.astype(np.float32))
    return Moments(seconds[order, 0], seconds[order, 1], scores[order], saliency)


def _score(odds_against: np.ndarray | float) -> np.ndarray:
    """A match's score rises slowly, since a video that has the thing may have it elsewhere."""
    of_match = 0.5 + (_HIGHEST_SCORE - 0.5) * np.tanh(-np.log(odds_against) / 4)
    return np.minimum(1 / (1 + odds_against), np.maximum(of_match, 0.5))


def _odds_against(signals: Signals, video: Clips, query: Query, ranker: Ranker) -> float:
    evidence = presence_evidence(signals, video, query, ranker)
    return float(np.exp(-ranker.log_odds("presence", evidence)))


def _distinct(
    spans: np.ndarray, log_odds: np.ndarray, signals: Signals
) -> tuple[np.ndarray, np.ndarray]:
    """Takes the best anchor, lets those that overlap it vote on its edges, and goes on."""
    order = np.argsort(-log_odds, kind="stable")
    spans, odds = spans[order], np.exp((log_odds[order] - log_odds.max()).clip(min=-30))
    # A brief showing has poor odds beside a long one, though it matches as well.
    levels = signals.mean_match(*spans.T)
    slack = max(_SAME_LEVEL / 2, (levels[0] - signals.usual) / 4)
    is_hopeful = (odds > np.exp(_HOPELESS_LOG_ODDS)) | (levels > levels[0] - slack)
    chosen: list[np.ndarray] = []
    totals = []
    while len(spans) and (len(chosen) < _LEAST_MOMENTS or is_hopeful.any()):
        if len(chosen) >= _LEAST_MOMENTS:
            spans, odds, is_hopeful = spans[is_hopeful], odds[is_hopeful], is_hopeful[is_hopeful]
        near = np.flatnonzero(_overlap(spans, spans[0]))[:_VOTERS]
        winner, total = _elected(spans[near], odds[near])
        filled = _filled(winner, signals)
        is_taken = filled is not winner and _overlap(np.reshape(chosen, (-1, 2)), filled).any()
        chosen.append(winner if is_taken else filled)
        totals.append(total)
        is_left = ~_overlap(spans, chosen[-1])
        spans, odds, is_hopeful = spans[is_left], odds[is_left], is_hopeful[is_left]
    order = np.argsort(np.negative(totals), kind="stable")
    return np.array(chosen)[order], np.log(totals)[order] - np.log(max(totals))


def _filled(span: np.ndarray, signals: Signals) -> np.ndarray:
    """In a view that never changes, some part matches best by chance. All of it is meant."""
    edges = signals.view_edges
    after = edges.searchsorted(span[0], "right")
    view = edges[after - 1 : after + 1]
    is_long, share = view[1] - view[0] >= _LONG_VIEW, (span[1] - span[0]) / (view[1] - view[0])
    if span[1] > view[1] or not (is_long or share >= _MOST_OF_A_VIEW):
        return span
    return view if signals.mean_match(*span) - signals.mean_match(*view) < _SAME_LEVEL else span


def _elected(spans: np.ndarray, odds: np.ndarray) -> tuple[np.ndarray, float]:
    """The span that best stands in for the others, and its votes.

    One stands in for another from an IoU of about a half, and better from about 0.7.
    """
    ious = iou(spans[:, None], spans)
    votes = (1.5 + np.tanh(10 * (ious - 0.53)) + np.tanh(10 * (ious - 0.73)) / 2) @ odds
    return spans[votes.argmax()], votes.max()


def _overlap(spans: np.ndarray, span: np.ndarray) -> np.ndarray:
    return (spans[:, 0] < span[1]) & (spans[:, 1] > span[0])


def _joined(
    spans: np.ndarray, scores: np.ndarray, signals: Signals
) -> tuple[np.ndarray, np.ndarray]:
    """Two matches that touch, with no change of picture between them, are one occurrence."""
    spans, scores, is_kept = spans.copy(), scores.copy(), np.ones(len(spans), bool)
    matches = [index for index in np.argsort(spans[:, 0]) if scores[index] >= MATCH_THRESHOLD]
    is_break, last = signals.is_cut | (signals.change > SOFT_CUT), None
    for index in matches:
        if last is not None and spans[last, 1] == spans[index, 0] and not is_break[spans[index, 0]]:
            kept, gone = sorted((last, index))
            spans[kept] = spans[last, 0], spans[index, 1]
            scores[kept], is_kept[gone] = max(scores[last], scores[index]), False
            last = kept
        else:
            last = index
    return spans[is_kept], scores[is_kept]
