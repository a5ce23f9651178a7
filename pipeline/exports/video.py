"""summary.mp4 and reel.mp4: the chosen shots as H.264 and AAC.

Each piece is reached by seeking and encoded alone, so neither time nor memory depends on the rest
of the source. Sound is cut to the sample and encoded once, so it cannot drift from the picture.
"""

import math
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from videograph.data.records.video import Timeline, VideoInfo
from videograph.models.runtime.cores import usable_cores
from videograph.pipeline.exports.excerpts import Excerpt, PictureFormat
from videograph.pipeline.exports.summary import Summary
from videograph.pipeline.exports.video_muxing import Chapter, SubtitleTrack, join_pieces
from videograph.pipeline.exports.video_picture import Piece, encode_piece
from videograph.pipeline.exports.video_sound import cut_sound
from videograph.pipeline.media.filters import write_filter_files
from videograph.pipeline.media.parts import MOST_DECODERS
from videograph.pipeline.media.source import stretches_of
from videograph.pipeline.progress import Progress, no_progress
from videograph.pipeline.speech.lines import Span, unbroken
from videograph.pipeline.summary.footage import MAX_STEP_SECONDS

VERSION = 3


def write_summary(summary: Summary, target: Path, progress: Progress) -> None:
    names = [summary.name_of(*span) for span in summary.spans]
    subtitles = SubtitleTrack(summary.subtitles, summary.transcript.language)
    export_excerpts(summary.excerpts, target, progress, names, subtitles, summary.short_side)


def write_clips(summary: Summary, target: Path, progress: Progress) -> None:
    target.mkdir()
    for number, (start, end, _) in enumerate(summary.shots, start=1):
        path = target / f"shot-{number:03}.mp4"
        shot = replace(summary.excerpts[0], spans=[(start, end)])
        export_excerpts([shot], path, short_side=summary.short_side)
        progress(number / len(summary.shots))


def export_video(
    source: Path, info: VideoInfo, timeline: Timeline, spans: Sequence[Span], target: Path
) -> None:
    export_excerpts([Excerpt(source, info, timeline, spans)], target)


def export_excerpts(
    excerpts: Sequence[Excerpt],
    target: Path,
    progress: Progress = no_progress,
    names: Sequence[str] = (),
    subtitles: SubtitleTrack | None = None,
    short_side: int = 0,
) -> None:
    """Writes their spans one after another. With `names`, each span is a chapter."""
    picture = PictureFormat.of(excerpts).limited_to(short_side)
    pieces = _pieces(excerpts, replace(picture, rate=_output_rate(picture.rate)))
    # Pieces side by side use the cores better than FFmpeg's threads do.
    cores, frame_count = usable_cores(), sum(piece.frame_count for piece in pieces)
    at_once = min(len(pieces), cores, MOST_DECODERS)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        folder = Path(scratch).absolute()
        write_filter_files((excerpt.info for excerpt in excerpts), folder)

        def encode(piece: Piece) -> None:
            threads = max(cores // at_once, round(cores * piece.frame_count / frame_count))
            encode_piece(piece, threads, folder)

        pool = ThreadPoolExecutor(min(cores, MOST_DECODERS))
        try:
            sound_job = None
            if any(excerpt.info.sound for excerpt in excerpts):
                sound_job = pool.submit(cut_sound, pieces, folder)
            longest_first = sorted(pieces, key=lambda piece: -piece.frame_count)
            jobs = [pool.submit(encode, piece) for piece in longest_first]
            for done, job in enumerate(as_completed(jobs), start=1):
                job.result()
                progress(done / (len(jobs) + 1))
            sound = sound_job.result() if sound_job else None
        finally:
            pool.shutdown(cancel_futures=True)
        spans = [span for excerpt in excerpts for span in excerpt.spans]
        join_pieces(pieces, sound, _chapters(spans, names), subtitles, folder, target)


def _output_rate(rate: Fraction) -> Fraction:
    """The source's rate. A very low one is multiplied, since its frames may be cut part-way."""
    return rate * math.ceil(1 / (1.02 * MAX_STEP_SECONDS * rate))


def _pieces(excerpts: Sequence[Excerpt], picture: PictureFormat) -> list[Piece]:
    """One for each series of spans that follow each other within a segment of a source."""
    stretches = [
        (excerpt, stretch)
        for excerpt in excerpts
        for span in unbroken(excerpt.spans)
        for stretch in stretches_of(excerpt.timeline, *span)
    ]
    pieces, seconds, frames = [], 0.0, 0
    for number, (excerpt, stretch) in enumerate(stretches):
        # Rounding running totals keeps the errors of many cuts from adding up.
        seconds += stretch.end_seconds - stretch.start_seconds
        frame_count = max(1, round(seconds * picture.rate) - frames)
        pieces.append(Piece(f"{number}.mp4", excerpt, stretch, frame_count, picture))
        frames += frame_count
    return pieces


def _chapters(spans: Sequence[Span], names: Sequence[str]) -> list[Chapter]:
    ends = np.cumsum([end - start for start, end in spans]).tolist()
    return [Chapter(*values) for values in zip([0, *ends], ends, names, strict=False)]
