"""Errors that a user can mend."""


class InputError(Exception):
    """A problem with a file or setting. The message is one line: the cause, then the remedy."""
