"""Telling a user's mistakes from our bugs, and putting either in one line."""

from videograph.data.errors import InputError, SetupError
from videograph.models.errors import ModelError

USER_ERRORS = (InputError, ModelError, OSError)
MACHINE_FAULTS = (SetupError, ModelError)  # every video would fail in the same way
INTERRUPTED = "Interrupted. Finished stages are kept for the next run."
INTERRUPTED_EXIT = 130


def describe(error: BaseException) -> str:
    """One line, with the cause and the remedy."""
    message = " ".join(str(error).splitlines())
    if isinstance(error, OSError):
        return f"{message}; check the permissions, free space and limits there, then run again"
    is_known = isinstance(error, USER_ERRORS) or type(error).__module__ == "luigi.parameter"
    return message if is_known else f"{type(error).__name__}: {message}"
