"""A cut as its video and its timelines see it: the spans of each source, and one picture format."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, Protocol

from videograph.data.records.cut import Range
from videograph.data.records.video import Timeline, VideoInfo


@dataclass(frozen=True)
class Excerpt:
    """All that a cut takes from one source. A summary is one excerpt."""

    source: Path
    info: VideoInfo
    timeline: Timeline
    spans: Sequence[Range]

    @property
    def seconds(self) -> float:
        return sum(end - start for start, end in self.spans)


class Edited(Protocol):
    """A summary or a reel."""

    @property
    def title(self) -> str: ...

    @property
    def excerpts(self) -> Sequence[Excerpt]: ...


@dataclass(frozen=True)
class PictureFormat:
    width: int
    height: int
    pixel_aspect: Fraction
    rate: Fraction
    # Whether every piece is converted to BT.709. Otherwise it keeps its source's colour tags.
    is_bt709: bool = False

    @classmethod
    def of(cls, excerpts: Sequence[Excerpt]) -> "PictureFormat":
        """The usual orientation, the usual shape of that, its usual size, and the usual rate."""
        if len(excerpts) == 1:
            info = excerpts[0].info
            return cls(info.width, info.height, info.pixel_aspect, Fraction(info.frame_rate))
        alike = _most_alike(excerpts, lambda info: info.aspect_ratio >= 1)
        alike = _most_alike(alike, lambda info: round(info.aspect_ratio, 1))
        height, width = _commonest(
            alike, lambda info: (info.height, max(1, round(info.height * info.aspect_ratio)))
        )
        rate = _commonest(excerpts, lambda info: Fraction(info.frame_rate))
        return cls(width, height, Fraction(1), rate, is_bt709=True)

    @property
    def aspect_ratio(self) -> float:
        return float(self.width * self.pixel_aspect / self.height)

    def limited_to(self, short_side: int) -> "PictureFormat":
        """Never larger. 0 is no limit."""
        even_side = short_side - short_side % 2
        scale = even_side / (self.height * min(self.aspect_ratio, 1))
        if not 0 < scale < 1:
            return self
        width, height = (2 * max(1, round(scale * s / 2)) for s in (self.width, self.height))
        # Players guess the colours of an untagged picture from its size, so this one is tagged.
        return replace(self, width=width, height=height, is_bt709=True)


def _most_alike(excerpts: Sequence[Excerpt], value_of: Callable[[VideoInfo], Any]) -> list[Excerpt]:
    usual = _commonest(excerpts, value_of)
    return [excerpt for excerpt in excerpts if value_of(excerpt.info) == usual]


def _commonest(excerpts: Sequence[Excerpt], value_of: Callable[[VideoInfo], Any]) -> Any:
    """The value with the most seconds of footage. Among equals, the greatest."""
    seconds: dict[Any, float] = defaultdict(float)
    for excerpt in excerpts:
        seconds[value_of(excerpt.info)] += excerpt.seconds
    return max(seconds, key=lambda value: (round(seconds[value], 1), value))
