"""Errors that a user can mend."""


class ModelError(Exception):
    """A problem with a model or device. The message is one line: the cause, then the remedy."""
