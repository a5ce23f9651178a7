"""Labelled videos, whatever files they came from.

Labels lie on an even grid over the video, and are matched to it by time.
Shapes:  F: steps of that grid    U: people    T: samples
"""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from videograph.data.errors import InputError

_DURATION_TOLERANCE = 0.05  # the share of a video's length by which its labels may differ from it


@dataclass(frozen=True)
class Labels:
    steps_per_second: float
    importance: np.ndarray  # (F,) the training target, from 0 to 1
    user_scores: np.ndarray  # (U, F) each person's scores, for the rank correlations
    user_summaries: np.ndarray | None = None  # (U, F) chosen or not; else from user_scores
    segment_edges: np.ndarray | None = None  # the steps where shots meet; else we find them
    best_user: bool = False  # report the best F-score over people, and not the mean
    shot_tags: np.ndarray | None = None  # (F, concepts), for QFVS's semantic F-score
    open_ended: bool = False  # the labels stop at the last mark, and not at the video's end

    def fitted(self, duration_seconds: float, name: str) -> "Labels":
        """Checks that the labels belong to a video of this length, and pads open-ended ones."""
        seconds = len(self.importance) / self.steps_per_second
        slack = max(1.0, _DURATION_TOLERANCE * duration_seconds)
        if seconds > duration_seconds + slack or (
            seconds < duration_seconds - slack and not self.open_ended
        ):
            raise InputError(
                f"the labels of {name!r} last {seconds:.1f} s and the video "
                f"{duration_seconds:.1f} s; check that they belong together"
            )
        if not self.open_ended:
            return self
        steps = max(1, round(duration_seconds * self.steps_per_second))

        def pad_or_trim(rows: np.ndarray) -> np.ndarray:
            margins = [(0, 0)] * (rows.ndim - 1) + [(0, steps)]
            return np.pad(rows, margins)[..., :steps]

        return replace(
            self,
            importance=pad_or_trim(self.importance),
            user_scores=pad_or_trim(self.user_scores),
            user_summaries=None
            if self.user_summaries is None
            else pad_or_trim(self.user_summaries),
            open_ended=False,
        )


@dataclass(frozen=True)
class StoredFeatures:
    """One vector for each sampled frame, as the field's HDF5 files hold in place of a video."""

    vectors: np.ndarray  # (T, C)
    steps: np.ndarray  # (T,) where each lies on the labels' grid


@dataclass(frozen=True)
class Item:
    dataset: str  # tvsum, summe, ovp, youtube, qfvs, or the name of the user's file or folder
    key: str  # as split files call it, such as video_7
    name: str  # the video's own id
    video: Path | None = None
    stored: StoredFeatures | None = None
    labels: Labels | None = None
    title: str | None = None  # or the query, in query-focused data
    captions: tuple[str, ...] = ()  # of a short clip, which is spliced with others

    def digest(self) -> str:
        """A hash of the labels and any stored features. The video file is hashed elsewhere."""
        digest = hashlib.sha256(repr((self.dataset, self.key, self.name, *self.captions)).encode())
        for record in (self.stored, self.labels):
            for value in vars(record).values() if record else ():
                is_array = isinstance(value, np.ndarray)
                digest.update(value.tobytes() if is_array else repr(value).encode())
        return digest.hexdigest()
