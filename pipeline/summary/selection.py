"""The selection stage: the pieces that make a summary of a given length good to watch."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from videograph.data.errors import InputError
from videograph.data.records.cut import Corrections, Range
from videograph.data.records.speech import SentenceScores, Transcript
from videograph.data.records.summary import Selection
from videograph.data.records.video import SAMPLES_PER_SECOND, Timeline
from videograph.data.records.vision import Shots
from videograph.pipeline.spans import Span, marks_of, runs_of
from videograph.pipeline.summary.corrections import disliked_spans, kept_spans, spans_of
from videograph.pipeline.summary.cut_points import cut_points, unbroken_ticks
from videograph.pipeline.summary.dead_time import dead_steps
from videograph.pipeline.summary.focus import Focus
from videograph.pipeline.summary.footage import Footage
from videograph.pipeline.summary.material import MIN_SHOT_SECONDS, Material, Speech
from videograph.pipeline.summary.picker import (
    MIN_FILL,
    MIN_SPOKEN_FILL,
    TOLERANCE_SECONDS,
    CutPoints,
    Picker,
)
from videograph.pipeline.summary.sentences import spoken_spans

VERSION = 3
_NO_CORRECTIONS = Corrections()


def select_shots(
    material: Material,
    budget_seconds: float | None,
    focus: Focus | None = None,
    corrections: Corrections = _NO_CORRECTIONS,
    earlier_pieces: Sequence[Range] = (),
) -> Selection:
    """With no budget, only dead time is left out. With a focus, the budget is a ceiling.

    A drop changes only the pieces that it touches. Those are `earlier_pieces`, if the user has
    seen a cut already, and otherwise the ones that would have been chosen without it.
    """
    footage, step_count = material.footage, len(material.appeal)
    if focus:
        material = replace(focus.applied(material), part=None)  # the best matches, wherever
    dropped = spans_of(corrections.drop, footage)
    kept = kept_spans(corrections, material)
    is_dropped = marks_of(dropped, step_count)
    is_kept = marks_of(kept, step_count) & ~is_dropped
    kept = [piece for span in runs_of(is_kept) for piece in _by_shot(span, material)]
    left = _without(material, is_kept | is_dropped)

    if budget_seconds is None:
        alive = _without(left, dead_steps(material))
        pieces = kept + (_everything(alive) or _picked(left, MIN_SHOT_SECONDS, kept, []))
    elif (
        corrections.is_inherited
        and _seconds(footage, kept) >= MIN_FILL * budget_seconds - TOLERANCE_SECONDS
    ):
        pieces = kept  # it is a whole summary already
    elif dropped or earlier_pieces:
        earlier = [footage.steps_between(*piece) for piece in earlier_pieces]
        earlier = earlier or _picked(_without(material, is_kept), budget_seconds, kept, [])
        survivors = _survivors(earlier, left)
        disliked = disliked_spans(corrections, footage)
        shots = (shot for span in disliked for shot in _divided(span, footage.shot_edges))
        pieces = kept + survivors + _picked(left, budget_seconds, kept + survivors, list(shots))
    else:
        pieces = kept + _picked(left, budget_seconds, kept, [])
    if not pieces and not focus:
        raise InputError("--drop leaves nothing to summarize; drop less")
    pieces.sort()
    return Selection(
        start_seconds=footage.ticks[[first for first, _ in pieces]],
        end_seconds=footage.ticks[[stop for _, stop in pieces]],
        scores=np.array([material.scores[first:stop].mean() for first, stop in pieces]),
    )


def select_sentences(
    transcript: Transcript, scores: SentenceScores, budget_seconds: float
) -> Selection:
    """The same selection for a talk whose picture says nothing, as when there is only its text."""
    duration = float(np.ceil(transcript.end_seconds.max())) + 1
    frames = np.arange(0, duration, 0.04)
    sample_count = int(duration * SAMPLES_PER_SECOND)
    zeros = np.zeros(sample_count)
    timeline = Timeline(duration, 0, frames, 0 * frames, zeros[:0], zeros == 0, zeros)
    picture = Shots(np.array([0, duration])), np.ones((sample_count, 1)), zeros
    return select_shots(
        Material.of(timeline, *picture, speech=Speech(transcript, scores)), budget_seconds
    )


def _picked(
    material: Material, budget: float, fixed: list[Span], dropped: list[Span]
) -> list[Span]:
    """The pieces that fill the budget beside the fixed ones."""
    footage, room = material.footage, budget - _seconds(material.footage, fixed)
    is_free = footage.usable & ~marks_of(fixed, len(footage.usable))
    if room >= _seconds(footage, runs_of(is_free)) - TOLERANCE_SECONDS:
        return _everything(_without(material, ~is_free))
    if fixed and room < MIN_SHOT_SECONDS:
        return []
    # A small budget has room for few shots, so each must be able to fill its part.
    most_shots = max(1, int(room / MIN_SHOT_SECONDS))
    shortest = max(min(MIN_SHOT_SECONDS, room), MIN_FILL * room / most_shots)
    climaxes = [span for span in material.climaxes if footage.seconds(*span) <= room]
    picker = Picker(material, budget, fixed, dropped)

    def fill(longest_sentence: float, climaxes: list[Span], shortest: float, goal: float) -> None:
        if picker.seconds < goal * budget - TOLERANCE_SECONDS:
            spoken = _spoken(material, longest_sentence)
            picker.fill(cut_points(footage, spoken, climaxes, shortest), spoken, goal)

    # Each later round gives up one rule, and runs only if the summary is still too short.
    fill(budget, climaxes, shortest, goal=1)
    fill(budget, [], shortest, goal=MIN_FILL)
    fill(budget - picker.seconds, [], shortest, goal=MIN_SPOKEN_FILL)
    if not material.transcript or not picker.seconds:
        everywhere = list(range(len(footage.ticks)))
        if picker.seconds < MIN_FILL * budget - TOLERANCE_SECONDS:
            least = min(shortest, budget - picker.seconds) / 2
            picker.fill(CutPoints(everywhere[:-1], everywhere[1:], least), [], goal=MIN_FILL)
    if not picker.seconds:  # the budget is under one frame
        best = int(np.where(is_free, material.appeal - material.grade, -np.inf).argmax())
        return [(best, best + 1)]
    return [piece for span in picker.pieces() for piece in _by_shot(span, material, shortest)]


def _everything(material: Material) -> list[Span]:
    points = cut_points(material.footage, material.spoken, [], shortest_seconds=0)
    whole = (_narrowed(span, points) for span in runs_of(material.footage.usable))
    return [piece for span in whole if span for piece in _by_shot(span, material)]


def _survivors(pieces: list[Span], material: Material) -> list[Span]:
    """Untouched pieces stay as they are. What a drop leaves of one stays if it can stand alone."""
    footage, survivors = material.footage, []
    points = cut_points(footage, material.spoken, [], MIN_SHOT_SECONDS)
    for first, stop in pieces:
        if footage.usable[first:stop].all():
            survivors.append((first, stop))
            continue
        for start, end in runs_of(footage.usable[first:stop]):
            rest = _narrowed((first + start, first + end), points)
            if rest and footage.seconds(*rest) >= MIN_SHOT_SECONDS - TOLERANCE_SECONDS:
                survivors.append(rest)
    return survivors


def _narrowed(span: Span, points: CutPoints) -> Span | None:
    start, end = bisect_left(points.starts, span[0]), bisect_right(points.ends, span[1]) - 1
    if start < len(points.starts) and end >= 0 and points.starts[start] < points.ends[end]:
        return points.starts[start], points.ends[end]
    return None


def _by_shot(span: Span, material: Material, shortest: float = MIN_SHOT_SECONDS) -> list[Span]:
    """Divides a span at the edges of shots, unless that would break a sentence or an action."""
    footage, (first, stop) = material.footage, span
    edges = footage.shot_edges[(footage.shot_edges > first) & (footage.shot_edges < stop)]
    if len(edges):
        edges = edges[unbroken_ticks(footage, material.spoken + material.climaxes)[edges]]
    chosen = [first]
    for edge in edges.tolist():
        sides = footage.seconds(chosen[-1], edge), footage.seconds(edge, stop)
        if min(sides) >= min(shortest, MIN_SHOT_SECONDS) - TOLERANCE_SECONDS:
            chosen.append(edge)
    return list(pairwise([*chosen, stop]))


def _divided(span: Span, edges: np.ndarray) -> list[Span]:
    return list(
        pairwise([span[0], *edges[(edges > span[0]) & (edges < span[1])].tolist(), span[1]])
    )


def _spoken(material: Material, longest_seconds: float) -> list[Span]:
    if not material.transcript:
        return []
    return [
        part.span for part in spoken_spans(material.footage, material.transcript, longest_seconds)
    ]


def _without(material: Material, is_left_out: np.ndarray) -> Material:
    return replace(material, footage=material.footage.limited_to(~is_left_out))


def _seconds(footage: Footage, spans: list[Span]) -> float:
    return sum(footage.seconds(*span) for span in spans)
