"""Editing a summary by hand. An edit changes only what it touches, until the length is fitted.

Each one is also noted as a range to keep or to drop, so that a later selection honours it.
"""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from videograph.data.errors import InputError
from videograph.data.length import Length
from videograph.data.records.cut import Corrections, Edits, Piece, Range
from videograph.pipeline.spans import Span
from videograph.pipeline.summary.corrections import spans_of
from videograph.pipeline.summary.material import MIN_SHOT_SECONDS, Material
from videograph.pipeline.summary.picker import TOLERANCE_SECONDS
from videograph.pipeline.summary.selection import select_shots
from videograph.pipeline.summary.sentences import spoken_spans

Edge = Literal["start", "end"]

_SHORTEST_TRIM_SECONDS = 0.2  # an edge stops this far from the other one
_JOINED_GAP_SECONDS = 1.0  # within one shot, a shorter gap beside a kept range would be a jump
_ADDED_SECONDS = 4.0  # of a long silent shot, around the moment that is asked for
_STRIDE_SECONDS = 0.5  # of an edge that is moved by key where no one speaks


@dataclass(frozen=True)
class Draft:
    """A summary that is being edited. Its pieces are in time order, and do not overlap."""

    pieces: tuple[Span, ...]  # in steps of the footage
    edits: Edits


class Editor:
    """Makes one draft of a video's summary from another."""

    def __init__(self, material: Material) -> None:
        self._material, self._footage = material, material.footage
        self._ticks = material.footage.ticks
        said = spoken_spans(material.footage, material.transcript) if material.transcript else []
        self._spoken = [part.span for part in said]
        texts = material.transcript.sentences if material.transcript else []
        # A voice that the transcript lacks has no text. It still is not cut by accident.
        self.sentences = [
            (*self._range(part.span), texts[part.sentence]) for part in said if texts[part.sentence]
        ]

    @property
    def duration_seconds(self) -> float:
        return float(self._ticks[-1])

    @property
    def sample_count(self) -> int:
        return len(self._material.looks)

    @property
    def cut_seconds(self) -> list[float]:
        return self._ticks[self._material.hard_cuts].tolist()

    @property
    def pause_seconds(self) -> list[float]:
        return self._ticks[self._pauses].tolist()

    def importance(self, count: int) -> list[float]:
        """The mean score in each of `count` equal parts of the video."""
        times = np.linspace(0, self.duration_seconds, count + 1)
        sums = np.append(0, np.cumsum(self._material.scores * np.diff(self._ticks)))
        return (np.diff(np.interp(times, self._ticks, sums)) / np.diff(times)).tolist()

    def draft_of(self, pieces: list[Range], edits: Edits) -> Draft:
        return Draft(tuple(self._footage.steps_between(*piece) for piece in pieces), edits)

    def pieces_of(self, draft: Draft, source: str) -> tuple[Piece, ...]:
        scores = self._material.scores
        return tuple(
            Piece(source, *self._range(span), float(scores[slice(*span)].mean()))
            for span in draft.pieces
        )

    def keep(self, draft: Draft, start: float, end: float) -> Draft:
        """Puts a range in, joined with the pieces that it runs into, and holds it there."""
        first, stop = kept = self._span(start, end)
        joined = [piece for piece in draft.pieces if piece[0] <= first and stop <= piece[1]]
        joined = joined or [piece for piece in draft.pieces if self._runs_into(piece, kept)]
        first, stop = int(np.min([kept, *joined])), int(np.max([kept, *joined]))
        others = [piece for piece in draft.pieces if piece not in joined]
        # The gap that it closed is no longer dropped, if it was.
        edits = draft.edits.not_dropping(self._range((first, stop)))
        pieces = tuple(sorted([*others, (first, stop)]))
        return Draft(pieces, edits.keeping_exactly(self._range(kept)))

    def add(self, draft: Draft, seconds: float) -> Draft:
        """Keeps the sentence at a moment, or else the shot, or some seconds of a long one."""
        step, _ = self._span(seconds, seconds)
        if sentence := self._sentence_at(step):
            return self.keep(draft, *self._range(sentence))
        first, stop = self._footage.shot_around(step, step + 1)
        after = bisect_left(self._spoken, (step, 0))
        first = max(first, self._spoken[after - 1][1]) if after else first
        stop = min(stop, self._spoken[after][0]) if after < len(self._spoken) else stop
        start, end = self._range((first, stop))
        if end - start > _ADDED_SECONDS + 2 * MIN_SHOT_SECONDS:
            start = min(max(start, seconds - _ADDED_SECONDS / 2), end - _ADDED_SECONDS)
            end = start + _ADDED_SECONDS
        return self.keep(draft, start, end)

    def release(self, draft: Draft, start: float, end: float) -> Draft:
        """The range stays for now, but a later selection is free to leave it out."""
        released = self._range(self._span(start, end))
        return replace(draft, edits=draft.edits.not_keeping(released))

    def drop(self, draft: Draft, start: float, end: float) -> Draft:
        """Takes a range out, with any scrap of a piece that could not stand alone."""
        first, stop = self._span(start, end)
        pieces, dropped = [], [(first, stop)]
        for piece in draft.pieces:
            if piece[1] <= first or piece[0] >= stop:
                pieces.append(piece)
                continue
            for rest in ((piece[0], first), (stop, piece[1])):
                if rest[0] < rest[1]:
                    (pieces if self._stands_alone(rest) else dropped).append(rest)
        if not pieces:
            raise InputError("a summary needs at least one piece; add another first")
        later = Corrections(drop=tuple(sorted(map(self._range, dropped))))
        return Draft(tuple(pieces), draft.edits.updated(later))

    def trim(self, draft: Draft, number: int, edge: Edge, seconds: float) -> Draft:
        """Moves an edge to the nearest frame, but not into the next piece. The piece is kept."""
        before, (first, stop), after = self._with_neighbours(draft, number)
        tick = self._tick_at(seconds)
        if edge == "start":
            latest = self._tick_at(self._ticks[stop] - _SHORTEST_TRIM_SECONDS)
            moved = max(before, min(tick, max(first, min(latest, stop - 1)))), stop
            lost = first, moved[0]
        else:
            earliest = self._tick_at(self._ticks[first] + _SHORTEST_TRIM_SECONDS)
            moved = first, min(after, max(tick, min(stop, max(earliest, first + 1))))
            lost = moved[1], stop
        if moved == (first, stop):
            return draft
        later = Corrections(drop=(self._range(lost),) if lost[0] < lost[1] else ())
        pieces = (*draft.pieces[:number], moved, *draft.pieces[number + 1 :])
        return Draft(pieces, draft.edits.updated(later).keeping_exactly(self._range(moved)))

    def nudge(self, draft: Draft, number: int, edge: Edge, later: bool, by_frame: bool) -> Draft:
        """Moves an edge by one frame, or to the next cut or pause."""
        _, piece, _ = self._with_neighbours(draft, number)
        tick, direction = piece[edge == "end"], 1 if later else -1
        target = int(np.clip(tick + direction, 0, len(self._ticks) - 1))
        if not by_frame:
            points = self._snap_points
            at = bisect_right(points, tick) if later else bisect_left(points, tick) - 1
            is_spoken = self._sentence_at(min(tick, target))
            target = points[min(max(at, 0), len(points) - 1)]
            stride = abs(self._ticks[target] - self._ticks[tick])
            if not is_spoken and stride > 1.5 * _STRIDE_SECONDS:
                target = self._tick_at(self._ticks[tick] + direction * _STRIDE_SECONDS)
            if target >= piece[1] if edge == "start" else target <= piece[0]:
                return draft  # there is no other point before the far edge
        return self.trim(draft, number, edge, float(self._ticks[target]))

    def fit(self, draft: Draft, length: str) -> Draft:
        """Selects for a length, as the command does. Filling up the same one moves no piece."""
        edits = draft.edits.at_length(length)
        budget = Length.parse(length).budget_seconds(self.duration_seconds)
        earlier = list(map(self._range, draft.pieces))
        has_room = sum(end - start for start, end in earlier) <= (budget or 0) + TOLERANCE_SECONDS
        fixed = earlier if has_room and edits == draft.edits else []
        chosen = select_shots(self._material, budget, None, edits, fixed)
        return self.draft_of(
            list(zip(chosen.start_seconds, chosen.end_seconds, strict=True)), edits
        )

    @cached_property
    def _pauses(self) -> np.ndarray:
        """The ticks at each end of a sentence, and in the middle of each pause inside one."""
        said = self._material.transcript
        middles = said.pause_seconds.reshape(-1, 2).mean(axis=1) if said else np.zeros(0)
        return np.union1d(np.array(self._spoken, int), self._footage.nearest_ticks(middles))

    @cached_property
    def _snap_points(self) -> list[int]:
        ends = [0, len(self._ticks) - 1]
        return sorted({*ends, *self._pauses.tolist(), *self._material.hard_cuts.tolist()})

    def _with_neighbours(self, draft: Draft, number: int) -> tuple[int, Span, int]:
        """A piece, between the ticks that it may reach to."""
        if not 0 <= number < len(draft.pieces):
            raise InputError(f"there is no piece {number + 1}; reload the page")
        around = [(0, 0), *draft.pieces, (len(self._ticks) - 1, 0)]
        return around[number][1], around[number + 1], around[number + 2][0]

    def _runs_into(self, piece: Span, kept: Span) -> bool:
        first, stop = min(piece[1], kept[1]), max(piece[0], kept[0])  # of the gap between them
        if first > stop:
            return True
        cuts = self._material.hard_cuts
        is_one_shot = cuts.searchsorted(first) == cuts.searchsorted(stop, "right")
        return is_one_shot and self._footage.seconds(first, stop) < _JOINED_GAP_SECONDS

    def _stands_alone(self, span: Span) -> bool:
        """It is long enough, or someone speaks in it."""
        last_said = bisect_left(self._spoken, (span[1], 0)) - 1
        has_speech = last_said >= 0 and self._spoken[last_said][1] > span[0]
        return has_speech or self._footage.seconds(*span) >= MIN_SHOT_SECONDS - TOLERANCE_SECONDS

    def _sentence_at(self, step: int) -> Span | None:
        latest = bisect_left(self._spoken, (step + 1, 0)) - 1
        return self._spoken[latest] if latest >= 0 and step < self._spoken[latest][1] else None

    def _tick_at(self, seconds: float) -> int:
        return int(self._footage.nearest_ticks(np.array(seconds)))

    def _span(self, start: float, end: float) -> Span:
        return spans_of(((start, end),), self._footage)[0]

    def _range(self, span: Span) -> Range:
        return float(self._ticks[span[0]]), float(self._ticks[span[1]])
