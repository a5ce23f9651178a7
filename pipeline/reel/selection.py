"""Choosing a reel's pieces: shortlist the best distinct clips, and select among those.

Clips are loaded one at a time, and the shortlist depends only on the length. So the memory does
not grow with the number of clips.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from videograph.data.errors import InputError
from videograph.data.length import Length
from videograph.data.records.cut import Corrections, Piece, Range
from videograph.data.records.search import Hit, Moments
from videograph.pipeline.reel.joining import JoinedClips
from videograph.pipeline.reel.retakes import is_retake
from videograph.pipeline.spans import Span, marks_of
from videograph.pipeline.speech.lines import unbroken
from videograph.pipeline.summary.corrections import spans_of
from videograph.pipeline.summary.dead_time import dead_steps
from videograph.pipeline.summary.focus import Focus
from videograph.pipeline.summary.material import Grade, Material
from videograph.pipeline.summary.selection import select_shots

VERSION = 3

_BEST_PART = 0.8  # a clip is ranked by this quantile of its appeal
# The shortlist is full when it has a clip for each piece that could fit, and footage to spare.
_SECONDS_A_CLIP = 2.5
_FEWEST_CLIPS = 8
_FOOTAGE_A_SECOND = 3.0
_MOST_LOOKS_COMPARED = 256  # of one clip, in looking for retakes


@dataclass(frozen=True)
class Candidate:
    """One clip of a reel."""

    source: str  # the hash of its content
    name: str  # for messages
    load: Callable[[], Material]
    level: float = 0  # it is added to the appeal, which runs from about 0 to 1 within the clip
    matches: Callable[[], Moments] | None = None  # with a query
    corrections: Corrections = field(default_factory=Corrections)
    earlier_pieces: Sequence[Range] = ()  # those that a drop must not disturb
    spoken_hits: Sequence[Hit] = ()  # of the same query

    def focus(self, best_seen: float = 0) -> Focus | None:
        return Focus.of(self.matches(), self.spoken_hits, best_seen) if self.matches else None


@dataclass(frozen=True)
class _Offer:
    """What is remembered of every clip."""

    duration_seconds: float
    grade: int  # its best
    appeal: float
    seen_score: float  # of its best match in the picture, or 0
    said_score: float


def select_pieces(clips: Sequence[Candidate], length: Length) -> tuple[Piece, ...]:
    """In the order of the clips. There are none only when a query has no match."""
    offers = [_offer_of(clip) for clip in clips]
    total_seconds = sum(offer.duration_seconds for offer in offers)
    budget = length.budget_seconds(total_seconds)
    best_seen = max(offer.seen_score for offer in offers)
    shortlist = _shortlist(clips, offers, budget or total_seconds, best_seen)
    if not shortlist:
        return ()
    listed = [clips[number] for number in sorted(shortlist)]
    materials = [shortlist[number] for number in sorted(shortlist)]
    if budget is None:
        materials = [_limited(material, ~dead_steps(material)) for material in materials]
    joined = JoinedClips.of(materials)

    def joined_ranges(ranges_of: Callable[[Candidate], Sequence[Range]]) -> tuple[Range, ...]:
        rows = zip(listed, materials, strict=True)
        return joined.ranges([_steps(clip, ranges_of(clip), material) for clip, material in rows])

    focuses = [focus for clip in listed if (focus := clip.focus(best_seen))]
    chosen = select_shots(
        joined.material(),
        budget or total_seconds,
        joined.focus(focuses) if focuses else None,
        Corrections(
            joined_ranges(lambda clip: clip.corrections.keep),
            joined_ranges(lambda clip: clip.corrections.drop),
        ),
        joined_ranges(lambda clip: clip.earlier_pieces),
    )
    pieces = []
    for span in unbroken(list(zip(chosen.start_seconds, chosen.end_seconds, strict=True))):
        number, times = joined.located(*span)
        material = materials[number]
        score = material.scores[slice(*material.footage.steps_between(*times))].mean()
        pieces.append(Piece(listed[number].source, *times, float(score)))
    return tuple(pieces)


def _leveled(clip: Candidate) -> Material:
    material = clip.load()
    return replace(material, appeal=material.appeal + clip.level)


def _offer_of(clip: Candidate) -> _Offer:
    material = _leveled(clip)
    grade = int(material.grade.min())
    appeal = float(np.quantile(material.appeal[material.grade == grade], _BEST_PART))
    focus = clip.focus()
    scores = [rows[:, 2].max(initial=0) for rows in (focus.seen, focus.said)] if focus else [0, 0]
    return _Offer(float(material.footage.ticks[-1]), grade, appeal, *scores)


def _shortlist(
    clips: Sequence[Candidate], offers: list[_Offer], budget_seconds: float, best_seen: float
) -> dict[int, Material]:
    """By the clips' numbers. Retakes and blank pictures are left out, however short the reel is."""

    def is_wanted(number: int) -> bool:
        return bool(clips[number].corrections.keep or clips[number].earlier_pieces)

    def rank(number: int) -> tuple[bool, float, int, float]:
        offer = offers[number]
        return (
            not is_wanted(number),
            -max(offer.seen_score, offer.said_score),
            offer.grade,
            -offer.appeal,
        )

    has_picture = any(offer.grade < Grade.BLANK for offer in offers)
    most_clips = max(_FEWEST_CLIPS, budget_seconds / _SECONDS_A_CLIP)
    shortlist: dict[int, Material] = {}
    listed_looks: list[np.ndarray] = []  # a dropped clip's too, so that no retake replaces it
    free_seconds: list[float] = []  # of each clip that has something to choose from
    for number in sorted(range(len(clips)), key=rank):
        clip = clips[number]
        is_needed = is_wanted(number) or bool(clip.corrections)
        has_spare_footage = sum(free_seconds) >= _FOOTAGE_A_SECOND * budget_seconds
        if len(free_seconds) >= most_clips and has_spare_footage and not is_needed:
            continue
        material = _leveled(clip)
        if has_picture and not offers[number].said_score:
            material = _limited(material, material.grade < Grade.BLANK)
        free = focus.applied(material) if (focus := clip.focus(best_seen)) else material
        looks = _best_looks(free)
        has_words = material.follows_words.any() or offers[number].said_score > 0
        is_new = is_wanted(number) or has_words  # other words are no retake
        if len(looks) and (is_new or not any(is_retake(looks, other) for other in listed_looks)):
            shortlist[number] = material
            listed_looks.append(looks)
            is_dropped = marks_of(_steps(clip, clip.corrections.drop, free), len(free.appeal))
            if seconds := np.diff(free.footage.ticks)[free.footage.usable & ~is_dropped].sum():
                free_seconds.append(seconds)
        elif is_needed:
            shortlist[number] = _limited(material, np.zeros(len(material.appeal), bool))
    return shortlist


def _best_looks(material: Material) -> np.ndarray:
    """Some of what a clip would give. A fixed camera's empty scene says nothing of its visitors."""
    is_usable = material.footage.usable
    is_best = is_usable & (material.grade == material.grade[is_usable].min(initial=Grade.BLANK))
    samples = np.unique(material.footage.sample_of_step[is_best])
    return material.looks[samples[:: 1 + len(samples) // _MOST_LOOKS_COMPARED]]


def _steps(clip: Candidate, ranges: Sequence[Range], material: Material) -> list[Span]:
    try:
        return spans_of(tuple(ranges), material.footage)
    except InputError as error:
        raise InputError(f"in {clip.name!r}, {error}") from None


def _limited(material: Material, is_usable: np.ndarray) -> Material:
    return replace(material, footage=material.footage.limited_to(is_usable))
