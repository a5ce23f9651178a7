"""What an option is, and the kinds of value that it can take. `options.py` declares them all."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from numbers import Integral, Real
from pathlib import Path
from typing import Annotated, Any, get_type_hints

from videograph.data.errors import EMPTY_QUERY, InputError

AnyPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Kind:
    """A kind of value. Tasks hold it in one plain form: text, a number or a tuple of texts."""

    form: str  # how to write it, for a message
    normalize: Callable[[Any], Any]  # to the plain form; raises TypeError or ValueError
    empty: Any = ""  # what stands for "not given"
    parse: Callable[[str], Any] = str  # reads it from the `luigi` command
    repeats: bool = False  # whether its flag may be given more than once
    is_path: bool = False


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value


def _sentence(value: Any) -> str:
    if not _text(value):  # a task would take it for no query at all
        raise InputError(EMPTY_QUERY)
    return value


def _path(value: Any) -> str:
    """Absolute, so that it means the same to every worker."""
    path = _text(os.fspath(value))
    if "\0" in path:
        raise ValueError
    return str(Path(os.path.expanduser(path)).absolute()) if path else ""  # noqa: PTH111


def _count(value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < 0:
        raise TypeError
    return int(value)


def _share(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise TypeError
    return float(value)


def _switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise TypeError
    return value


def _range(value: Any) -> str:
    if isinstance(value, str):
        return value
    start, end = value
    if not (isinstance(start, Real) and isinstance(end, Real)):
        raise TypeError
    return f"{float(start):f}-{float(end):f}"


def _clip_range(value: Any) -> str:
    if isinstance(value, str | os.PathLike):
        return _text(os.fspath(value))
    clip, *times = value
    return f"{_text(os.fspath(clip))}@{_range(times)}"


def _each(normalize: Callable[[Any], str]) -> Callable[[Any], tuple[str, ...]]:
    """One value may stand for a list of one."""

    def normalize_all(values: Any) -> tuple[str, ...]:
        if isinstance(values, Mapping):
            raise TypeError
        return tuple(map(normalize, [values] if isinstance(values, str | os.PathLike) else values))

    return normalize_all


def _joined(normalize: Callable[[Any], str]) -> Callable[[Any], str]:
    return lambda values: ",".join(_each(normalize)(values))


def _parse_list(text: str) -> Any:
    return json.loads(text) if text.startswith('["') or text == "[]" else text


TEXT = Kind("text in quotes", _text)
PATH = Kind("a path", _path, is_path=True)
COUNT = Kind("a whole number, such as 16", _count, 0, int)
SHARE = Kind("a number from 0 to 1, such as 0.3", _share, 0.0, float)
SWITCH = Kind("true or false", _switch, False)
TEXTS = Kind("a list of texts", _each(_text), (), _parse_list, repeats=True)
PATHS = Kind("a list of paths", _each(_path), (), _parse_list, repeats=True)

# Each alias gives type checkers the Python type, and us the kind. None means the default.
Text = Annotated[str | None, TEXT]
Sentence = Annotated[str | None, replace(TEXT, normalize=_sentence)]
FilePath = Annotated[AnyPath | None, PATH]
Count = Annotated[int | None, COUNT]
Share = Annotated[float | None, SHARE]
Switch = Annotated[bool | None, SWITCH]
Texts = Annotated[Sequence[str] | None, TEXTS]
FilePaths = Annotated[Sequence[AnyPath] | None, PATHS]
Names = Annotated[Sequence[str] | None, Kind("a list of names", _joined(_text))]
Ranges = Annotated[
    Sequence[tuple[float, float] | str] | None,
    Kind("a list of (start, end) in seconds", _joined(_range), repeats=True),
]
ClipRanges = Annotated[
    Sequence[tuple[AnyPath, float, float] | AnyPath] | None,
    replace(TEXTS, form="a list of files, or of (file, start, end)", normalize=_each(_clip_range)),
]


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None = None
    default: Any = None  # None: the kind's empty value
    required: bool = False
    positional: bool = False  # on the `videograph` command line
    in_settings: bool = False  # whether the settings file may give it
    luigi_name: str = ""  # where Luigi has a flag or an attribute of the option's own name
    # `options_of` fills these in from the declaration.
    name: str = ""
    kind: Kind = TEXT

    @property
    def flag(self) -> str:
        return "--" + self.name.rstrip("_").replace("_", "-")  # `in_` avoids Python's keyword

    @property
    def description(self) -> str:
        return self.help + (f" (default: {self.default})" if self.default else "")

    def accept(self, value: Any) -> Any:
        """Gives the plain form of what a user passed."""
        try:
            return self.kind.normalize(value)
        except (TypeError, ValueError):
            raise self._refusal(value) from None

    def parse(self, text: str) -> Any:
        try:
            return self.kind.parse(text)
        except ValueError:
            raise self._refusal(text) from None

    def _refusal(self, value: Any) -> InputError:
        return InputError(f"{self.name} cannot be {value!r:.80}; give it {self.kind.form}")


@cache
def options_of(*groups: type) -> dict[str, Option]:
    """The options that some groups declare, by name."""
    options = {}
    for group in groups:
        for name, hint in get_type_hints(group, include_extras=True).items():
            kind, option = hint.__metadata__
            default = kind.empty if option.default is None else option.default
            luigi_name = option.luigi_name or name
            options[name] = replace(
                option, name=name, kind=kind, default=default, luigi_name=luigi_name
            )
    return options


def task_values(options: Mapping[str, Option], given: Mapping[str, Any]) -> dict[str, Any]:
    """Checks what a user gave, and turns it into a task's parameters."""
    if unknown := [name for name in given if name not in options]:
        raise InputError(f"there is no option {unknown[0]!r}; use {', '.join(options)}")
    return {
        options[name].luigi_name: options[name].accept(value)
        for name, value in given.items()
        if value is not None or options[name].required
    }
