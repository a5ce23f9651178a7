"""A cut: the pieces of a summary or a reel in order, and the corrections that shaped them.

Selection writes a cut, and exports only read it. A source is named by the hash of its content.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from videograph.data.errors import InputError
from videograph.data.records.summary import Selection
from videograph.data.times import END_SECONDS, format_time, parse_ranges

FORMAT = 1
_RANGES_NAMED = 6  # in a message

Range = tuple[float, float]  # start and end, in seconds


@dataclass(frozen=True)
class Corrections:
    """What a person decided about one source. Ranges are sorted, and none overlaps another."""

    keep: tuple[Range, ...] = ()
    drop: tuple[Range, ...] = ()
    audio_track: int = 0  # counting from 1; 0 leaves the choice to us
    # The kept ranges are the whole of a summary whose own corrections were not stored.
    is_inherited: bool = False

    def __bool__(self) -> bool:
        return bool(self.keep or self.drop or self.audio_track)

    def __str__(self) -> str:
        parts = [
            f"{verb} {_format_ranges(ranges)}"
            for verb, ranges in (("keep", self.keep), ("drop", self.drop))
            if ranges
        ]
        return "; ".join(parts + ([f"sound track {self.audio_track}"] if self.audio_track else []))

    @classmethod
    def parse(cls, keep: str, drop: str, audio_track: int = 0) -> "Corrections":
        kept, dropped = _merged(parse_ranges(keep, "--keep")), _merged(parse_ranges(drop, "--drop"))
        if _without(kept, dropped) != kept:
            raise InputError("--keep and --drop overlap; give each moment to only one of them")
        return cls(kept, dropped, audio_track)

    @classmethod
    def inherited(cls, shots: list[Range]) -> "Corrections":
        return cls(_merged(shots), is_inherited=True)

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> "Corrections":
        ranges = {name: _merged(document.get(name, ())) for name in ("keep", "drop")}
        return cls(**{**document, **ranges})

    def updated(self, later: "Corrections") -> "Corrections":
        """Both together. Where they disagree, the later decision holds."""
        return Corrections(
            _merged([*_without(self.keep, later.drop), *later.keep]),
            _merged([*_without(self.drop, later.keep), *later.drop]),
            later.audio_track or self.audio_track,
            self.is_inherited,
        )


@dataclass(frozen=True)
class Piece:
    source: str
    start_seconds: float
    end_seconds: float  # the time of the first frame left out
    score: float


@dataclass(frozen=True)
class Cut:
    """It has no pieces only when a query has no match."""

    pieces: tuple[Piece, ...] = ()
    # By source. Those of a video that has since been replaced stay here, unused.
    corrections: Mapping[str, Corrections] = field(default_factory=dict)

    @classmethod
    def of(cls, source: str, chosen: Selection, corrections: Mapping[str, Corrections]) -> "Cut":
        rows = zip(chosen.start_seconds, chosen.end_seconds, chosen.scores, strict=True)
        return cls(tuple(Piece(source, *map(float, row)) for row in rows), corrections)

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> "Cut":
        return cls(
            tuple(Piece(**piece) for piece in document["pieces"]),
            {s: Corrections.from_document(made) for s, made in document["corrections"].items()},
        )

    def as_document(self) -> dict[str, Any]:
        return {"format": FORMAT} | asdict(self)

    def corrections_of(self, source: str) -> Corrections:
        return self.corrections.get(source, Corrections())

    def corrections_after(
        self, given: Mapping[str, Corrections], reset: bool
    ) -> dict[str, Corrections]:
        """By source: the stored ones unless they are reset, with the given ones on top."""
        stored = Cut() if reset else self
        updated = {s: stored.corrections_of(s).updated(later) for s, later in given.items()}
        return {source: made for source, made in {**stored.corrections, **updated}.items() if made}

    def spans_of(self, source: str) -> list[Range]:
        return [(p.start_seconds, p.end_seconds) for p in self.pieces if p.source == source]

    @property
    def duration_seconds(self) -> float:
        return sum(piece.end_seconds - piece.start_seconds for piece in self.pieces)


def _merged(ranges: Any) -> tuple[Range, ...]:
    merged: list[Range] = []
    for start, end in sorted((float(start), float(end)) for start, end in ranges):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    return tuple(merged)


def _without(ranges: tuple[Range, ...], holes: tuple[Range, ...]) -> tuple[Range, ...]:
    for hole_start, hole_end in holes:
        sides = (((a, min(b, hole_start)), (max(a, hole_end), b)) for a, b in ranges)
        ranges = tuple((start, end) for pair in sides for start, end in pair if start < end)
    return ranges


def _format_ranges(ranges: tuple[Range, ...]) -> str:
    named = [
        f"{format_time(start)}-{'end' if end >= END_SECONDS else format_time(end)}"
        for start, end in ranges[:_RANGES_NAMED]
    ]
    more = len(ranges) - len(named)
    return ", ".join(named) + (f" and {more} more" if more else "")
