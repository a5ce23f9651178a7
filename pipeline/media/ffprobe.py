"""Asking ffprobe about a file: its headers as JSON, or its packets one at a time."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from videograph.data.errors import UnreadableError
from videograph.pipeline.media.process import INPUT_GUARDS, Process, file_url, program, running
from videograph.pipeline.media.toolchain import check_toolchain

Stream = dict[str, Any]  # one stream's headers, in ffprobe's words


def report(path: Path, *options: str, url: str = "") -> dict[str, Any]:
    """`url` names a part of the file."""
    with _ffprobe(path, url or file_url(path), "-of", "json", *options) as process:
        content = process.read()
    return json.loads(content.decode(errors="replace"))


def rows(path: Path, *options: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each section's name, such as PACKET, with the values that are known."""
    values: dict[str, str] = {}
    with _ffprobe(path, file_url(path), *options) as process:
        for line in process.lines():
            name, equals, value = line.partition("=")
            if equals and value != "N/A":
                values[name] = value
            elif line in ("[/PACKET]", "[/FRAME]", "[/STREAM]"):
                yield line.strip("[/]"), values
                values = {}


def aspect_ratio(picture: dict[str, Any]) -> float:
    """Of a stream or a frame, as it is shown but before any rotation."""
    wide, tall = map(int, picture.get("sample_aspect_ratio", "1:1").split(":"))
    return int(picture["width"]) / int(picture["height"]) * (wide / tall if wide else 1)


def can_decode(codec: str) -> bool:
    with running([program("ffprobe"), "-v", "error", "-codecs"], "list its codecs") as process:
        table = [line.split() for line in process.lines()]
    return any(row[1:2] == [codec] and row[0].startswith("D") for row in table)


@contextmanager
def _ffprobe(path: Path, url: str, *options: str) -> Iterator[Process]:
    guards = [word for name, value in INPUT_GUARDS.items() for word in (f"-{name}", value)]
    command = [program("ffprobe"), "-v", "error", *options, *guards, url]
    try:
        with running(command, f"read {str(path)!r}") as process:
            yield process
    except UnreadableError:
        check_toolchain(needs_encoder=False)
        raise UnreadableError(
            f"{str(path)!r} is not a video, or is damaged; "
            "give a video file that plays, such as an MP4, MOV, MKV or WebM"
        ) from None
