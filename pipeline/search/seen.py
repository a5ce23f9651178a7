"""Looking for a sentence in the picture, with whichever checkpoint was chosen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from videograph.data.records.search import Hit, Moments
from videograph.data.records.video import SAMPLES_PER_SECOND, glanced_samples
from videograph.models.embedding.clip import Clip
from videograph.models.qd_detr.checkpoint import MomentCheckpoint
from videograph.pipeline.search import moments
from videograph.pipeline.search.anchors.moments import best_score, moments_in
from videograph.pipeline.search.anchors.signals import direction_of
from videograph.pipeline.search.clips import (
    Clips,
    Query,
    clean_query,
    encode_queries,
)


@dataclass(frozen=True)
class Description:
    """A sentence that says what is seen."""

    query: Query
    finder: MomentCheckpoint
    device: str

    @classmethod
    @lru_cache(maxsize=1)  # a run asks it of one video after another
    def of(cls, text: str, finder: MomentCheckpoint, clip: Clip) -> "Description":
        (query,) = encode_queries(clip, [clean_query(text)], not finder.config.rule_anchors)
        return cls(query, finder, clip.backend.device)

    @property
    def direction(self) -> np.ndarray:
        if self.finder.config.rule_anchors:
            return self.finder.ranker.whitened(direction_of(self.query, self.finder.ranker))
        return self.query.vector - self.finder.typical_query  # some pictures suit any sentence

    def moments_in(self, video: Clips) -> Moments:
        pair = video.resampled(self.finder.config.clip_seconds), self.query
        return next(find_moments(self.finder, self.device, [pair]))

    def best_score(self, video: Clips) -> float:
        if self.finder.config.rule_anchors:
            return best_score(video, self.query, self.finder.ranker)
        return self.moments_in(video).scores.max()

    def seen_in(self, video: Clips) -> list[Hit]:
        return hits_of(self.moments_in(video))


def find_moments(
    finder: MomentCheckpoint, device: str, pairs: Sequence[tuple[Clips, Query]]
) -> Iterator[Moments]:
    """Gives the moments of each video for its query."""
    if finder.config.rule_anchors:
        models = finder.ranker, finder.runner(device)
        return (moments_in(video, query, *models) for video, query in pairs)
    return moments.search(finder.runner(device), finder.config, pairs)


def hits_of(found: Moments) -> list[Hit]:
    """Gives each moment its best frame: the most salient of the samples that were looked at."""
    glances = np.unique(glanced_samples(len(found.saliency)))
    times, saliency = glances / SAMPLES_PER_SECOND, found.saliency[glances]
    hits = []
    for start, end, score in zip(found.start_seconds, found.end_seconds, found.scores, strict=True):
        first, stop = times.searchsorted([start, end])
        best = times[first + saliency[first:stop].argmax()] if first < stop else (start + end) / 2
        hits.append(Hit(float(start), float(end), float(score), float(best)))
    return hits
