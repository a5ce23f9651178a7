"""The everyday nouns that the detector can name."""

from functools import cache
from pathlib import Path


@cache
def object_names() -> tuple[str, ...]:
    return tuple(Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines())
