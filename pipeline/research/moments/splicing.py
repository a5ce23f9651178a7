"""Training videos made afresh from captioned clips, by joining their features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from videograph.data.records.video import SAMPLES_PER_SECOND

_MIN_SAMPLES = 2 * SAMPLES_PER_SECOND  # no clip is trimmed to less
_SHORT_SHOT_SAMPLES = 7 * SAMPLES_PER_SECOND  # the longest shot of a splice of short shots
_CUT_LEAD_SAMPLES = 0.4  # a cut lies this far before the first sample of its shot

SHORT_SHOTS_CHANCE = 0.25  # that a splice has only short shots, as an edited film does
_REPEAT_CHANCE = 0.25  # that the target clip comes a second time
_TRIM_CHANCE = 0.3  # that only a part of a clip is used
_STRETCH_CHANCE = 0.06  # that a clip is played back and forth, to up to three times its length
_FREEZE_CHANCE = 0.1  # that a clip is one still frame
_DISSOLVE_CHANCE = 0.12  # that a join is a dissolve
_MISSED_CUT_CHANCE = 0.1  # that a hard join is not marked as a cut, as a detector can miss one

_TARGET_SHARE_OF_LOOK = (0, 0.5)  # the range of how much of a film's look is the target clip's
_PULL_TO_LOOK = (0.3, 0.65)  # the range of how far each part's mean moves to that look


@dataclass(frozen=True)
class Splice:
    """For each sample of the new video: which clip it shows, and which sample of that clip."""

    clips: np.ndarray
    samples: np.ndarray
    target: int  # the clip that the query is about

    def joins(self) -> np.ndarray:
        """The samples at which another clip starts."""
        return np.flatnonzero(np.diff(self.clips)) + 1

    def target_windows(self) -> np.ndarray:
        """(count, 2) seconds."""
        inside = np.concatenate([[False], self.clips == self.target, [False]])
        return np.flatnonzero(np.diff(inside)).reshape(-1, 2) / SAMPLES_PER_SECOND

    def gather(self, rows_of_clips: Sequence[np.ndarray]) -> np.ndarray:
        """For each sample of the new video, its row in the array of the clip that it shows."""
        joins = self.joins()
        parts = zip(np.split(self.clips, joins), np.split(self.samples, joins), strict=True)
        return np.concatenate([rows_of_clips[clips[0]][samples] for clips, samples in parts])

    def cut_seconds(
        self, cuts_of_clips: Sequence[np.ndarray], hard_joins: np.ndarray
    ) -> np.ndarray:
        """The clips' own cuts, and the joins that are given."""
        shots = np.zeros(len(self.clips), int)
        for clip in np.unique(self.clips):
            shows_clip = self.clips == clip
            seconds_in_clip = self.samples[shows_clip] / SAMPLES_PER_SECOND
            shots[shows_clip] = cuts_of_clips[clip].searchsorted(seconds_in_clip + 1e-4)
        inner = np.setdiff1d(np.flatnonzero(np.diff(shots)) + 1, self.joins())
        return (np.union1d(inner, hard_joins) - _CUT_LEAD_SAMPLES) / SAMPLES_PER_SECOND


def draw_splice(
    sample_counts: Sequence[int],
    length: int,
    random: np.random.Generator,
    short_shots_chance: float = SHORT_SHOTS_CHANCE,
) -> Splice:
    """About `length` samples. Clips vary in length and pace, and the target may come back."""
    order = random.permutation(len(sample_counts)).tolist()
    target = order[0]
    has_short_shots = random.random() < short_shots_chance or length < 2 * _SHORT_SHOT_SAMPLES
    parts = [(target, _draw_part(sample_counts[target], has_short_shots, random))]
    for clip in order[1:]:
        if sum(len(samples) for _, samples in parts) >= length + 4 * _MIN_SAMPLES:
            break
        parts.append((clip, _draw_part(sample_counts[clip], has_short_shots, random)))
    if len(parts) > 2 and random.random() < _REPEAT_CHANCE:
        parts.append((target, _draw_part(sample_counts[target], has_short_shots, random)))
    parts = [parts[index] for index in random.permutation(len(parts))]
    clips = np.concatenate([np.full(len(samples), clip) for clip, samples in parts])
    samples = np.concatenate([samples for _, samples in parts])
    # Crop at a random place, as a window on a long video does, but keep some of the target.
    inside = np.flatnonzero(clips == target)
    low = max(0, inside[min(len(inside), _MIN_SAMPLES) - 1] + 1 - length)
    high = max(low, min(len(clips) - length, inside[0]))
    kept = slice(first := random.integers(low, high + 1), first + length)
    return Splice(clips[kept], samples[kept], target)


def with_transitions(
    splice: Splice, vectors: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Dissolves some joins. Gives the vectors, and the joins that a detector would call cuts."""
    vectors, hard = vectors.astype(np.float32), []
    for join in splice.joins():
        reach = min(int(random.integers(1, 4)), join, len(vectors) - join)
        if random.random() < _DISSOLVE_CHANCE:
            mix = np.linspace(0, 1, 2 * reach + 2)[1:-1, None]
            blend = (1 - mix) * vectors[join - reach] + mix * vectors[join + reach - 1]
            vectors[join - reach : join + reach] = blend / np.linalg.norm(blend, axis=1)[:, None]
        elif random.random() > _MISSED_CUT_CHANCE:
            hard.append(join)
    return vectors, np.array(hard, int)


def as_one_film(
    splice: Splice, vectors: np.ndarray, look: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Draws every part towards one look, as the shots of a film share theirs.

    Without this, the footage that looks like the target is always the target, and the model learns
    to answer with the whole of a real video. Movement within a part is kept.
    """
    target = vectors[splice.clips == splice.target].mean(axis=0)
    target_share, pull = random.uniform(*_TARGET_SHARE_OF_LOOK), random.uniform(*_PULL_TO_LOOK)
    shared = target_share * target + (1 - target_share) * look
    parts = []
    for part in np.split(vectors, splice.joins()):
        centre = part.mean(axis=0)
        moved = (1 - pull) * centre + pull * shared
        parts.append(part - centre + moved * np.linalg.norm(centre) / np.linalg.norm(moved))
    joined = np.concatenate(parts)
    return joined / np.linalg.norm(joined, axis=1, keepdims=True)


def _draw_part(count: int, has_short_shots: bool, random: np.random.Generator) -> np.ndarray:
    """Which of a clip's `count` samples are shown, in order."""
    length = count
    if count > _MIN_SAMPLES and (has_short_shots or random.random() < _TRIM_CHANCE):
        longest = min(count, _SHORT_SHOT_SAMPLES) if has_short_shots else count
        length = int(random.integers(_MIN_SAMPLES, longest + 1))
    samples = random.integers(count - length + 1) + np.arange(length)
    if random.random() < _FREEZE_CHANCE:
        samples = np.full(length, samples[length // 2])
    if not has_short_shots and random.random() < _STRETCH_CHANCE:
        back_and_forth = np.append(samples, samples[-2:0:-1])  # so that neighbours still differ
        samples = np.resize(back_and_forth, int(length * random.uniform(1, 3)))
    return samples
