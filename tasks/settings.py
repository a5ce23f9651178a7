"""The settings file: TOML, whose keys are the names of options."""

import os
import tomllib
from pathlib import Path
from typing import Any

import platformdirs

from videograph.data.errors import InputError
from videograph.pipeline.option_types import Option, options_of
from videograph.pipeline.options import COMMAND_CACHE_LIMIT, LibraryOptions, SummarizeArguments

_GROUPS = SummarizeArguments, LibraryOptions

command_settings: dict[str, Any] = {}  # stays empty in a program that only imports us


def load_command_settings(named: str | None = None) -> None:
    """Under our commands, the file fills in what the flags leave open."""
    named = named or os.environ.get("VIDEOGRAPH_CONFIG")
    path = Path(named) if named else platformdirs.user_config_path("videograph") / "config.toml"
    command_settings["cache_limit"] = COMMAND_CACHE_LIMIT
    if named or path.exists():
        command_settings.update(read_settings(path.expanduser().absolute()))


def applicable(settings: dict[str, Any], options: list[Option]) -> dict[str, Any]:
    """The settings among these options. Training has an `out` and a `guide` of its own meaning."""
    return {o.name: settings[o.name] for o in options if o.in_settings and o.name in settings}


def read_settings(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(
            f'cannot read the settings in {str(path)!r} ({error}); write lines like length = "30s"'
        ) from error
    options = {n: o for n, o in options_of(*_GROUPS).items() if o.in_settings}
    settings = {}
    for key, value in table.items():
        if (option := options.get(key.replace("-", "_"))) is None:
            known = ", ".join(options).replace("_", "-")
            raise InputError(f"{path.name!r} sets {key!r}, which is unknown; use {known}")
        if option.kind.is_path and isinstance(value, str):
            value = path.parent / Path(value).expanduser()
        try:
            settings[option.name] = option.accept(value)
        except InputError as error:
            raise InputError(f"in {path.name!r}, {error}") from None
    return settings
