"""The limit on a video's size, as people type it."""

import re

from videograph.data.errors import InputError

_NAMED_SIZES = {"": 0, "full": 0, "4k": 2160}
_SMALLEST_SIDE = 16


def parse_short_side(text: str) -> int:
    """The most pixels on the picture's short side, or 0 for no limit."""
    typed = text.strip().lower()
    if typed in _NAMED_SIZES:
        return _NAMED_SIZES[typed]
    if (match := re.fullmatch(r"([0-9]{2,4})p?", typed)) and int(match[1]) >= _SMALLEST_SIDE:
        return int(match[1])
    raise InputError(f"--size {text!r} is not a size; give one such as 720p, 1080p, 4k or full")
