"""The user's `--set name=value` changes to dataclasses of settings."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from videograph.data.errors import InputError

_EXPECTED_VALUES = {
    bool: "true or false",
    int: "a whole number from 0 up",
    float: "a number from 0 up",
}


def parse_changes(changes: Sequence[str], kinds: Sequence[type]) -> dict[str, Any]:
    """The values by name, each with the type of its default in one of the dataclasses `kinds`."""
    types = {field.name: type(field.default) for kind in kinds for field in fields(kind)}
    return dict(_parse(change, types) for change in changes)


def build_configs(values: Mapping[str, Any], kinds: Sequence[type]) -> list[Any]:
    """One instance of each dataclass, from the values that are its fields."""
    return [
        kind(**{field.name: values[field.name] for field in fields(kind) if field.name in values})
        for kind in kinds
    ]


def _parse(change: str, types: dict[str, type]) -> tuple[str, Any]:
    name, _, text = (part.strip() for part in change.partition("="))
    name = name.replace("-", "_")
    if name not in types:
        raise InputError(f"--set {change!r} names no setting; use one of {', '.join(types)}")
    kind = types[name]
    try:
        value = {"true": True, "false": False}[text.lower()] if kind is bool else kind(text)
        if kind is str or (math.isfinite(value) and value >= 0):
            return name, value
    except (KeyError, ValueError):
        pass
    raise InputError(f"--set {change!r} has no usable value; give {name} {_EXPECTED_VALUES[kind]}")
