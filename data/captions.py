"""The user's own text files: subtitles, or plain lines."""

from pathlib import Path

from videograph.data.errors import InputError
from videograph.data.subtitles import Cue, format_of_suffix, format_of_text, parse_cues

MAX_BYTES = 2_000_000
MAX_TRANSCRIPT_BYTES = 30_000_000  # automatic captions take about a megabyte an hour
_REMEDY = "save it as SubRip (.srt) or WebVTT (.vtt)"


def read_captions(path: Path) -> list[str]:
    """The text of each cue of a subtitle file, or each line of a plain one."""
    cues = read_cues(path)
    if cues is None:
        sentences = [" ".join(line.split()) for line in read_lines(path)]
    else:
        sentences = [cue.text for cue in cues]
    if not sentences:
        raise InputError(f"{str(path)!r} holds no captions; write one sentence on each line")
    return sentences


def read_cues(path: Path, max_bytes: int = MAX_BYTES) -> list[Cue] | None:
    """A subtitle file's cues in order of time, or None for a file of plain lines."""
    named = format_of_suffix(path.suffix)
    try:
        text = _read_text(path, max_bytes)
    except InputError:
        if not named or named.parser or not path.is_file():
            raise
        text = ""  # binary subtitles are refused by name, below
    found = format_of_text(text)
    subtitle_format = found or named
    if not subtitle_format:
        return None
    if not subtitle_format.parser:
        raise InputError(f"{str(path)!r} is {subtitle_format.name}, which is not read; {_REMEDY}")
    try:
        if not found and text.strip():
            raise ValueError("it has no cue times")
        return parse_cues(text, subtitle_format.parser) if found else []
    except ValueError as error:
        raise InputError(
            f"cannot read {str(path)!r} as {subtitle_format.name} ({error}); "
            "mend it, or export it again as SubRip (.srt)"
        ) from error


def read_lines(path: Path) -> list[str]:
    """The lines that are not blank, trimmed."""
    return list(filter(None, map(str.strip, _read_text(path).splitlines())))


def _read_text(path: Path, max_bytes: int = MAX_BYTES) -> str:
    if not path.is_file():
        raise InputError(f"there is no file {str(path)!r}; check the path")
    if path.stat().st_size > max_bytes:
        raise InputError(
            f"{str(path)!r} is past the limit of {max_bytes // 10**6} MB; give a text file"
        )
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{str(path)!r} is not UTF-8 text; save it as UTF-8")
    return text
