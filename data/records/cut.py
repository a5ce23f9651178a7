"""A cut: the pieces of a summary or a reel in order, and the corrections that shaped them.

Selection writes a cut, and exports only read it. A source is named by the hash of its content.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from videograph.data.errors import InputError
from videograph.data.length import DEFAULT_LENGTH, Length
from videograph.data.records.summary import Selection
from videograph.data.times import END_SECONDS, format_time, parse_ranges

FORMAT = 2  # format 1 had no `Edits`, and no labels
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
        if "length" in document:
            return Edits(**{**document, **ranges, "exact_edges": tuple(document["exact_edges"])})
        return Corrections(**{**document, **ranges})

    def updated(self, later: "Corrections") -> Self:
        """Both together. Where they disagree, the later decision holds."""
        return replace(
            self,
            keep=_merged([*_without(self.keep, later.drop), *later.keep]),
            drop=_merged([*_without(self.drop, later.keep), *later.drop]),
            audio_track=later.audio_track or self.audio_track,
        )


@dataclass(frozen=True)
class Edits(Corrections):
    """The corrections of a summary that a person has watched and edited on the page.

    Its pieces are theirs: they are chosen again only when these corrections change.
    """

    length: str = DEFAULT_LENGTH  # it takes the place of a run's default
    exact_edges: tuple[float, ...] = ()  # of kept ranges, in seconds; these are never widened
    pieces_key: str = ""  # of the pieces as the page left them, so that their exports follow them

    def __bool__(self) -> bool:
        return True

    def __str__(self) -> str:
        return "; ".join(filter(None, [f"length {self.length}", super().__str__()]))

    @classmethod
    def of(cls, made: Corrections, length: str) -> "Edits":
        """`length` is what the pieces were chosen for. Edits keep the one that they have."""
        return made if isinstance(made, Edits) else cls(**vars(made), length=length)

    def updated(self, later: Corrections) -> Self:
        return super().updated(later)._with_exact_edges(())

    def keeping_exactly(self, kept: Range) -> "Edits":
        return self.updated(Corrections(keep=(kept,)))._with_exact_edges(kept)

    def not_keeping(self, released: Range) -> "Edits":
        return replace(self, keep=_without(self.keep, (released,)))._with_exact_edges(released)

    def not_dropping(self, restored: Range) -> "Edits":
        return replace(self, drop=_without(self.drop, (restored,)))

    def _with_exact_edges(self, added: Sequence[float]) -> Self:
        """One that is no longer the edge of a kept range is forgotten."""
        edges = {edge for span in self.keep for edge in span} & {*self.exact_edges, *added}
        return replace(self, exact_edges=tuple(sorted(edges)))

    def at_length(self, length: str) -> "Edits":
        """Another way to write the same length changes nothing."""
        is_same = Length.parse(length) == Length.parse(self.length)
        return self if is_same else replace(self, length=length.strip())


@dataclass(frozen=True)
class Piece:
    source: str
    start_seconds: float
    end_seconds: float  # the time of the first frame left out
    score: float
    # Only a collected reel has these two.
    label: str = ""  # the words or the query that it was found by
    file_name: str = ""  # of its source then, to tell a person which one is missing


@dataclass(frozen=True)
class Cut:
    """It has no pieces only when a query has no match, or nothing has been collected."""

    pieces: tuple[Piece, ...] = ()
    # By source. Those of a video that has since been replaced stay here, unused.
    corrections: Mapping[str, Corrections] = field(default_factory=dict)

    @classmethod
    def of(cls, source: str, chosen: Selection, corrections: Mapping[str, Corrections]) -> "Cut":
        rows = zip(chosen.start_seconds, chosen.end_seconds, chosen.scores, strict=True)
        pieces = (Piece(source, float(start), float(end), float(s)) for start, end, s in rows)
        return cls(tuple(pieces), corrections)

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
