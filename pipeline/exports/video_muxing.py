"""Joining the pieces of summary.mp4, without encoding them again, with all their other tracks."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path

import ffmpeg

from videograph.data.languages import three_letter_code
from videograph.data.records.speech import Transcript
from videograph.data.subtitles import Cue
from videograph.pipeline.exports.text import printable
from videograph.pipeline.exports.video_picture import Piece
from videograph.pipeline.exports.video_sound import SoundTrack
from videograph.pipeline.exports.video_spherical import copy_with_projection
from videograph.pipeline.exports.webvtt import as_webvtt
from videograph.pipeline.media import process
from videograph.pipeline.speech.lines import Span, subtitle_lines

# FFmpeg passes subtitles through ASS, where these would start a command. They become their
# full-width forms.
_ASS_SYNTAX = str.maketrans("{}\\", "\uff5b\uff5d\uff3c")


@dataclass(frozen=True)
class SubtitleTrack:
    cues: Sequence[Cue]
    language: str

    @classmethod
    def of_sources(cls, heard: Iterable[tuple[Transcript, Sequence[Span]]]) -> "SubtitleTrack":
        """Takes each source's transcript and spans, in the order that the video shows them."""
        cues: list[Cue] = []
        languages, elapsed = set(), 0.0
        for transcript, spans in heard:
            lines = subtitle_lines(transcript, spans)
            cues += [Cue(elapsed + c.start_seconds, elapsed + c.end_seconds, c.text) for c in lines]
            languages |= {transcript.language} if lines else set()
            elapsed += sum(end - start for start, end in spans)
        return cls(cues, languages.pop() if len(languages) == 1 else "")


@dataclass(frozen=True)
class Chapter:
    start_seconds: float
    end_seconds: float
    name: str


def join_pieces(
    pieces: Sequence[Piece],
    sound: SoundTrack | None,
    chapters: Sequence[Chapter],
    subtitles: SubtitleTrack | None,
    folder: Path,
    target: Path,
) -> None:
    """The pieces' files are in `folder`."""
    source, info = pieces[0].excerpt.source, pieces[0].excerpt.info
    is_spherical = info.spherical and all(
        p.excerpt.info.spherical == info.spherical for p in pieces
    )
    edges = list(accumulate((piece.seconds for piece in pieces), initial=0.0))
    (folder / "pieces.txt").write_text(_playlist(pieces, edges))
    (folder / "chapters.txt").write_text(_metadata(chapters), "utf-8")
    picture = ffmpeg.input("pieces.txt", f="concat").video
    streams = [picture]
    options: dict[str, str] = {}
    if sound:
        streams.append(sound.stream)
        options |= sound.encoder_options
    if subtitles and subtitles.cues:
        cues = [replace(cue, text=cue.text.translate(_ASS_SYNTAX)) for cue in subtitles.cues]
        (folder / "subtitles.vtt").write_text(as_webvtt(cues), "utf-8")
        streams.append(ffmpeg.input("subtitles.vtt", f="webvtt")["s"])
        language = three_letter_code(subtitles.language)
        options |= {"scodec": "mov_text", "metadata:s:s:0": f"language={language}"}
    joined = folder / "joined.mp4" if is_spherical else target
    output = ffmpeg.output(
        *streams,
        process.graph_url(process.file_url(joined)),
        f="mp4",
        movflags="+faststart",  # so that it plays before it has all loaded
        vcodec="copy",
        **options,
    )
    command = process.ffmpeg_command([output])
    # Chapters come from an input that gives no stream, which ffmpeg-python cannot express.
    after_inputs = len(command) - command[::-1].index("-i") + 1
    command[after_inputs:after_inputs] = ["-f", "ffmetadata", "-i", "chapters.txt"]
    with process.running(command, f"cut {str(source)!r}", folder, (), edges[-1]) as muxer:
        muxer.read()
    if is_spherical:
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
