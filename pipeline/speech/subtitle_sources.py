"""Choosing a video's subtitles, among the files beside it and the tracks inside it."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from videograph.data.captions import MAX_TRANSCRIPT_BYTES, read_cues
from videograph.data.errors import InputError, UnreadableError
from videograph.data.languages import language_code
from videograph.data.records.speech import Subtitles
from videograph.data.records.video import Timeline, VideoInfo
from videograph.data.subtitles import Cue
from videograph.pipeline.media import ffprobe, process
from videograph.pipeline.media.ffprobe import Stream
from videograph.pipeline.media.source import open_stream
from videograph.pipeline.speech.subtitles import spoken_cues

VERSION = 1
_CONTAINERS_WITH_TEXT = {"mov", "matroska", "nut", "ogg"}
_TEXT_CODECS = {"ass", "mov_text", "ssa", "subrip", "text", "webvtt"}  # the others are pictures
_PARTIAL_ROLES = ("forced", "comment", "lyrics", "karaoke", "descriptions", "metadata")
_PARTIAL_TITLES = ("forced", "signs", "commentary")
# Drones and dashboard cameras log their readings as subtitles. Speech has few digits.
_MOST_DIGITS_A_LETTER = 0.4


@dataclass(frozen=True)
class _Candidate:
    language: str
    read: Callable[[], list[Cue]]


def find_subtitles(
    video: Path,
    info: VideoInfo,
    timeline: Timeline,
    files: Sequence[tuple[Path, str]],
    language: str,
    only_files: bool = False,
) -> Subtitles:
    """`files` come with their languages. Those that cannot be read are passed over, and named."""
    has_tracks = info.container in _CONTAINERS_WITH_TEXT and not only_files
    streams = ffprobe.report(video, "-show_streams")["streams"] if has_tracks else []
    candidates = [_Candidate(code, partial(_read_file, path, info)) for path, code in files]
    candidates += [
        _Candidate(_language(track), partial(_read_track, video, info, timeline, track["index"]))
        for track in _full_text_tracks(streams)
    ]
    heard = [_language(s) for s in streams if info.sound and s["index"] == info.sound.stream]
    # One that names no language is taken to be in the spoken one. Among equals, files come first.
    preferred = [[language], [""], ["en"]] if language else [["", *heard], ["en"]]
    candidates.sort(key=lambda found: [found.language not in codes for codes in preferred])

    problems = []
    for candidate in candidates:
        try:
            cues = _within(candidate.read(), timeline.duration_seconds)
        except InputError as error:
            problems.append(str(error))
            continue
        if _is_speech(cues):
            return _record(cues, candidate.language, problems)
    return _record([], "", problems)


def cues_of(subtitles: Subtitles) -> list[Cue]:
    spans = subtitles.cue_seconds.tolist()
    return [
        Cue(start, end, text) for (start, end), text in zip(spans, subtitles.texts, strict=True)
    ]


def _record(cues: Sequence[Cue], language: str, problems: list[str]) -> Subtitles:
    spans = np.reshape([(cue.start_seconds, cue.end_seconds) for cue in cues], (-1, 2))
    return Subtitles([cue.text for cue in cues], spans, language, problems)


def _full_text_tracks(streams: Sequence[Stream]) -> Iterator[Stream]:
    """The default one first."""
    for track in sorted(streams, key=lambda stream: not stream["disposition"]["default"]):
        tags = {name.lower(): value.lower() for name, value in track.get("tags", {}).items()}
        title = tags.get("title", "") + tags.get("handler_name", "")
        is_partial = any(map(track["disposition"].get, _PARTIAL_ROLES)) or any(
            word in title for word in _PARTIAL_TITLES
        )
        if track.get("codec_name") in _TEXT_CODECS and not is_partial:
            yield track


def _language(stream: Stream) -> str:
    return language_code(stream.get("tags", {}).get("language", ""))


def _read_file(path: Path, info: VideoInfo) -> list[Cue]:
    """A player counts a file's times from the start of the video, which may precede its picture."""
    return _read_from(path, info.picture_delay_seconds)


def _read_track(video: Path, info: VideoInfo, timeline: Timeline, stream: int) -> list[Cue]:
    with tempfile.TemporaryDirectory() as scratch:
        output = open_stream(video, info, stream, None).output("track.srt")
        try:
            task = f"read the subtitles in {str(video)!r}"
            process.run([output], task, Path(scratch), timeline.duration_seconds)
        except UnreadableError:  # the picture may well be whole
            return []
        return _read_from(Path(scratch, "track.srt"), timeline.origin_seconds)


def _read_from(path: Path, seconds: float) -> list[Cue]:
    """The cues, with their times counted from `seconds`."""
    cues = read_cues(path, MAX_TRANSCRIPT_BYTES) or []
    return [Cue(cue.start_seconds - seconds, cue.end_seconds - seconds, cue.text) for cue in cues]


def _within(cues: Sequence[Cue], duration_seconds: float) -> list[Cue]:
    return [
        Cue(max(cue.start_seconds, 0), min(cue.end_seconds, duration_seconds), cue.text)
        for cue in cues
        if cue.end_seconds > 0 and cue.start_seconds < duration_seconds
    ]


def _is_speech(cues: Sequence[Cue]) -> bool:
    text = "".join(cue.text for cue in spoken_cues(cues))
    return sum(map(str.isdigit, text)) < _MOST_DIGITS_A_LETTER * sum(map(str.isalpha, text))
