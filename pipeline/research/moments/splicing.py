"""Training videos made afresh from captioned clips, by joining their features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from videograph.data.records.video import SAMPLES_PER_SECOND

_MIN_SAMPLES = 2 * SAMPLES_PER_SECOND
_BRISK_SAMPLES = 7 * SAMPLES_PER_SECOND
# Chances for a whole splice, for a clip in it, and for a join.
_REPEATED = 0.25
_TRIMMED, _STRETCHED, _FROZEN = 0.3, 0.06, 0.1
_DISSOLVED, _CUT_MISSED = 0.12, 0.1


@dataclass(frozen=True)
class Splice:
    """For each sample of the new video: which clip it shows, and which sample of that clip."""

    clips: np.ndarray
    samples: np.ndarray
    target: int  # the clip that the query is about

    def joins(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.clips)) + 1

    def target_windows(self) -> np.ndarray:
        """(count, 2) seconds."""
        inside = np.concatenate([[False], self.clips == self.target, [False]])
        return np.flatnonzero(np.diff(inside)).reshape(-1, 2) / SAMPLES_PER_SECOND

    def gather(self, rows_of_clips: Sequence[np.ndarray]) -> np.ndarray:
        parts = zip(
            *(np.split(own, self.joins()) for own in (self.clips, self.samples)), strict=True
        )
        return np.concatenate([rows_of_clips[clips[0]][samples] for clips, samples in parts])

    def cut_seconds(
        self, cuts_of_clips: Sequence[np.ndarray], hard_joins: np.ndarray
    ) -> np.ndarray:
        """The clips' own cuts, and the joins that are given."""
        shots = np.zeros(len(self.clips), int)
        for clip in np.unique(self.clips):
            own = self.clips == clip
            shots[own] = cuts_of_clips[clip].searchsorted(
                self.samples[own] / SAMPLES_PER_SECOND + 1e-4
            )
        inner = np.setdiff1d(np.flatnonzero(np.diff(shots)) + 1, self.joins())
        return (np.union1d(inner, hard_joins) - 0.4) / SAMPLES_PER_SECOND  # between two samples


def draw_splice(
    sample_counts: Sequence[int],
    length: int,
    random: np.random.Generator,
    brisk_chance: float = 0.25,
) -> Splice:
    """About `length` samples. Clips vary in length and pace, and the target may come back."""
    order = random.permutation(len(sample_counts)).tolist()
    target = order[0]
    is_brisk = (
        random.random() < brisk_chance or length < 2 * _BRISK_SAMPLES
    )  # short shots, as in an edited film
    parts = [(target, _draw_part(sample_counts[target], is_brisk, random))]
    for clip in order[1:]:
        if sum(len(samples) for _, samples in parts) >= length + 4 * _MIN_SAMPLES:
            break
        parts.append((clip, _draw_part(sample_counts[clip], is_brisk, random)))
    if len(parts) > 2 and random.random() < _REPEATED:
        parts.append((target, _draw_part(sample_counts[target], is_brisk, random)))
    parts = [parts[index] for index in random.permutation(len(parts))]
    clips = np.concatenate([np.full(len(samples), clip) for clip, samples in parts])
    samples = np.concatenate([samples for _, samples in parts])
    # The ends fall anywhere, as a window's do, so long as some of the target is left.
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
        if random.random() < _DISSOLVED:
            mix = np.linspace(0, 1, 2 * reach + 2)[1:-1, None]
            blend = (1 - mix) * vectors[join - reach] + mix * vectors[join + reach - 1]
            vectors[join - reach : join + reach] = blend / np.linalg.norm(blend, axis=1)[:, None]
        elif random.random() > _CUT_MISSED:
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
    own_share, pull = random.uniform(0, 0.5), random.uniform(0.3, 0.65)
    shared = own_share * target + (1 - own_share) * look
    parts = []
    for part in np.split(vectors, splice.joins()):
        centre = part.mean(axis=0)
        moved = (1 - pull) * centre + pull * shared
        parts.append(part - centre + moved * np.linalg.norm(centre) / np.linalg.norm(moved))
    joined = np.concatenate(parts)
    return joined / np.linalg.norm(joined, axis=1, keepdims=True)


def _draw_part(count: int, is_brisk: bool, random: np.random.Generator) -> np.ndarray:
    length = count
    if count > _MIN_SAMPLES and (is_brisk or random.random() < _TRIMMED):
        length = int(
            random.integers(_MIN_SAMPLES, min(count, _BRISK_SAMPLES if is_brisk else count) + 1)
        )
    samples = random.integers(count - length + 1) + np.arange(length)
    if random.random() < _FROZEN:
        samples = np.full(length, samples[length // 2])
    if (
        not is_brisk and random.random() < _STRETCHED
    ):  # back and forth, so that neighbours still differ
        samples = np.resize(
            np.append(samples, samples[-2:0:-1]), int(length * random.uniform(1, 3))
        )
    return samples
