"""A reel of collected hits as its exports see it. A source may come back, and in any order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

from videograph.data.records.cut import Cut, Range
from videograph.data.records.speech import Transcript
from videograph.pipeline.exports import timelines, video
from videograph.pipeline.exports.excerpts import Excerpt
from videograph.pipeline.exports.formats import Format
from videograph.pipeline.exports.video_muxing import SubtitleTrack
from videograph.pipeline.progress import Progress


@dataclass(frozen=True)
class CollectedReel:
    cut: Cut
    excerpt_of: Callable[[str, Sequence[Range]], Excerpt]  # by a source's content
    transcript_of: Callable[[str], Transcript]
    short_side: int = 0  # the limit on the video's size, if any

    title = "Collected reel"

    @cached_property
    def runs(self) -> list[tuple[str, Excerpt]]:
        """Each series of pieces from one source."""
        return [
            (source, self.excerpt_of(source, [(p.start_seconds, p.end_seconds) for p in pieces]))
            for source, pieces in groupby(self.cut.pieces, lambda piece: piece.source)
        ]

    @property
    def excerpts(self) -> list[Excerpt]:
        return [excerpt for _, excerpt in self.runs]


def write_video(reel: CollectedReel, target: Path, progress: Progress) -> None:
    files = [excerpt.source.name for excerpt in reel.excerpts for _ in excerpt.spans]
    names = [
        f"{piece.label} ({file})" if piece.label else file
        for piece, file in zip(reel.cut.pieces, files, strict=True)
    ]
    heard = ((reel.transcript_of(source), excerpt.spans) for source, excerpt in reel.runs)
    subtitles = SubtitleTrack.of_sources(heard)
    video.export_excerpts(reel.excerpts, target, progress, names, subtitles, reel.short_side)


COLLECTED_FORMATS: dict[str, Format[CollectedReel]] = {
    "reel.mp4": Format(video.VERSION, write_video, is_default=True, is_video=True),
    "reel.fcpxml": Format(timelines.VERSION, timelines.write_fcpxml, is_timeline=True),
    "reel.otio": Format(timelines.VERSION, timelines.write_otio, is_timeline=True),
    "reel.edl": Format(timelines.VERSION, timelines.write_edl, is_timeline=True),
}
