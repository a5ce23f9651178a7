"""QD-DETR's word on the anchors. It reads only the windows around the ranker's best moments.

Shapes:  N: anchors    M: moments    Q: QD-DETR's spans
"""

from dataclasses import replace

import numpy as np

from videograph.models.runtime.networks import Runner
from videograph.pipeline.search.anchors.signals import Signals
from videograph.pipeline.search.anchors.spans import iou
from videograph.pipeline.search.clips import Clips, Query, network_inputs

_MOST_WINDOWS = 3
_MARGIN = 6  # clips; a moment nearer than this to a window's edge gets a window of its own
_MATCH_WEIGHT = 4  # log-odds for each match spread, since QD-DETR sees only one window at a time
_IOU_POWER = 4
_LEAST_SUPPORT = 0.01  # so that it cannot overrule a sure ranker


def support_for(
    anchors: np.ndarray,
    moments: np.ndarray,
    signals: Signals,
    video: Clips,
    query: Query,
    run: Runner,
    window: int,
) -> np.ndarray:
    """(N,) log-odds to add. `anchors` (N, 2) and `moments` (M, 2) are edges."""
    length = min(window, len(video))
    firsts: list[int] = []
    for start, stop in moments:
        low, high = max(start - _MARGIN, 0), min(stop + _MARGIN, len(video))
        if not any(first <= low and high <= first + length for first in firsts):
            firsts.append(int(np.clip((start + stop - length) // 2, 0, len(video) - length)))
    firsts = firsts[:_MOST_WINDOWS]
    asked = replace(query, vector=query.vector - query.unwanted)
    windows = [video.window(first, window) for first in firsts]
    _, logits, shares = run(*network_inputs(windows, [asked] * len(firsts), window))

    edges = (shares[..., :1] + shares[..., 1:] * [-0.5, 0.5]).clip(0, 1) * length
    spans = (edges + np.array(firsts)[:, None, None]).reshape(-1, 2)  # (Q, 2)
    starts = spans[:, 0].round().astype(int).clip(max=len(video) - 1)
    stops = np.maximum(spans[:, 1].round().astype(int), starts + 1)
    peaks = np.array([signals.smoothed[a:b].max() for a, b in zip(starts, stops, strict=True)])
    log_odds = (logits[..., 0] - logits[..., 1]).ravel() + _MATCH_WEIGHT * peaks
    odds = np.exp(log_odds - log_odds.max())
    return np.log(iou(anchors[:, None], spans) ** _IOU_POWER @ odds / odds.sum() + _LEAST_SUPPORT)
