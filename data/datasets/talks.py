"""People's picks from talks: a WebVTT file for each talk, with one sentence in each cue, beside
`picked.jsonl`, which has a line for each:

{"vid": "week1", "duration": 1110, "spans": [[55.4, 60.3]], "title": "Sorting", "group": "Ada"}

`title` and `group` may be left out. So may `queries.jsonl`, in QVHighlights' layout, which has the
spans that answer each query.
"""

import json
import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from videograph.data.captions import read_cues
from videograph.data.errors import InputError
from videograph.data.records.speech import Transcript

PICKS, QUERIES = "picked.jsonl", "queries.jsonl"

Parsed = TypeVar("Parsed")


@dataclass(frozen=True)
class Picks:
    spans: np.ndarray  # (N, 2) start and end seconds, in order and apart

    def seconds_within(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """How much of each stretch people picked."""
        lengths = self.spans[:, 1] - self.spans[:, 0]
        totals = np.column_stack([lengths.cumsum() - lengths, lengths.cumsum()]).ravel()
        times = self.spans.ravel()
        return np.interp(ends, times, totals) - np.interp(starts, times, totals)

    def shares_of(self, transcript: Transcript) -> np.ndarray:
        """How much of each sentence people picked, from 0 to 1."""
        starts, ends = transcript.start_seconds, transcript.end_seconds
        return np.clip(self.seconds_within(starts, ends) / (ends - starts), 0, 1)


@dataclass(frozen=True)
class PickedTalk:
    dataset: str
    name: str
    duration_seconds: float
    picks: Picks
    title: str
    group: str  # talks of one group are never on both sides of a split
    transcript: Transcript
    queries: list[tuple[str, Picks]]


def holds_talks(path: Path) -> bool:
    return (path / PICKS).is_file()


def read_talks(folder: Path) -> list[PickedTalk]:
    if not holds_talks(folder):
        raise InputError(f"{str(folder)!r} has no {PICKS}; give --data only talks, or only videos")
    queries = defaultdict(list)

    def add_query(row: dict[str, Any]) -> None:
        queries[str(row["vid"])].append((str(row["query"]), _merged(row["relevant_windows"])))

    def talk(row: dict[str, Any]) -> PickedTalk:
        name, duration, picks = str(row["vid"]), float(row["duration"]), _merged(row["spans"])
        if not 0 < duration < math.inf:
            raise ValueError("its duration is not a number of seconds")
        title, group = str(row.get("title") or ""), str(row.get("group") or _series(name))
        transcript = _read_sentences(folder / f"{name}.vtt")
        return PickedTalk(
            folder.name, name, duration, picks, title, group, transcript, queries[name]
        )

    if (folder / QUERIES).exists():
        _read_rows(folder / QUERIES, add_query, '"query": TEXT, "relevant_windows"')
    talks = _read_rows(folder / PICKS, talk, '"duration": SECONDS, "spans"')
    if not talks:
        raise InputError(f"{str(folder / PICKS)!r} is empty; write a line for each talk")
    return talks


def _read_rows(path: Path, parse: Callable[[dict[str, Any]], Parsed], fields: str) -> list[Parsed]:
    rows = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            rows += [parse(json.loads(line))] if line.strip() else []
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"cannot read line {number} of {str(path)!r} ({error}); "
                f'write {{"vid": NAME, {fields}: [[START, END], ...]}}'
            ) from error
    return rows


def _series(name: str) -> str:
    """AMI names the meetings of one team ES2002a, ES2002b and so on."""
    return name[:-1] if name[-2:-1].isdigit() and name[-1].isalpha() else name


def _merged(spans: list[list[float]]) -> Picks:
    merged: list[list[float]] = []
    for start, end in sorted((float(start), float(end)) for start, end in spans):
        if not 0 <= start <= end < math.inf:
            raise ValueError(f"[{start:g}, {end:g}] is not a span of time")
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return Picks(np.array(merged or [[0.0, 0.0]]))


def _read_sentences(path: Path) -> Transcript:
    """Where cues overlap, the earlier one ends when the later one starts."""
    cues = read_cues(path) or []
    starts = np.array([cue.start_seconds for cue in cues])
    ends = np.minimum([cue.end_seconds for cue in cues], np.append(starts[1:], np.inf))
    kept = np.flatnonzero(ends > starts)
    if not len(kept):
        raise InputError(f"{str(path)!r} has no cues; give the talk's transcript")
    return Transcript([cues[i].text for i in kept], starts[kept], ends[kept], np.zeros((0, 2)))
