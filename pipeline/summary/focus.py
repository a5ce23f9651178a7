"""What a query does to the selection: it fences the footage in, and ranks what is inside."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from videograph.data.records.search import MATCH_THRESHOLD, Hit, Moments
from videograph.pipeline.summary.material import Grade, Material
from videograph.pipeline.summary.sentences import whole_sentences

# A picture that scores this far under the best one is more often a look-alike than a repeat.
_SCORE_SLACK = 0.15
_SLIVER_SECONDS = 1.0  # a match's edge this near a shot's would leave a flash, so it moves to it
_MATCH_WEIGHT = 10  # appeal for each point of a match's score, so that better matches come first


@dataclass(frozen=True)
class Focus:
    """The matches of a query. Each row is a start, an end and a score."""

    seen: np.ndarray  # (count, 3)
    said: np.ndarray  # (count, 3)
    saliency: np.ndarray  # how well each sample shows the query

    @classmethod
    def of(cls, moments: Moments, spoken: Sequence[Hit] = (), best_seen: float = 0) -> "Focus":
        """`best_seen` is the score of the best picture in any other video of the same cut."""
        seen = np.column_stack([moments.start_seconds, moments.end_seconds, moments.scores])
        said = np.reshape([(h.start_seconds, h.end_seconds, h.score) for h in spoken], (-1, 3))
        floor = max(MATCH_THRESHOLD, moments.scores.max(initial=best_seen) - _SCORE_SLACK)
        return cls(seen[seen[:, 2] >= floor], said[said[:, 2] >= MATCH_THRESHOLD], moments.saliency)

    def applied(self, material: Material) -> Material:
        footage = material.footage
        shot_times = footage.ticks[footage.shot_edges]
        seen = _scores_of_steps([_without_slivers(row, shot_times) for row in self.seen], material)
        said = _scores_of_steps(self.said.tolist(), material)
        score = np.maximum(seen, said)
        material = replace(material, footage=footage.limited_to(score > 0))
        if not score.any():
            return material
        # Inside a match, the pictures that show it best come first. Words count as the best do.
        fit = (said > 0).astype(float)
        if seen.any():
            saliency = self.saliency.take(footage.sample_of_step[seen > 0], mode="clip")
            fit[seen > 0] += (saliency - saliency.min()) / max(np.ptp(saliency), 1)
        return replace(
            material,
            appeal=material.appeal / 2 + fit + _MATCH_WEIGHT * (score - score.max()),
            grade=np.where(said > 0, Grade.FRESH, material.grade),  # whatever the picture shows
        )


def _without_slivers(match: np.ndarray, shot_times: np.ndarray) -> list[float]:
    start, end, score = match
    inner = shot_times[(shot_times > start) & (shot_times < end)]
    if len(inner) and end - start > 3 * _SLIVER_SECONDS:
        start = inner[0] if inner[0] - start < _SLIVER_SECONDS else start
        end = inner[-1] if end - inner[-1] < _SLIVER_SECONDS else end
    return [start, end, score]


def _scores_of_steps(matches: list[list[float]], material: Material) -> np.ndarray:
    """Each step gets the score of the best match that it is in, widened to whole sentences."""
    scores = np.zeros(len(material.appeal))
    for start, end, score in matches:
        steps = slice(*whole_sentences(material.footage.steps_between(start, end), material.spoken))
        scores[steps] = scores[steps].clip(min=score)
    return scores
