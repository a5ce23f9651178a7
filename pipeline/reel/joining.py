"""Laying clips end to end as one video, so that one selection chooses among them all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from videograph.data.records.cut import Range
from videograph.data.records.speech import Transcript
from videograph.pipeline.spans import Span
from videograph.pipeline.summary.focus import Focus
from videograph.pipeline.summary.footage import Footage
from videograph.pipeline.summary.material import Grade, Material

_GAP_SECONDS = 1.0
# A clip longer than this has its share of the reel counted, so that it cannot take all of it.
_LONG_CLIP_SECONDS = 30.0
_COVERAGE_PENALTY = 1.0  # in units of appeal, once a long clip has had its share


@dataclass(frozen=True)
class JoinedClips:
    """After each clip comes one step that may not be used. So no piece runs into the next clip."""

    materials: Sequence[Material]
    start_seconds: np.ndarray  # of each clip
    first_steps: np.ndarray

    @classmethod
    def of(cls, materials: Sequence[Material]) -> "JoinedClips":
        seconds = [material.footage.ticks[-1] + _GAP_SECONDS for material in materials]
        steps = [len(material.footage.ticks) for material in materials]
        return cls(materials, np.cumsum([0, *seconds[:-1]]), np.cumsum([0, *steps[:-1]]))

    def material(self) -> Material:
        materials, footage = self.materials, self._footage()
        is_long = [clip.footage.ticks[-1] > _LONG_CLIP_SECONDS for clip in materials]
        # The short clips are one group, so that one's picture counts as a repeat of another's.
        groups = np.cumsum(is_long) * is_long
        return Material(
            footage=footage,
            hard_cuts=self._ticks(lambda clip: np.union1d(clip.hard_cuts, [0, len(clip.appeal)])),
            looks=np.concatenate([clip.looks for clip in materials]),
            scores=self._steps(lambda clip: clip.scores, 0),
            appeal=self._steps(lambda clip: clip.appeal, 0),
            grade=self._steps(lambda clip: clip.grade, Grade.BLANK),
            is_changing=self._steps(lambda clip: clip.is_changing, False),
            follows_words=self._steps(lambda clip: clip.follows_words, False),
            opening_penalty=self._steps(lambda clip: clip.opening_penalty, 0),
            group=np.repeat(groups, [len(clip.footage.ticks) for clip in materials]),
            coverage_penalty=_COVERAGE_PENALTY * any(is_long),
            climaxes=self._spans(lambda clip: clip.climaxes),
            spoken=self._spans(lambda clip: clip.spoken),
            transcript=self._transcript(),
        )

    def focus(self, focuses: Sequence[Focus]) -> Focus:
        """Takes each clip's."""
        seen: list[np.ndarray] = []
        said: list[np.ndarray] = []
        saliency = []
        for clip, start, focus in zip(self.materials, self.start_seconds, focuses, strict=True):
            for joined, matches in ((seen, focus.seen), (said, focus.said)):
                times = start + matches[:, :2].clip(0, clip.footage.ticks[-1])
                joined.append(np.column_stack([times, matches[:, 2]]))
            saliency.append(focus.saliency.take(np.arange(len(clip.looks)), mode="clip"))
        return Focus(np.concatenate(seen), np.concatenate(said), np.concatenate(saliency))

    def ranges(self, spans_by_clip: Sequence[Sequence[Span]]) -> tuple[Range, ...]:
        """The joined times of some spans of each clip's steps."""
        rows = zip(self.materials, self.start_seconds, spans_by_clip, strict=True)
        return tuple(
            (start + clip.footage.ticks[first], start + clip.footage.ticks[stop])
            for clip, start, spans in rows
            for first, stop in spans
        )

    def located(self, start_seconds: float, end_seconds: float) -> tuple[int, Range]:
        """The number of the clip that a range lies in, and the range in that clip's times."""
        number = int(self.start_seconds.searchsorted(start_seconds + _GAP_SECONDS / 2)) - 1
        footage, offset = self.materials[number].footage, self.start_seconds[number]
        first, stop = footage.steps_between(start_seconds - offset, end_seconds - offset)
        return number, (float(footage.ticks[first]), float(footage.ticks[stop]))

    def _footage(self) -> Footage:
        clips = [material.footage for material in self.materials]
        ticks = np.concatenate(
            [start + clip.ticks for start, clip in zip(self.start_seconds, clips, strict=True)]
        )
        first_samples = np.cumsum([0, *(len(material.looks) for material in self.materials[:-1])])
        samples = [
            first + np.append(clip.sample_of_step, clip.sample_of_step[-1])
            for first, clip in zip(first_samples, clips, strict=True)
        ]
        return Footage(
            ticks=np.append(ticks, ticks[-1] + _GAP_SECONDS),
            shot_edges=np.append(self._ticks(lambda clip: clip.footage.shot_edges), len(ticks)),
            sample_of_step=np.concatenate(samples),
            flatness_of_step=self._steps(lambda clip: clip.footage.flatness_of_step, 1),
            usable=self._steps(lambda clip: clip.footage.usable, False),
        )

    def _transcript(self) -> Transcript | None:
        heard = [
            (start, clip.transcript)
            for start, clip in zip(self.start_seconds, self.materials, strict=True)
            if clip.transcript
        ]
        if not heard:
            return None
        return Transcript(
            [sentence for _, said in heard for sentence in said.sentences],
            np.concatenate([start + said.start_seconds for start, said in heard]),
            np.concatenate([start + said.end_seconds for start, said in heard]),
            np.concatenate([start + said.pause_seconds.reshape(-1, 2) for start, said in heard]),
        )

    def _steps(self, values_of: Callable[[Material], np.ndarray], in_gap: float) -> np.ndarray:
        return np.concatenate([np.append(values_of(clip), in_gap) for clip in self.materials])

    def _ticks(self, ticks_of: Callable[[Material], np.ndarray]) -> np.ndarray:
        rows = zip(self.first_steps, self.materials, strict=True)
        return np.concatenate([first + ticks_of(clip) for first, clip in rows])

    def _spans(self, spans_of: Callable[[Material], list[Span]]) -> list[Span]:
        rows = zip(self.first_steps.tolist(), self.materials, strict=True)
        return [(at + first, at + stop) for at, clip in rows for first, stop in spans_of(clip)]
