"""Writing WebVTT."""

import html
from collections.abc import Iterable

from videograph.data.subtitles import Cue


def as_webvtt(cues: Iterable[Cue]) -> str:
    blocks = [
        f"{number}\n{_stamp(cue.start_seconds)} --> {_stamp(cue.end_seconds)}\n"
        f"{html.escape(cue.text, quote=False)}\n"
        for number, cue in enumerate(cues, start=1)
    ]
    return "\n".join(["WEBVTT\n", *blocks])


def _stamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
