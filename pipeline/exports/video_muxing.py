"""Joining the pieces of summary.mp4, without encoding them again, with its sound and chapters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

import ffmpeg

from videograph.data.records.video import VideoInfo
from videograph.pipeline.exports.text import printable
from videograph.pipeline.exports.video_picture import Piece
from videograph.pipeline.exports.video_sound import SoundTrack
from videograph.pipeline.exports.video_spherical import copy_with_projection
from videograph.pipeline.media import process


@dataclass(frozen=True)
class Chapter:
    start_seconds: float
    end_seconds: float
    name: str


def join_pieces(
    source: Path,
    info: VideoInfo,
    pieces: Sequence[Piece],
    sound: SoundTrack | None,
    chapters: Sequence[Chapter],
    folder: Path,
    target: Path,
) -> None:
    """The pieces' files are in `folder`."""
    edges = list(accumulate((piece.seconds for piece in pieces), initial=0.0))
    (folder / "pieces.txt").write_text(_playlist(pieces, edges))
    (folder / "chapters.txt").write_text(_metadata(chapters), "utf-8")
    picture = ffmpeg.input("pieces.txt", f="concat").video
    joined = folder / "joined.mp4" if info.spherical else target
    output = ffmpeg.output(
        *([picture, sound.stream] if sound else [picture]),
        process.graph_url(process.file_url(joined)),
        f="mp4",
        movflags="+faststart",  # so that it plays before it has all loaded
        vcodec="copy",
        **(sound.encoder_options if sound else {}),
    )
    command = process.ffmpeg_command([output])
    # Chapters come from an input that gives no stream, which ffmpeg-python cannot express.
    after_inputs = len(command) - command[::-1].index("-i") + 1
    command[after_inputs:after_inputs] = ["-f", "ffmetadata", "-i", "chapters.txt"]
    with process.running(command, f"cut {str(source)!r}", folder, (), edges[-1]) as muxer:
        muxer.read()
    if info.spherical:
        copy_with_projection(joined, target, info)


def _playlist(pieces: Sequence[Piece], edge_seconds: Sequence[float]) -> str:
    return "".join(
        f"file {piece.name}\nduration {round(1e6 * end) - round(1e6 * start)}us\n"
        for piece, (start, end) in zip(pieces, pairwise(edge_seconds), strict=True)
    )


def _metadata(chapters: Sequence[Chapter]) -> str:
    lines = [";FFMETADATA1"]
    for chapter in chapters:
        title = re.sub(r"[=;#\\]", r"\\\g<0>", printable(chapter.name))
        lines += [
            "[CHAPTER]",
            "TIMEBASE=1/1000",
            f"START={1000 * chapter.start_seconds:.0f}",
            f"END={1000 * chapter.end_seconds:.0f}",
            f"title={title}",
        ]
    return "\n".join(lines) + "\n"
