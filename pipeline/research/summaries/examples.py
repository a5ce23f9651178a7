"""A video's features and labels, brought onto one grid for training and evaluation.

Scores and features come one to a *sample* (a frame, twice a second). Labels come one to a *step*,
at whatever rate their data set has.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
import scipy

from videograph.data.datasets.records import Item, Labels
from videograph.data.records.video import SAMPLES_PER_SECOND, Timeline, sample_times
from videograph.data.records.vision import Shots
from videograph.models.videograph.inputs import VideoInputs
from videograph.pipeline.research.summaries import metrics
from videograph.pipeline.summary import cues
from videograph.pipeline.summary.scoring import centred_objects


@dataclass(frozen=True)
class Example:
    item: Item
    inputs: VideoInputs
    appearance: np.ndarray  # (T, C) one unit vector a sample, for the baselines
    labels: Labels | None = None  # with segment edges
    sample_steps: np.ndarray | None = None  # (T,) where each sample lies on the labels' grid

    @classmethod
    def of_video(
        cls,
        item: Item,
        inputs: VideoInputs,
        appearance: np.ndarray,
        timeline: Timeline,
        shots: Shots,
    ) -> "Example":
        labels = item.labels
        if labels is None:
            return cls(item, inputs, appearance)
        duration = timeline.duration_seconds
        rate = labels.steps_per_second or len(timeline.frame_seconds) / duration
        labels = replace(labels, steps_per_second=rate).fitted(duration, item.name)
        steps = len(labels.importance)
        if labels.segment_edges is None:
            shot_starts = np.round(shots.edge_seconds[:-1] * rate).astype(int).clip(max=steps)
            labels = replace(labels, segment_edges=np.unique([*shot_starts, steps]))
        return cls(item, inputs, appearance, labels, sample_times(len(inputs)) * rate)

    @classmethod
    def of_stored(cls, item: Item) -> "Example":
        assert item.stored is not None
        vectors = item.stored.vectors.astype(np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
        rows = np.arange(len(vectors))
        no_context_or_words = np.zeros((len(rows), 0)), np.zeros((0, 0))
        inputs = VideoInputs(centred_objects(vectors[:, None], rows), rows, *no_context_or_words)
        return cls(item, inputs, vectors, item.labels, item.stored.steps)

    @property
    def known_labels(self) -> Labels:
        """The labels, for code that only runs on labelled examples."""
        assert self.labels is not None
        return self.labels

    def to_samples(self, step_values: np.ndarray) -> np.ndarray:
        """The mean of the labels from each sample up to the next."""
        assert self.sample_steps is not None
        starts = self.sample_steps.astype(int).clip(max=len(step_values) - 1)
        counts = np.diff(starts, append=len(step_values)).clip(min=1)
        return np.add.reduceat(step_values.astype(float), starts) / counts

    def to_steps(self, scores: np.ndarray) -> np.ndarray:
        """A sample's score holds until the next. Coarser labels take the mean of their samples."""
        assert self.labels is not None and self.sample_steps is not None
        steps = np.arange(len(self.labels.importance))
        if self.labels.steps_per_second < SAMPLES_PER_SECOND / 2:
            starts = self.sample_steps.searchsorted(steps - 1e-6).clip(max=len(scores) - 1)
            return np.add.reduceat(scores, starts) / np.diff(starts, append=len(scores)).clip(min=1)
        return scores[(self.sample_steps.searchsorted(steps + 1e-6) - 1).clip(min=0)]

    @cached_property
    def importance(self) -> np.ndarray:
        return self.to_samples(self.known_labels.importance)

    @cached_property
    def standard_importance(self) -> np.ndarray:
        """Importance with the same mean and spread in every video, still within 0 to 1.

        Each person's scores are ranked first, so that no one's use of the scale counts for more.
        """
        people = np.stack([self.to_samples(scores) for scores in self.known_labels.user_scores])
        has_ratings = self.known_labels.user_scores.dtype != bool  # yes-or-no marks have no scale
        ranks = cues.standardize(scipy.stats.rankdata(people, axis=1).T).mean(axis=1)
        # Three standard deviations each way fill the range.
        return (0.5 + cues.standardize(ranks if has_ratings else self.importance) / 6).clip(0, 1)

    @cached_property
    def keyframes(self) -> np.ndarray:
        """The paper's section 5.1.2: a lone person's marks, or keyshots of the mean importance."""
        summaries = self.known_labels.user_summaries
        if summaries is not None and len(summaries) == 1:
            return self.to_samples(summaries[0]) >= 0.5
        return (
            self.to_samples(metrics.summary_of(self.known_labels.importance, self.known_labels))
            >= 0.5
        )


def set_aside(
    examples: Sequence[Example], share: float, seed: int
) -> tuple[list[Example], list[Example]]:
    """The examples to train on, and those of `share` of the videos, to validate on."""
    videos = sorted({(example.item.dataset, example.item.name) for example in examples})
    count = min(int(np.ceil(share * len(videos))), len(videos) - 1)
    aside = {videos[i] for i in np.random.default_rng(seed).permutation(len(videos))[:count]}
    is_held_out = [(example.item.dataset, example.item.name) in aside for example in examples]
    kept = [example for example, held in zip(examples, is_held_out, strict=True) if not held]
    return kept, list(compress(examples, is_held_out))
