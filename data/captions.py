"""The user's own lines of text, such as captions: plain, SubRip or WebVTT."""

import html
import re
from pathlib import Path

from videograph.data.errors import InputError

MAX_BYTES = 2_000_000
_TIMING = re.compile(r"[\d:.,]+ *--> *[\d:.,]+")
_MARKUP = re.compile(r"<[^<>]*>|\{\\[^{}]*\}")


def read_captions(path: Path) -> list[str]:
    lines = _all_lines(path)
    sentences = _cues(lines) if any(map(_TIMING.match, lines)) else lines
    sentences = [" ".join(sentence.split()) for sentence in sentences if sentence.strip()]
    if not sentences:
        raise InputError(f"{str(path)!r} holds no captions; write one sentence on each line")
    return sentences


def read_lines(path: Path) -> list[str]:
    return list(filter(None, _all_lines(path)))


def _all_lines(path: Path) -> list[str]:
    if not path.is_file():
        raise InputError(f"there is no file {str(path)!r}; check the path")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{str(path)!r} is past the limit of 2 MB; give a text file")
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{str(path)!r} is not UTF-8 text; save it as UTF-8")
    return [line.strip() for line in text.splitlines()]


def _cues(lines: list[str]) -> list[str]:
    """A cue's text runs from its timing line to a blank line, or to the next cue's number."""
    cues: list[list[str]] = []
    is_open = False
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if _TIMING.match(line):
            cues.append([])
            is_open = True
        elif is_open and line and not (line.isdigit() and _TIMING.match(following)):
            cues[-1].append(line)
        elif is_open and cues[-1]:
            is_open = False
    return [html.unescape(_MARKUP.sub("", " ".join(cue))) for cue in cues]
