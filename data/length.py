"""How long a summary should be."""

import re
from dataclasses import dataclass

from videograph.data.errors import InputError

DEFAULT_LENGTH = "15%"

_NUMBER = r"([0-9]{1,9}(?:\.[0-9]*)?|\.[0-9]+)"
_SHARE = re.compile(rf"{_NUMBER} *%")
_CLOCK = re.compile(r"(?:([0-9]{1,3}):(?=[0-5]?[0-9]:))?([0-9]{1,4}):([0-5][0-9](?:\.[0-9]+)?)")
_UNITS = re.compile(
    rf"(?:{_NUMBER} *(?:h|hrs?|hours?) *)?"
    rf"(?:{_NUMBER} *(?:m|mins?|minutes?) *)?"
    rf"(?:{_NUMBER} *(?:s|secs?|seconds?))?"
)


@dataclass(frozen=True)
class Length:
    """A share of the video, or a time. With neither, it is `auto`: all but the dead time."""

    share: float = 0.0
    seconds: float = 0.0

    @classmethod
    def parse(cls, text: str) -> "Length":
        typed = text.strip().lower()
        if typed == "auto":
            return cls()
        if match := _SHARE.fullmatch(typed):
            if 0 < (percent := float(match[1])) <= 100:
                return cls(share=percent / 100)
        elif match := _CLOCK.fullmatch(typed) or _UNITS.fullmatch(typed):
            hours, minutes, seconds = (float(part or 0) for part in match.groups())
            if total := 3600 * hours + 60 * minutes + seconds:
                return cls(seconds=total)
        raise InputError(
            f"--length {text!r} is not a length; give a share up to 100%, such as 15%, "
            "a time above zero, such as 30s, 2m or 1:30, or auto"
        )

    def budget_seconds(self, duration_seconds: float) -> float | None:
        return min(self.seconds or self.share * duration_seconds, duration_seconds) or None
