"""A video as the selection sees it: the moments where it may be cut, and what lies between."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from videograph.data.records.video import SAMPLES_PER_SECOND, Timeline
from videograph.data.records.vision import Shots
from videograph.pipeline.spans import Span

MAX_STEP_SECONDS = 0.1  # a frame that is held for longer may be cut part-way
BLANK_FLATNESS = 0.97


@dataclass(frozen=True)
class Footage:
    """Step i lasts from ticks[i] to ticks[i + 1]. It is one frame, or a part of a held one."""

    ticks: np.ndarray
    shot_edges: np.ndarray  # indices of ticks
    sample_of_step: np.ndarray  # the sample that stands for each step
    flatness_of_step: np.ndarray
    usable: np.ndarray  # for each step; it changes only at shot edges

    @classmethod
    def of(cls, timeline: Timeline, shots: Shots) -> "Footage":
        frames = np.append(timeline.frame_seconds, timeline.duration_seconds)
        parts = np.ceil(np.diff(frames) / (1.02 * MAX_STEP_SECONDS))
        ticks = np.interp(np.arange(parts.sum() + 1), np.append(0, parts.cumsum()), frames)
        shot_edges = ticks.searchsorted(shots.edge_seconds - 1e-7)

        position = ticks[:-1] * SAMPLES_PER_SECOND
        samples = np.zeros(len(position), int)
        flatness = np.zeros(len(position))
        for first, stop in pairwise(shot_edges):
            # Samples of other shots say nothing about this one, unless it has none of its own.
            low, high = np.ceil(ticks[[first, stop]] * SAMPLES_PER_SECOND - 1e-3) - (0, 1)
            low, high = np.clip([low, max(low, high)], 0, timeline.sample_count - 1)
            inside = position[first:stop].clip(low, high)
            samples[first:stop] = inside.round()
            before, after = np.floor(inside).astype(int), np.ceil(inside).astype(int)
            flatness[first:stop] = np.maximum(timeline.flatness[before], timeline.flatness[after])
        return cls(ticks, shot_edges, samples, flatness, np.ones(len(samples), bool))

    def seconds(self, first: int, stop: int) -> float:
        return float(self.ticks[stop] - self.ticks[first])

    def nearest_ticks(self, seconds: np.ndarray) -> np.ndarray:
        return self._step_middles.searchsorted(seconds)

    @cached_property
    def _step_middles(self) -> np.ndarray:
        return (self.ticks[1:] + self.ticks[:-1]) / 2

    def steps_between(self, start_seconds: float, end_seconds: float) -> Span:
        """The nearest whole steps, and at least one."""
        first, stop = self.nearest_ticks(np.array([start_seconds, end_seconds]))
        first = min(first, len(self.ticks) - 2)
        return int(first), int(max(stop, first + 1))

    def shot_around(self, first: int, stop: int) -> Span:
        """The shot that holds the middle of a span."""
        after = self.shot_edges.searchsorted((first + stop) // 2, "right")
        return int(self.shot_edges[after - 1]), int(self.shot_edges[after])

    def divided_at(self, marks: np.ndarray) -> "Footage":
        """With a shot edge wherever the steps' marks change."""
        turns = np.flatnonzero(np.diff(marks)) + 1
        return replace(self, shot_edges=np.union1d(self.shot_edges, turns))

    def limited_to(self, usable: np.ndarray) -> "Footage":
        return replace(self.divided_at(usable), usable=self.usable & usable)
