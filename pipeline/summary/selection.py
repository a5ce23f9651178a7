"""The selection stage: the shots that make a summary good to watch.

Shots are divided into pieces of a few seconds. Pieces are taken by importance, less their
likeness and nearness to those already taken, until the budget is passed. The last ones are then
trimmed.
"""

from dataclasses import dataclass
from enum import IntEnum
from itertools import groupby, pairwise

import numpy as np

from videograph.data.errors import InputError
from videograph.data.records.cut import Corrections
from videograph.data.records.summary import Scores, Selection
from videograph.data.records.video import Timeline
from videograph.data.records.vision import FrameEmbeddings, Shots
from videograph.pipeline.summary.corrections import corrected
from videograph.pipeline.summary.focus import Focus
from videograph.pipeline.summary.footage import BLANK_FLATNESS, Footage

VERSION = 1
MIN_SHOT_SECONDS = 1.5
MIN_FILL = 0.9

_RELUCTANT_FILL = 0.93  # poor footage is used only to get this far
_REPEAT_LIKENESS = 0.8
_SLATE_FLATNESS = 0.8  # titles and credits are flatter than this
_IDLE_PENALTY = 0.7
_CROWDING_PENALTY = 0.8
_TOLERANCE = 1e-6


class Grade(IntEnum):
    """No piece is taken while one of a better grade is left."""

    FRESH = 0
    CONTINUATION = 1  # looks like what is taken, and carries on from it
    RAPID = 2  # a run of shots too short to stand alone
    REPEAT = 3
    FRAGMENT = 4  # one such shot
    BLANK = 5


@dataclass
class _Span:
    """The steps from `first` up to `stop`, inside one stretch of footage."""

    first: int
    stop: int
    stretch: int
    grade: Grade
    turn: int = 0  # when it was taken


def select_shots(
    timeline: Timeline,
    shots: Shots,
    embeddings: FrameEmbeddings,
    scores: Scores,
    budget_seconds: float,
    focus: Focus | None = None,
    corrections: Corrections | None = None,
) -> Selection:
    """With a focus, only its spans are used, and the budget is a ceiling."""
    footage = Footage.of(timeline, shots)
    step_scores = scores.values[footage.sample_of_step].astype(float)
    appeal = _appeal(footage, step_scores, timeline.changed[footage.sample_of_step])
    if focus:
        footage, appeal = focus.applied(footage, appeal)
    corrections = corrections or Corrections()
    footage, kept = corrected(footage, corrections)
    spans = [_Span(first, stop, 0, Grade.FRESH) for first, stop in kept]
    budget = budget_seconds - sum(footage.seconds(*edges) for edges in kept)
    if corrections.is_inherited and budget <= (1 - MIN_FILL) * budget_seconds + _TOLERANCE:
        budget = 0  # it is a whole summary already
    usable = [edges for edges in pairwise(footage.shot_edges) if footage.usable[edges[0]]]
    if budget >= sum(footage.seconds(*edges) for edges in usable) - _TOLERANCE:
        spans += [_Span(first, stop, 0, Grade.FRESH) for first, stop in usable]
    elif usable and (budget >= MIN_SHOT_SECONDS or not kept):
        pieces = _pieces(footage, budget)
        taken = _joined(_take(pieces, spans, footage, appeal, embeddings.per_sample(), budget))
        _trim(taken, footage, appeal, budget)
        spans += taken
    if not spans and not focus:
        raise InputError("--drop leaves nothing to summarize; drop less")
    spans.sort(key=lambda span: span.first)
    return Selection(
        start_seconds=footage.ticks[[span.first for span in spans]],
        end_seconds=footage.ticks[[span.stop for span in spans]],
        scores=np.array([step_scores[span.first : span.stop].mean() for span in spans]),
    )


def _appeal(footage: Footage, step_scores: np.ndarray, changed: np.ndarray) -> np.ndarray:
    """Importance on a scale of about 0 to 1 for this video, less for flat or idle pictures."""
    low, high = np.quantile(step_scores, [0.05, 0.98])
    flat = (footage.flatness_of_step - _SLATE_FLATNESS).clip(min=0) / (1 - _SLATE_FLATNESS)
    empty = footage.flatness_of_step > 0.9995
    importance = ((step_scores - low) / max(high - low, 0.01)).clip(-0.5, 1.5)
    return importance - flat - 2 * empty - _IDLE_PENALTY * ~changed


def _pieces(footage: Footage, budget: float) -> list[_Span]:
    target = float(np.clip(0.8 * np.sqrt(budget), 2, 8))
    # A small budget has room for few shots, so each must be able to fill its part.
    room = max(1, int(budget / MIN_SHOT_SECONDS))
    shortest = max(min(MIN_SHOT_SECONDS, budget), MIN_FILL * budget / room) - _TOLERANCE

    def grade(stretch: tuple[int, int]) -> Grade | None:
        if not footage.usable[stretch[0]]:
            return None
        if footage.flatness_of_step[stretch[0]] >= BLANK_FLATNESS:
            return Grade.BLANK
        return Grade.FRESH if footage.seconds(*stretch) >= shortest else Grade.RAPID

    pieces: list[_Span] = []
    for kind, group in groupby(footage.stretches(), grade):
        if kind is None:
            continue
        stretches = list(group)
        if kind != Grade.FRESH:
            stretches = [(stretches[0][0], stretches[-1][1])]
        for first, stop in stretches:
            seconds = footage.seconds(first, stop)
            count = max(1, min(round(seconds / target), int(seconds / (MIN_SHOT_SECONDS + 0.1))))
            times = np.linspace(footage.ticks[first], footage.ticks[stop], count + 1)
            edges = footage.ticks.searchsorted(times - _TOLERANCE).tolist()
            own = Grade.FRAGMENT if kind == Grade.RAPID and seconds < shortest else kind
            pieces += [_Span(*pair, first, own) for pair in pairwise(edges)]
    return pieces


def _take(
    pieces: list[_Span],
    kept: list[_Span],
    footage: Footage,
    appeal: np.ndarray,
    vectors: np.ndarray,
    budget: float,
) -> list[_Span]:
    """Gives pieces in the order taken. They may pass the budget."""
    samples = [
        np.unique(footage.sample_of_step[piece.first : piece.stop]) for piece in pieces + kept
    ]
    looks = np.stack([vectors[own].mean(axis=0) for own in samples])
    looks /= np.linalg.norm(looks, axis=1, keepdims=True)
    looks, kept_looks = np.split(looks, [len(pieces)])
    # Likeness is 0 for a typical pair of this video's pieces, and 1 for equal ones.
    typical = min(float(np.square(looks.mean(axis=0)).sum()), 0.9)
    values = np.array([appeal[piece.first : piece.stop].mean() for piece in pieces])
    own_grades = np.array([piece.grade for piece in pieces])
    stretches = np.array([piece.stretch for piece in pieces])
    joins_next = np.append(stretches[1:] == stretches[:-1], False)

    middles = np.array([footage.ticks[[piece.first, piece.stop]].mean() for piece in pieces])
    duration = np.diff(footage.ticks)[footage.usable].sum()
    spacing = duration / len(pieces) * duration / budget  # between pieces, were they spread evenly

    likeness = ((looks @ kept_looks.T).max(axis=1, initial=typical) - typical) / (1 - typical)
    crowding = np.zeros(len(pieces))
    is_taken = np.zeros(len(pieces), bool)
    taken: list[_Span] = []
    total = 0.0
    while total < budget and not is_taken.all():
        joined = is_taken & joins_next
        continues = np.roll(joined, 1) | (np.roll(is_taken, -1) & joins_next)
        shot_count = is_taken.sum() - (joined & np.roll(is_taken, -1)).sum()
        repeat = np.where(continues, Grade.CONTINUATION, Grade.REPEAT)
        grades = np.maximum(own_grades, repeat * (likeness > _REPEAT_LIKENESS))
        no_room = bool(taken) and (shot_count + 1) * (MIN_SHOT_SECONDS + 0.05) > budget
        if no_room:
            grades = np.where(continues, grades, np.maximum(grades, Grade.FRAGMENT))
        merits = (
            values - likeness**2 - _CROWDING_PENALTY * crowding + 0.1 * continues - 100 * grades
        )
        best = int(np.where(is_taken, -np.inf, merits).argmax())
        if grades[best] > Grade.CONTINUATION and total >= MIN_FILL * budget:
            break
        piece = pieces[best]
        piece.grade, piece.turn, is_taken[best] = Grade(grades[best]), len(taken), True
        taken.append(piece)
        total += footage.seconds(piece.first, piece.stop)
        likeness = np.maximum(likeness, (looks @ looks[best] - typical) / (1 - typical))
        crowding = np.maximum(crowding, 1 - np.abs(middles - middles[best]) / spacing)
    return taken


def _joined(pieces: list[_Span]) -> list[_Span]:
    """Puts pieces in time order, and makes one span of neighbours in a stretch."""
    spans: list[_Span] = []
    for piece in sorted(pieces, key=lambda piece: piece.first):
        if spans and (spans[-1].stop, spans[-1].stretch) == (piece.first, piece.stretch):
            spans[-1].stop, spans[-1].turn = piece.stop, max(spans[-1].turn, piece.turn)
        else:
            spans.append(_Span(**vars(piece)))
    return spans


def _trim(spans: list[_Span], footage: Footage, appeal: np.ndarray, budget: float) -> None:
    """Drops steps from the duller ends of spans, last taken first, until they fit."""
    total = sum(footage.seconds(span.first, span.stop) for span in spans)
    meeting = {span.first for span in spans} & {span.stop for span in spans}

    def shorten(span: _Span, shortest: float) -> bool:
        nonlocal total
        # An end that meets another span stays, or the summary would gain a jump.
        head, tail = (
            (edge in meeting, appeal[step])
            for edge, step in ((span.first, span.first), (span.stop, span.stop - 1))
        )
        first, stop = (span.first + 1, span.stop) if head < tail else (span.first, span.stop - 1)
        left = total - footage.seconds(span.first, span.stop) + footage.seconds(first, stop)
        goal = budget * (_RELUCTANT_FILL if span.grade > Grade.CONTINUATION else 1)
        fits = total <= budget + _TOLERANCE
        enough = fits and (total <= goal + _TOLERANCE or left < MIN_FILL * budget)
        if enough or first == stop or footage.seconds(first, stop) < shortest - _TOLERANCE:
            return False
        span.first, span.stop, total = first, stop, left
        return True

    for span in sorted(spans, key=lambda span: -span.turn):
        while shorten(span, MIN_SHOT_SECONDS):
            pass
    # Only a budget too small for whole shots is still passed here.
    while total > budget + _TOLERANCE:
        if not shorten(max(spans, key=lambda span: footage.seconds(span.first, span.stop)), 0):
            break
