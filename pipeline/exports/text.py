"""Keeping the user's text as one line of plain text."""


def printable(text: str) -> str:
    """Line breaks, control codes and bytes that are not text become spaces."""
    return "".join(character if character.isprintable() else " " for character in text)
