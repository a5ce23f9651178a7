"""Filling a length with the best spans of footage, one move at a time.

A move either starts a piece (a seed), or grows a piece to its next allowed cut point. Its merit is
its mean appeal, less some penalties. Penalties only rise as moves are taken, so moves wait in a
heap and are scored again only when they reach its top. That keeps the work nearly linear.

If the video has distinct parts, each first gets its least share, from its own best moves.
"""

import heapq
from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from videograph.pipeline.spans import Span, marks_of
from videograph.pipeline.summary.likeness import REPEAT_LIKENESS, Likeness
from videograph.pipeline.summary.material import Grade, Material

MIN_FILL = 0.9  # of the length; poor footage is used only to get this far
MIN_SPOKEN_FILL = 0.5  # below this, long sentences are divided at their pauses
TOLERANCE_SECONDS = 1e-6

_SEED_SECONDS = 2.5
_SEED_SPACING_SECONDS = 0.5
_GROWTH_SECONDS = 0.5
_SHORTEST_GAP_SECONDS = 1.0  # between two pieces; a shorter one is a jump that saves nothing
_LEAST_PART_SHARE = 0.2  # of the time that a distinct part would get by its length alone

# Penalties are in units of appeal, which runs from about 0 to 1 within a video.
_CUT_PENALTY = 0.2  # for one more piece, spread over its seconds
_CROWDING_PENALTY = 0.02  # for a seed right beside a piece; it only settles ties
_FATIGUE_PENALTY = 0.05  # for each second that one silent shot is already on screen
_FATIGUE_BUDGET_SECONDS = 25  # in a shorter summary it is steeper, or two shots would fill it
_DIVIDED_SENTENCE_PENALTY = 0.6  # for starting or ending at a pause inside a sentence
_FILLER_MARGIN = 0.3  # a sentence this far under one that did not fit is only padding

_DROPPED_LIKENESS = 0.6  # stricter than for a repeat: the user said that they do not want this


class _Move(NamedTuple):
    """Tuples compare in order, so the heap gives the best grade, and then the most merit."""

    grade: int
    demerit: float
    first: int
    stop: int
    is_seed: bool


@dataclass(frozen=True)
class CutPoints:
    """The ticks at which a piece may start and end, each in rising order."""

    starts: list[int]
    ends: list[int]
    shortest_seconds: float  # of a piece


class Picker:
    def __init__(
        self, material: Material, budget_seconds: float, fixed: list[Span], dropped: list[Span]
    ) -> None:
        """`fixed` spans are in already, and never change. Nothing should look like `dropped`."""
        self._material, self._ticks = material, material.footage.ticks
        self._budget = budget_seconds
        durations = np.diff(self._ticks)
        self._appeal_sums = np.append(0, np.cumsum(material.appeal * durations))
        self._usable_seconds = durations[material.footage.usable].sum()
        self._group_seconds = np.bincount(material.group, durations * material.footage.usable)
        self._part = np.zeros(len(durations), int) if material.part is None else material.part
        self._owed_seconds = self._least_seconds_of_parts(dropped)  # what each part still lacks
        self._hard_cuts = material.hard_cuts.tolist()
        self._is_open = material.footage.usable.copy()
        self._is_mid_sentence = marks_of(((a + 1, b) for a, b in material.spoken), len(self._ticks))
        self._is_spoken = marks_of(material.spoken, len(durations))

        self._likeness = Likeness(material)
        self._dropped_looks = self._likeness.looks_of(dropped)
        self._fixed = list(fixed)
        self._moves: list[_Move] = []  # those taken, in order
        self._shown: list[Span] = []  # the spans that later ones may not repeat
        self._shown_looks = self._likeness.looks_of([])
        self._taken: list[Span] = []  # in time order
        self._taken_in_group: Counter[int] = Counter()
        self._passed_over = -np.inf  # the merit of the best sentence that did not fit
        self._has_left_out_speech = False  # for lack of room
        self.seconds = 0.0
        for span in fixed:
            self._occupy(span, is_new_shot=True)

    def pieces(self) -> list[Span]:
        """What was picked, with neighbours joined, in time order."""
        pieces: list[Span] = []
        for first, stop in sorted((move.first, move.stop) for move in self._moves):
            joins = pieces and pieces[-1][1] == first
            pieces.append((pieces.pop()[0] if joins else first, stop))
        return pieces

    def fill(self, points: CutPoints, spoken: list[Span], goal: float = 1) -> None:
        """Takes moves until `goal`, a share of the length, is reached or nothing more fits."""
        self._points = points
        seeds = self._seeds(spoken)

        def has_room() -> bool:
            return self.seconds < goal * self._budget - TOLERANCE_SECONDS

        for part, seeds_in_part in self._seeds_by_owed_part(seeds):
            for move in self._best_moves(seeds_in_part, growing=[]):
                if move.grade > Grade.FRESH or self._owed_seconds[part] <= 0 or not has_room():
                    break
                self._take_if_it_fits(move)
        for move in self._best_moves(seeds, growing=self.pieces()):
            if not has_room() or (move.grade > Grade.FRESH and self._is_full_enough()):
                break
            self._take_if_it_fits(move)

    def _best_moves(self, seeds: list[_Move], growing: list[Span]) -> Iterator[_Move]:
        """Each is the best that is left, given those that were taken before it."""
        self._heap = list(seeds)
        heapq.heapify(self._heap)
        for piece in growing:
            self._offer_growth(piece)
        while self._heap:
            move = self._scored(*heapq.heappop(self._heap)[2:])
            if move and self._heap and move > self._heap[0]:
                heapq.heappush(self._heap, move)
            elif move:
                yield move

    def _take_if_it_fits(self, move: _Move) -> None:
        if not self._is_filler(move) and (fitting := self._fitted(move)):
            self._take(fitting)

    def _least_seconds_of_parts(self, dropped: list[Span]) -> np.ndarray:
        """Nothing is owed to an only part, or to one from which the user has dropped footage."""
        is_fresh = self._material.footage.usable & (self._material.grade == Grade.FRESH)
        seconds = np.bincount(self._part, np.diff(self._ticks) * is_fresh)
        if np.count_nonzero(seconds) < 2:
            return np.zeros(len(seconds))
        least = _LEAST_PART_SHARE * self._budget * seconds / seconds.sum()
        least[self._part[[sum(span) // 2 for span in dropped]]] = 0
        return least

    def _seeds_by_owed_part(self, seeds: list[_Move]) -> list[tuple[int, list[_Move]]]:
        """The part with the best seed is first, in case the length has no room for them all."""
        by_part: dict[int, list[_Move]] = {}
        for seed in sorted(seeds) if self._owed_seconds.max() > 0 else ():
            by_part.setdefault(self._part[(seed.first + seed.stop) // 2], []).append(seed)
        return list(by_part.items())

    def _seeds(self, spoken: list[Span]) -> list[_Move]:
        """A span from every half second and shot, and each sentence, alone and with the last."""
        ticks, points = self._ticks, self._points
        if not points.starts or not points.ends:
            return []
        starts, ends = np.array(points.starts), np.array(points.ends)
        grid = ticks.searchsorted(np.arange(0, ticks[-1], _SEED_SPACING_SECONDS))
        wanted = np.union1d(grid, self._material.footage.shot_edges)
        firsts = np.unique(starts[starts.searchsorted(wanted).clip(max=len(starts) - 1)])

        def end_after(
            first: np.ndarray, seconds: float, least_stop: np.ndarray | int = 0
        ) -> np.ndarray:
            stop = np.maximum(
                ticks.searchsorted(ticks[first] + seconds - TOLERANCE_SECONDS), least_stop
            )
            return np.append(ends, -1)[ends.searchsorted(np.maximum(stop, first + 1))]

        # Every visit must find room. And only growth can be given back to make room for a last
        # piece, which a small budget may need to be filled.
        usual = min(_SEED_SECONDS, self._budget / np.count_nonzero(self._group_seconds))
        usual *= (1 - MIN_FILL) * self._budget >= points.shortest_seconds
        lengths = {points.shortest_seconds, max(points.shortest_seconds, usual)}
        spans = [np.stack([firsts, end_after(firsts, seconds)]) for seconds in lengths]
        if spoken:
            opening, closing = np.array(spoken).T
            opening = starts[(starts.searchsorted(opening, "right") - 1).clip(min=0)]
            for first, stop in ((opening, closing), (opening[:-1], closing[1:])):
                spans.append(np.stack([first, end_after(first, points.shortest_seconds, stop)]))
        first, stop = np.unique(np.hstack(spans), axis=1)
        first, stop = first[stop > first], stop[stop > first]
        # The most that each could score. Its grade and penalties are found when it is looked at.
        sums, seconds = self._appeal_sums, ticks[stop] - ticks[first]
        best_case = (sums[stop] - sums[first] - _CUT_PENALTY) / seconds
        rows = zip((-best_case).tolist(), first.tolist(), stop.tolist(), strict=True)
        return [_Move(Grade.FRESH, *row, True) for row in rows]

    def _offer_growth(self, piece: Span) -> None:
        (first, stop), ticks, starts, ends = (
            piece,
            self._ticks,
            self._points.starts,
            self._points.ends,
        )
        earlier = (
            int(ticks.searchsorted(ticks[first] - _GROWTH_SECONDS + TOLERANCE_SECONDS, "right")) - 1
        )
        later = int(ticks.searchsorted(ticks[stop] + _GROWTH_SECONDS - TOLERANCE_SECONDS))
        # The first cut point half a second away, and the one before it, which may end the shot.
        before, after = bisect_right(starts, earlier), bisect_left(ends, later)
        spans = [
            (start, first) for start in starts[max(0, before - 1) : before + 1] if start < first
        ]
        spans += [(stop, end) for end in ends[max(0, after - 1) : after + 1] if end > stop]
        for span in spans:
            if move := self._scored(*span, is_seed=False):
                heapq.heappush(self._heap, move)

    def _scored(self, first: int, stop: int, is_seed: bool) -> _Move | None:
        """The move as things stand now, or None if it is no longer possible."""
        if not self._is_open[first:stop].all() or self._needlessly_holds_a_cut(first, stop):
            return None
        material, (before, after) = self._material, self._neighbours(first)
        if before and self._is_short_gap(before[1], first):
            first = before[1]
        if after and self._is_short_gap(stop, after[0]):
            stop = after[0]
        joined = [
            span for span in (before, after) if span and (span[1] == first or span[0] == stop)
        ]
        is_new = all(span in self._fixed for span in joined)
        if is_new and not is_seed:
            return None

        seconds = self._ticks[stop] - self._ticks[first]
        merit = (self._appeal_sums[stop] - self._appeal_sums[first]) / seconds
        if before not in joined:
            merit -= material.opening_penalty[first]
        if self._is_mid_sentence[first] or self._is_mid_sentence[stop]:
            merit -= _DIVIDED_SENTENCE_PENALTY
        group = material.group[(first + stop) // 2]
        fair_share = self._budget * self._group_seconds[group] / self._usable_seconds
        merit -= material.coverage_penalty * self._taken_in_group[group] / max(fair_share, 1)

        grade = int(material.grade[first:stop].max())
        if not material.follows_words[first:stop].any():
            is_new = is_new or self._enters_shot((first, stop))
            on_screen = self._seconds_taken_between(*material.footage.shot_around(first, stop))
            seconds = min(seconds, _SEED_SECONDS)  # a longer shot is no better a way to start
            merit -= _FATIGUE_PENALTY * on_screen * max(1, _FATIGUE_BUDGET_SECONDS / self._budget)
            grade = max(grade, self._likeness_grade((first, stop), is_new))
        if is_new:
            merit -= _CUT_PENALTY / seconds + _CROWDING_PENALTY * self._crowding(first, stop)
        return _Move(grade, -float(merit), first, stop, is_seed)

    def _needlessly_holds_a_cut(self, first: int, stop: int) -> bool:
        """Each shot is judged alone, unless a sentence runs over it or it is too short for that."""
        return bool(self._cuts_among(first + 1, stop - 1) > 0) and not (
            self._is_spoken[first:stop].any() or self._material.grade[first:stop].any()
        )

    def _likeness_grade(self, span: Span, is_new: bool) -> Grade:
        """Going on with a take that is on screen is no repeat, and nor is another visit."""
        material, likeness = self._material, partial(self._likeness.between, span=span)
        if (likeness(self._dropped_looks) > _DROPPED_LIKENESS).any():
            return Grade.LIKE_DROPPED
        for index in (
            np.flatnonzero(likeness(self._shown_looks) > REPEAT_LIKENESS) if is_new else ()
        ):
            shown = self._shown[index]
            between = min(span[1], shown[1]), max(span[0], shown[0])
            is_same_visit = material.group[shown[0]] == material.group[span[0]]
            if is_same_visit and (shown in self._fixed or not self._runs_on(*between)):
                return Grade.REPEAT
        return Grade.FRESH

    def _runs_on(self, first: int, stop: int) -> bool:
        """Whether the summary goes from one tick to another with no cut of any kind."""
        return not self._cuts_among(first, stop) and not self._is_open[first:stop].any()

    def _enters_shot(self, span: Span) -> bool:
        """Whether it shows a shot that no piece is already showing right beside it."""
        (first, stop), (shot_first, shot_stop) = span, self._material.footage.shot_around(*span)
        beside = [step for step in (first - 1, stop) if shot_first <= step < shot_stop]
        return first < shot_first or stop > shot_stop or bool(self._is_open[beside].all())

    def _is_full_enough(self) -> bool:
        fill = MIN_SPOKEN_FILL if self._has_left_out_speech else MIN_FILL
        return self.seconds >= fill * self._budget - TOLERANCE_SECONDS

    def _is_filler(self, move: _Move) -> bool:
        return -move.demerit < self._passed_over - _FILLER_MARGIN and self._is_full_enough()

    def _fitted(self, move: _Move) -> _Move | None:
        """The move, or as much of it as the length has room for."""
        ticks, room = self._ticks, self._budget - self.seconds + TOLERANCE_SECONDS
        if move.grade > Grade.FRESH and not move.is_seed:  # poor footage gets no more than it must
            room = min(room, MIN_FILL * self._budget - self.seconds + _GROWTH_SECONDS / 2)
        excess = ticks[move.stop] - ticks[move.first] - room
        if excess <= 0:
            return move
        self._has_left_out_speech |= bool(self._is_spoken[move.first : move.stop].any())
        if self._material.follows_words[move.first : move.stop].any():
            if ticks[move.stop] - ticks[move.first] <= self._budget:
                self._passed_over = max(self._passed_over, -move.demerit)
            return None
        if move.is_seed:
            is_shortest = (
                ticks[move.stop] - ticks[move.first]
                < self._points.shortest_seconds + _GROWTH_SECONDS
            )
            return (
                move
                if is_shortest and not self._is_full_enough() and self._make_room(move, excess)
                else None
            )
        before, _ = self._neighbours(move.first)
        if before and before[1] == move.first and before not in self._fixed:
            last = int(ticks.searchsorted(ticks[move.first] + room, "right")) - 1
            stop = self._points.ends[bisect_right(self._points.ends, last) - 1]
            return move._replace(stop=stop) if move.first < stop <= last else None
        earliest = int(ticks.searchsorted(ticks[move.stop] - room))
        later_starts = self._points.starts[
            (at := bisect_left(self._points.starts, earliest)) : at + 1
        ]
        return (
            move._replace(first=later_starts[0])
            if later_starts and later_starts[0] < move.stop
            else None
        )

    def _make_room(self, seed: _Move, seconds: float) -> bool:
        """Gives back the latest growth, if that frees enough for a seed."""
        given_back: list[_Move] = []
        joints = Counter(edge for move in self._moves for edge in (move.first, move.stop))
        for move in reversed(self._moves):
            is_outermost = min(joints[move.first], joints[move.stop]) == 1  # or it leaves a jump
            if seconds > 0 and is_outermost and not move.is_seed:
                given_back.append(move)
                joints.subtract((move.first, move.stop))
                seconds -= self._ticks[move.stop] - self._ticks[move.first]
        if seconds > 0:
            return False
        for move in given_back:
            self._moves.remove(move)
            self._release((move.first, move.stop))
        for piece in self.pieces():
            self._offer_growth(piece)
        return True

    def _take(self, move: _Move) -> None:
        span = move.first, move.stop
        self._occupy(span, is_new_shot=move.is_seed or self._enters_shot(span))
        self._moves.append(move)
        self._offer_growth(span)

    def _occupy(self, span: Span, is_new_shot: bool) -> None:
        self._is_open[slice(*span)] = False
        insort(self._taken, span)
        self._count(span, 1)
        if is_new_shot and not self._material.follows_words[slice(*span)].any():
            self._shown.append(span)
            self._shown_looks = np.vstack([self._shown_looks, self._likeness.looks_of([span])])

    def _release(self, span: Span) -> None:
        self._is_open[slice(*span)] = True
        self._taken.remove(span)
        self._count(span, -1)

    def _count(self, span: Span, sign: int) -> None:
        seconds = sign * self._material.footage.seconds(*span)
        self.seconds += seconds
        self._owed_seconds[self._part[sum(span) // 2]] -= seconds
        self._taken_in_group[self._material.group[sum(span) // 2]] += seconds  # type: ignore[assignment]

    def _neighbours(self, first: int) -> tuple[Span | None, Span | None]:
        """The taken spans on each side of an open step."""
        at = bisect_left(self._taken, (first, 0))
        return self._taken[at - 1] if at else None, next(iter(self._taken[at : at + 1]), None)

    def _is_short_gap(self, first: int, stop: int) -> bool:
        """Whether leaving out these steps would only make a jump within one take."""
        return bool(
            0 < self._ticks[stop] - self._ticks[first] < _SHORTEST_GAP_SECONDS
            and self._is_open[first:stop].all()
            and not self._material.grade[first:stop].any()
            and not self._cuts_among(first, stop)
        )

    def _cuts_among(self, first_tick: int, last_tick: int) -> int:
        return bisect_right(self._hard_cuts, last_tick) - bisect_left(self._hard_cuts, first_tick)

    def _seconds_taken_between(self, first: int, stop: int) -> float:
        taken = self._material.footage.usable[first:stop] & ~self._is_open[first:stop]
        return np.count_nonzero(taken) / (stop - first) * (self._ticks[stop] - self._ticks[first])

    def _crowding(self, first: int, stop: int) -> float:
        """1 beside a piece, falling towards 0 with the distance to the nearest."""
        before, after = self._neighbours(first)
        gaps = [self._ticks[first] - self._ticks[before[1]]] if before else []
        gaps += [self._ticks[after[0]] - self._ticks[stop]] if after else []
        return 1 - min([*gaps, self._ticks[-1]]) / self._ticks[-1]
