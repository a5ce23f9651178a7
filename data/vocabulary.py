"""The everyday nouns that the detector can name."""

from functools import cache
from importlib.resources import files


@cache
def object_names() -> tuple[str, ...]:
    return tuple(files("data").joinpath("vocabulary.txt").read_text("utf-8").splitlines())
