"""Showing a user's text in a terminal."""

from pathlib import Path


def printable(text: Path | str) -> str:
    """As it is or, if it holds a control character, escaped and in quotes."""
    return str(text) if str(text).isprintable() else repr(str(text))
