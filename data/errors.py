"""Errors that a user can mend."""

EMPTY_QUERY = "the query is empty; say in English what to find, such as 'a dog swims'"


class InputError(Exception):
    """A problem with a file or setting. The message is one line: the cause, then the remedy."""


class UnreadableError(InputError):
    """The file itself is at fault, so trying again is of no use until it changes."""


class SetupError(InputError):
    """The machine is at fault, so every file would fail in the same way."""
