"""Which videos a search looks in: by their paths, and by the date of recording."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from videograph.data.errors import InputError
from videograph.data.videos import is_chosen

_DATE = re.compile(r"(?a)(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?")


@dataclass(frozen=True)
class Filters:
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    since: float = -math.inf  # in seconds since 1970
    before: float = math.inf

    @classmethod
    def parse(
        cls,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        since: str = "",
        until: str = "",
    ) -> "Filters":
        """A date is a year, a month or a day, in local time. Both ends count."""
        first = _period(since, "--since")[0] if since else -math.inf
        stop = _period(until, "--until")[1] if until else math.inf
        if first >= stop:
            raise InputError(f"--since {since} is after --until {until}; swap them")
        return cls(tuple(include), tuple(exclude), first, stop)

    @property
    def has_dates(self) -> bool:
        return (self.since, self.before) != (-math.inf, math.inf)

    def passes_date(self, recorded_at: float | None, modified_at: float) -> bool:
        """A file that does not say when it was recorded goes by when it was last modified."""
        return self.since <= (recorded_at or modified_at) < self.before

    def passes_path(self, *spellings: str) -> bool:
        """A pattern may match any spelling of the path."""
        return all(is_chosen(path, (), self.exclude) for path in spellings) and any(
            is_chosen(path, self.include, ()) for path in spellings
        )


def _period(text: str, flag: str) -> tuple[float, float]:
    """When it starts, and when the next one does."""
    try:
        if not (date := _DATE.fullmatch(text.strip())):
            raise ValueError
        year, month, day = (int(part or 1) for part in date.groups())
        start = datetime(year, month, day)
        if date[3]:
            following = start + timedelta(days=1)
        elif date[2]:
            following = datetime(year + month // 12, month % 12 + 1, 1)
        else:
            following = datetime(year + 1, 1, 1)
        return start.timestamp(), following.timestamp()
    except (ValueError, OverflowError):
        raise InputError(
            f"{flag} {text!r} is not a date; write it like 2019, 2019-07 or 2019-07-21"
        ) from None
