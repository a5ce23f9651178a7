"""What a query does to the selection: it fences the footage in, and ranks what is inside."""

from dataclasses import dataclass, replace

import numpy as np

from videograph.data.records.search import Moments
from videograph.pipeline.search.moments import MATCH_THRESHOLD
from videograph.pipeline.summary.footage import Footage

_SCORE_SLACK = 0.15  # a match this far under the best is more often a look-alike than a repeat
_SLIVER_SECONDS = 1.0


@dataclass(frozen=True)
class Focus:
    spans: np.ndarray  # (count, 3): start, end and score
    saliency: np.ndarray  # (T,)

    @classmethod
    def of(cls, moments: Moments) -> "Focus":
        spans = np.column_stack([moments.start_seconds, moments.end_seconds, moments.scores])
        floor = max(MATCH_THRESHOLD, moments.scores.max() - _SCORE_SLACK)
        return cls(spans[moments.scores >= floor], moments.saliency)

    def applied(self, footage: Footage, appeal: np.ndarray) -> tuple[Footage, np.ndarray]:
        belief = np.zeros(len(appeal))
        shots = footage.ticks[footage.shot_edges]
        for start, end, score in self.spans[::-1]:
            # An edge just past a shot's would leave a flash of that shot.
            inner = shots[(shots > start) & (shots < end)]
            if len(inner) and end - start > 3 * _SLIVER_SECONDS:
                start = inner[0] if inner[0] - start < _SLIVER_SECONDS else start
                end = inner[-1] if end - inner[-1] < _SLIVER_SECONDS else end
            belief[slice(*footage.steps_between(start, end))] = score
        usable = belief > 0
        if not usable.any():
            return replace(footage, usable=usable), appeal
        saliency = self.saliency[footage.sample_of_step.clip(max=len(self.saliency) - 1)]
        low, high = saliency[usable].min(), saliency[usable].max()
        steered = appeal / 2 + (saliency - low) / max(high - low, 1) + 10 * (belief - belief.max())
        edges = np.union1d(footage.shot_edges, np.flatnonzero(np.diff(usable)) + 1)
        return replace(footage, shot_edges=edges, usable=usable), steered
