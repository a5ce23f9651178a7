"""Times and time ranges as people type and read them."""

import re

from videograph.data.errors import InputError

NUMBER = r"(?:[0-9]{1,9}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,2})?"
_TIME = re.compile(rf"(?:(?:([0-9]{{1,3}}):)?([0-9]{{1,4}}):(?=[0-5][0-9](?![0-9])))?({NUMBER})s?")
END_SECONDS = 1e9  # stands for the end of any video


def parse_time(text: str) -> float | None:
    """Reads `75.5`, `1:15.5` or `0:01:15.5`."""
    match = _TIME.fullmatch(text.strip())
    if not match:
        return None
    hours, minutes, seconds = (float(part or 0) for part in match.groups())
    return 3600 * hours + 60 * minutes + seconds


def parse_ranges(text: str, flag: str) -> list[tuple[float, float]]:
    ranges = []
    for part in filter(str.strip, text.split(",")):
        first, dash, last = part.replace("\N{EN DASH}", "-").partition("-")
        start, end = (
            parse_time(first),
            END_SECONDS if dash and not last.strip() else parse_time(last),
        )
        if start is None or end is None or end <= start:
            raise InputError(
                f"{flag} {part.strip()!r} is not a time range; write it like 1:05-1:20, 65-80.5, "
                "or 3:25- to the end"
            )
        ranges.append((start, end))
    return sorted(ranges)


def format_time(seconds: float) -> str:
    """Such as `1:05.2`, with hours when there are any."""
    minutes, tenths = divmod(round(10 * seconds), 600)
    start = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{start}:{tenths / 10:04.1f}"
