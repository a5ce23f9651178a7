"""The settings file: TOML, with the flags of `videograph summarize` as its keys."""

import os
import tomllib
from pathlib import Path
from typing import Any

import platformdirs

from videograph.data.errors import InputError

_CACHE = {"cache": str, "cache_limit": str}
_ANALYSIS = {"device": str, "precision": str, "regions": int, "every_frame": bool}
_SUMMARIES = {"length": str, "formats": str, "out": str, "guide": str, "checkpoint": str}
_FOLDERS = {"include": list, "exclude": list, "processes": int}
_DETECTOR_FILES = dict.fromkeys(("detector_weights", "detector_classes", "detector_config"), str)
_DETECTOR = {"detector": str, **_DETECTOR_FILES, "detector_proposals": int}
_KINDS: dict[str, type] = {**_CACHE, **_ANALYSIS, **_DETECTOR, **_SUMMARIES, **_FOLDERS}
_PATHS = {"cache", "out", "checkpoint", *_DETECTOR_FILES}

_values: dict[str, Any] = {}  # filled only under our commands


def load_config(named: str | None = None) -> dict[str, Any]:
    named = named or os.environ.get("VIDEOGRAPH_CONFIG")
    path = Path(named) if named else platformdirs.user_config_path("videograph") / "config.toml"
    if named or path.exists():
        _values.update(_read(path.expanduser().absolute()))
    return _values


def configured_values(task_class: Any) -> dict[str, Any]:
    """Those that apply to a task. Training has an `out` and a `guide` of its own meaning."""
    names = {name for name, _ in task_class.get_params()}
    if "length" not in names:
        names -= _SUMMARIES.keys()
    return {name: value for name, value in _values.items() if name in names}


def _read(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(
            f'cannot read the settings in {str(path)!r} ({error}); write lines like length = "30s"'
        ) from error
    values = {}
    for key, value in table.items():
        name = "processes" if key == "workers" else key.replace("-", "_")
        kind = _KINDS.get(name)
        if kind is None:
            known = ", ".join(_KINDS).replace("_", "-").replace("processes", "workers")
            raise InputError(f"{path.name!r} sets {key!r}, which is unknown; use {known}")
        if name == "formats" and isinstance(value, list):
            value = ",".join(map(str, value))
        if kind is list:
            value = [str(own) for own in (value if isinstance(value, list) else [value])]
        if type(value) is not kind:
            form = {str: "text in quotes", int: "a whole number", bool: "true or false"}[kind]
            raise InputError(f"{path.name!r} sets {key} to {value!r}; give it {form}")
        values[name] = str(path.parent / Path(str(value)).expanduser()) if name in _PATHS else value
    return values
