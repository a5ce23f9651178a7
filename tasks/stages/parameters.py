"""Kinds of task parameter."""

from pathlib import Path
from typing import Any

import luigi

from videograph.data.errors import InputError


class PathParameter(luigi.Parameter):
    """Absolute, so that a task means the same to every worker of a central scheduler."""

    def normalize(self, value: str | Path) -> str:
        return str(Path(value).expanduser().absolute()) if value else ""


class WordsParameter(luigi.ListParameter):
    """A JSON list, or one plain value."""

    def parse(self, text: str) -> Any:
        return super().parse(text) if text.startswith('["') or text == "[]" else (text,)


class PathsParameter(WordsParameter):
    def normalize(self, values: Any) -> tuple[str, ...]:
        return tuple(map(PathParameter().normalize, values))


class CountParameter(luigi.IntParameter):
    def parse(self, text: str) -> int:
        if not text.strip().isdecimal():
            raise InputError(f"{text!r} is not a count; give a whole number, such as 16")
        return int(text)
