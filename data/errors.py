"""Errors that a user can mend."""

EMPTY_QUERY = "the query is empty; say in English what to find, such as 'a dog swims'"


class InputError(Exception):
    """A problem with a file or setting. The message is one line: the cause, then the remedy."""
