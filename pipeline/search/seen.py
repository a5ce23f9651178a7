"""Looking for a sentence in the picture, with whichever checkpoint was chosen."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from videograph.data.records.search import Hit, Moments
from videograph.data.records.video import sample_times
from videograph.models.embedding.clip import Clip
from videograph.models.qd_detr.checkpoint import MomentCheckpoint
from videograph.pipeline.search import moments
from videograph.pipeline.search.clips import Clips, Query, clean_query


@dataclass(frozen=True)
class Description:
    """A sentence that says what is seen."""

    query: Query
    finder: MomentCheckpoint
    device: str

    @classmethod
    @lru_cache(maxsize=1)  # a run asks it of one video after another
    def of(cls, text: str, finder: MomentCheckpoint, clip: Clip) -> "Description":
        vectors, states = clip.encode_tokens([clean_query(text)])
        return cls(Query(vectors[0], states[0]), finder, clip.backend.device)

    @property
    def direction(self) -> np.ndarray:
        return self.query.vector - self.finder.typical_query()  # some pictures suit any sentence

    def moments_in(self, video: Clips) -> Moments:
        config = self.finder.config
        pair = video.resampled(config.clip_seconds), self.query
        return next(moments.search(self.finder.runner(self.device), config, [pair]))

    def seen_in(self, video: Clips) -> list[Hit]:
        return hits_of(self.moments_in(video), video)


def hits_of(found: Moments, video: Clips) -> list[Hit]:
    """Gives each moment its best frame: the most salient of the samples that were looked at."""
    times = (np.arange(len(video)) + 0.5) * video.clip_seconds
    saliency = np.interp(times, sample_times(len(found.saliency)), found.saliency)
    hits = []
    for start, end, score in zip(found.start_seconds, found.end_seconds, found.scores, strict=True):
        first, stop = times.searchsorted([start, end])
        best = times[first + saliency[first:stop].argmax()] if first < stop else (start + end) / 2
        hits.append(Hit(float(start), float(end), float(score), float(best)))
    return hits
