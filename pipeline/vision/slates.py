"""The slates stage: logos, title cards, credits, end cards, and a channel's opening montage."""

import numpy as np

from videograph.data.records.video import SAMPLES_PER_SECOND, Timeline, sample_times
from videograph.data.records.vision import FrameEmbeddings, Slates
from videograph.models.embedding.clip import Clip
from videograph.pipeline.spans import runs_of

VERSION = 1
SLATE_NAMES = (
    "logo on a plain background",
    "title card with large text",
    "screen of end credits",
    "youtube end screen with a subscribe button",
    "animated intro graphic of a channel",
    "black screen with white text",
    "television station logo animation",
)
FOOTAGE_NAMES = (
    *("person", "person talking to the camera", "street", "room", "animal", "vehicle", "meal"),
    *("crowd of people", "pair of hands at work", "landscape", "news anchor in a studio"),
    *("lecture slide with bullet points", "diagram or chart", "blackboard with equations"),
    "computer screen with code",
)

# A logistic regression on `slate_cues`, with the intercept last. `benchmarks.slates` fits it.
WEIGHTS = np.array([1.32, 3.65, 3.82, -2.98, -6.61])
_LEAST_CHANCE = 0.1  # a lost second of footage costs less than a logo in a summary
_LEAST_EVIDENCE = 0.0  # it looks more like the slate names than the footage names
_EDGE_SECONDS = 10  # about how far the start and the end make a slate more likely
_TITLED_SECONDS = 90  # they do so less in a shorter video, which seldom has titles
_LONGEST_CARD_SECONDS = 30
_BRIDGED_SECONDS = 2  # an animated logo may look like footage for this long

# What looks like a slate for longer than this is the content, such as a deck of slides.
_LONGEST_INNER_SECONDS = 10
_LONGEST_SHARE = 0.3  # of the video; the only limit near its start or end
_OUTER_SHARE = 0.15

_MONTAGE_ENDS_BY_SECONDS, _MONTAGE_ENDS_BY_SHARE = 60, 0.25
_MONTAGE_TAKE_SECONDS = 2.5  # at most, for the median
_MONTAGE_TAKES = 4  # at least


def slate_cues(timeline: Timeline, embeddings: FrameEmbeddings, clip: Clip) -> np.ndarray:
    """For each sample: its look, its flatness, its place in the video, and how typical it is."""
    looks, scale = embeddings.per_sample(), clip.spec.scale
    evidence = 2 * looks @ clip.name_vectors(SLATE_NAMES + FOOTAGE_NAMES).T / scale.match_spread
    as_slate, as_footage = (
        np.logaddexp.reduce(part, axis=1) for part in np.split(evidence, [len(SLATE_NAMES)], axis=1)
    )
    times = sample_times(len(looks))
    from_edge = np.minimum(times, timeline.duration_seconds - times)
    usual = looks.mean(axis=0)
    typicality = looks @ usual / np.linalg.norm(usual)
    return np.column_stack(
        [
            as_slate - as_footage,
            timeline.flatness,
            np.exp(-from_edge / _EDGE_SECONDS)
            * min(1, timeline.duration_seconds / _TITLED_SECONDS),
            (typicality - np.median(typicality)) / scale.distance,
        ]
    )


def find_slates(timeline: Timeline, cues: np.ndarray, weights: np.ndarray = WEIGHTS) -> Slates:
    is_slate = cues @ weights[:-1] + weights[-1] > np.log(_LEAST_CHANCE / (1 - _LEAST_CHANCE))
    is_slate &= cues[:, 0] > _LEAST_EVIDENCE  # its place in the video is never enough
    duration = timeline.duration_seconds
    cuts = sample_times(len(cues)).searchsorted(timeline.cut_seconds - 1e-4)
    for take in np.split(is_slate, cuts):  # a card stays one while a picture slides into it
        take |= (
            2 * take.sum() > len(take) and len(take) < _LONGEST_CARD_SECONDS * SAMPLES_PER_SECOND
        )
    for first, stop in runs_of(~is_slate):
        is_between = first > 0 and stop < len(is_slate)
        is_slate[first:stop] = is_between and stop - first < _BRIDGED_SECONDS * SAMPLES_PER_SECOND
    for first, stop in runs_of(is_slate):
        start, end = first / SAMPLES_PER_SECOND, stop / SAMPLES_PER_SECOND
        is_outer = min(start, duration - end) < _OUTER_SHARE * duration
        if end - start > min(
            _LONGEST_SHARE * duration, np.inf if is_outer else _LONGEST_INNER_SECONDS
        ):
            is_slate[first:stop] = False
        elif end - start >= 1 and _ends_a_montage(timeline, start):
            is_slate[:first] = True
    return Slates(is_slate)


def _ends_a_montage(timeline: Timeline, seconds: float) -> bool:
    """Whether a title at this time follows only quick cuts, early in the video."""
    if seconds > min(_MONTAGE_ENDS_BY_SECONDS, _MONTAGE_ENDS_BY_SHARE * timeline.duration_seconds):
        return False
    takes = np.diff([0, *timeline.cut_seconds[timeline.cut_seconds < seconds - 1], seconds])
    return bool(len(takes) >= _MONTAGE_TAKES and np.median(takes) <= _MONTAGE_TAKE_SECONDS)
