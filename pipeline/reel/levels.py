"""A clip's level: how it compares with the other clips of a reel.

VideoGraph's scores are relative to their own video, so the best of a dull clip scores as well as
the best of a good one. Here a few samples of every clip are scored together, as one video.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from videograph.data.records.video import SAMPLES_PER_SECOND, Timeline, sample_times
from videograph.data.records.vision import FrameEmbeddings, Regions
from videograph.pipeline.reel.retakes import is_retake

_SAMPLES_A_CLIP = 12
_CLIPS_A_BATCH = 20  # this bounds the memory
_ROTATIONS = 4  # of the clips' order, since the model's scores also depend on position
_LEAST_RANGE = 0.01  # of scores; a smaller one is noise, and is not stretched

# Gives each sample's score. The last argument is the guide's vectors, if there is a guide.
Scorer = Callable[[Timeline, Regions, FrameEmbeddings, np.ndarray | None], np.ndarray]


@dataclass(frozen=True)
class Sketch:
    """Some samples, evenly spread over a clip. The arrays have a row for each."""

    looks: np.ndarray
    movement: np.ndarray
    objects: tuple[np.ndarray, ...]  # the boxes, confidences, labels and features of `Regions`
    object_names: list[str]
    guide: np.ndarray | None

    @classmethod
    def of(
        cls,
        timeline: Timeline,
        regions: Regions,
        embeddings: FrameEmbeddings,
        guide: np.ndarray | None,
    ) -> "Sketch":
        places = (np.arange(_SAMPLES_A_CLIP) + 0.5) / _SAMPLES_A_CLIP
        samples = (places * timeline.sample_count).astype(int)
        times, rows = samples / SAMPLES_PER_SECOND, regions.row_of_sample[samples]
        arrays = regions.boxes, regions.confidences, regions.labels, regions.features
        return cls(
            embeddings.rows[embeddings.row_of_sample[samples]],
            np.interp(times, timeline.frame_seconds, timeline.frame_differences),
            tuple(array[rows] for array in arrays),
            regions.names,
            guide,
        )


def clip_levels(clips: Sequence[Callable[[], Sketch]], score: Scorer) -> np.ndarray:
    """About 0 for the dullest clip, and 1 for the best. Each of `clips` loads a sketch.

    The model favours rare pictures, but a view is no duller for having been filmed five times. So
    only its first take is scored, and the others share that level.
    """
    first_takes: dict[int, np.ndarray] = {}  # their looks, by their numbers
    first_take_of = []
    for number, load in enumerate(clips):
        stored_looks = load().looks
        looks = stored_looks.astype(np.float32)
        twins = (earlier for earlier, other in first_takes.items() if is_retake(looks, other))
        first_take_of.append(next(twins, number))
        first_takes.setdefault(first_take_of[-1], stored_looks)
    levels = _levels([clips[number] for number in first_takes], score)
    return levels[np.searchsorted(list(first_takes), first_take_of)]


def _levels(clips: Sequence[Callable[[], Sketch]], score: Scorer) -> np.ndarray:
    """Clips are dealt into batches like cards, so each batch is a fair sample of them all."""
    levels, batch_count = np.zeros(len(clips)), -(-len(clips) // _CLIPS_A_BATCH)
    for batch in range(batch_count):
        sketches = [load() for load in clips[batch::batch_count]]
        shifts = np.unique(np.arange(_ROTATIONS) * len(sketches) // _ROTATIONS)
        scores = np.mean([_scored_from(shift, sketches, score) for shift in shifts], axis=0)
        low, high = np.quantile(scores, [0.05, 0.98])
        levels[batch::batch_count] = (scores.mean(axis=1) - low) / max(high - low, _LEAST_RANGE)
    return levels


def _scored_from(first: int, sketches: list[Sketch], score: Scorer) -> np.ndarray:
    """(clips, samples): the scores in a video that starts with the clip `first`."""
    rotated = sketches[first:] + sketches[:first]
    movement = np.concatenate([sketch.movement for sketch in rotated])
    samples, times = np.arange(len(movement)), sample_times(len(movement))
    cuts = times[_SAMPLES_A_CLIP::_SAMPLES_A_CLIP]
    duration = len(samples) / SAMPLES_PER_SECOND
    timeline = Timeline(duration, 0, times, movement, cuts, samples >= 0, np.zeros(len(samples)))
    boxes, confidences, labels, features = map(
        np.concatenate, zip(*(sketch.objects for sketch in rotated), strict=True)
    )
    regions = Regions(samples, boxes, confidences, labels, features, rotated[0].object_names)
    embeddings = FrameEmbeddings(samples, np.concatenate([sketch.looks for sketch in rotated]))
    scores = score(timeline, regions, embeddings, _shared_guide(sketches))
    return np.roll(scores.reshape(len(sketches), -1), first, axis=0)


def _shared_guide(sketches: list[Sketch]) -> np.ndarray | None:
    """The words or sentences that guide the most clips."""
    guides = [sketch.guide for sketch in sketches if sketch.guide is not None]
    if not guides:
        return None
    rows = {row.tobytes(): row for guide in guides for row in guide}
    counts = Counter(row.tobytes() for guide in guides for row in guide)
    commonest = [rows[key] for key, _ in counts.most_common(max(map(len, guides)))]
    return np.reshape(commonest, (len(commonest), guides[0].shape[1]))
