"""summary.mp4: the chosen shots as H.264 and AAC.

Each piece is reached by seeking and encoded alone, so neither time nor memory depends on the rest
of the source. Sound is cut to the sample and encoded once, so it cannot drift from the picture.
"""

import math
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from fractions import Fraction
from pathlib import Path

import numpy as np

from videograph.data.records.video import Timeline, VideoInfo
from videograph.models.runtime.cores import usable_cores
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
    source = summary.source, summary.info, summary.timeline
    export_video(*source, summary.spans, target, progress, names, subtitles)


def write_clips(summary: Summary, target: Path, progress: Progress) -> None:
    target.mkdir()
    for number, (start, end, _) in enumerate(summary.shots, start=1):
        path = target / f"shot-{number:03}.mp4"
        export_video(summary.source, summary.info, summary.timeline, [(start, end)], path)
        progress(number / len(summary.shots))


def export_video(
    source: Path,
    info: VideoInfo,
    timeline: Timeline,
    spans: Sequence[Span],
    target: Path,
    progress: Progress = no_progress,
    names: Sequence[str] = (),
    subtitles: SubtitleTrack | None = None,
) -> None:
    """Writes the spans one after another. With `names`, each is a chapter."""
    rate = _output_rate(info)
    pieces = _pieces(timeline, spans, rate)
    # Pieces side by side use the cores better than FFmpeg's threads do.
    cores, frame_count = usable_cores(), sum(piece.frame_count for piece in pieces)
    at_once = min(len(pieces), cores, MOST_DECODERS)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        folder = Path(scratch).absolute()
        write_filter_files(info, folder)

        def encode(piece: Piece) -> None:
            threads = max(cores // at_once, round(cores * piece.frame_count / frame_count))
            encode_piece(source, info, timeline, piece, threads, folder)

        pool = ThreadPoolExecutor(min(cores, MOST_DECODERS))
        try:
            sound_job = None
            if info.sound:
                sound_job = pool.submit(cut_sound, source, info, timeline, pieces, folder)
            longest_first = sorted(pieces, key=lambda piece: -piece.frame_count)
            jobs = [pool.submit(encode, piece) for piece in longest_first]
            for done, job in enumerate(as_completed(jobs), start=1):
                job.result()
                progress(done / (len(jobs) + 1))
            sound = sound_job.result() if sound_job else None
        finally:
            pool.shutdown(cancel_futures=True)
        join_pieces(source, info, pieces, sound, _chapters(spans, names), subtitles, folder, target)


def _output_rate(info: VideoInfo) -> Fraction:
    """The source's rate. A very low one is multiplied, since its frames may be cut part-way."""
    rate = Fraction(info.frame_rate)
    return rate * math.ceil(1 / (1.02 * MAX_STEP_SECONDS * rate))


def _pieces(timeline: Timeline, spans: Sequence[Span], rate: Fraction) -> list[Piece]:
    """One for each series of spans that follow each other within a segment of the source."""
    stretches = [stretch for span in unbroken(spans) for stretch in stretches_of(timeline, *span)]
    pieces, seconds, frames = [], 0.0, 0
    for number, stretch in enumerate(stretches):
        # Rounding running totals keeps the errors of many cuts from adding up.
        seconds += stretch.end_seconds - stretch.start_seconds
        frame_count = max(1, round(seconds * rate) - frames)
        pieces.append(Piece(f"{number}.mp4", stretch, frame_count, rate))
        frames += frame_count
    return pieces


def _chapters(spans: Sequence[Span], names: Sequence[str]) -> list[Chapter]:
    ends = np.cumsum([end - start for start, end in spans]).tolist()
    return [Chapter(*values) for values in zip([0, *ends], ends, names, strict=False)]
