"""What a query does to the selection: it fences the footage in, and ranks what is inside."""

from dataclasses import dataclass, replace

import numpy as np

from videograph.data.records.search import MATCH_THRESHOLD, Moments
from videograph.pipeline.summary.material import Material
from videograph.pipeline.summary.sentences import whole_sentences

_SCORE_SLACK = 0.15  # a match this far under the best is more often a look-alike than a repeat
_SLIVER_SECONDS = 1.0
_MATCH_WEIGHT = 10  # appeal for each point of a match's score, so that better matches come first


@dataclass(frozen=True)
class Focus:
    spans: np.ndarray  # (count, 3): start, end and score, best first
    saliency: np.ndarray  # for each sample

    @classmethod
    def of(cls, moments: Moments, best_score: float = 0) -> "Focus":
        """`best_score` is that of the best match in any other video of the same cut."""
        spans = np.column_stack([moments.start_seconds, moments.end_seconds, moments.scores])
        floor = max(MATCH_THRESHOLD, max(best_score, moments.scores.max()) - _SCORE_SLACK)
        return cls(spans[moments.scores >= floor], moments.saliency)

    def applied(self, material: Material) -> Material:
        footage = material.footage
        match_score = np.zeros(len(material.appeal))
        shots = footage.ticks[footage.shot_edges]
        for start, end, score in self.spans[::-1]:
            # An edge just past a shot's would leave a flash of that shot.
            inner = shots[(shots > start) & (shots < end)]
            if len(inner) and end - start > 3 * _SLIVER_SECONDS:
                start = inner[0] if inner[0] - start < _SLIVER_SECONDS else start
                end = inner[-1] if end - inner[-1] < _SLIVER_SECONDS else end
            match_score[
                slice(*whole_sentences(footage.steps_between(start, end), material.spoken))
            ] = score
        is_inside = match_score > 0
        material = replace(material, footage=footage.limited_to(is_inside))
        if not is_inside.any():
            return material
        saliency = self.saliency[footage.sample_of_step.clip(max=len(self.saliency) - 1)]
        low, high = saliency[is_inside].min(), saliency[is_inside].max()
        appeal = (
            material.appeal / 2
            + (saliency - low) / max(high - low, 1)
            + _MATCH_WEIGHT * (match_score - match_score.max())
        )
        return replace(material, appeal=appeal)
