"""Luigi's settings under our commands. A program that merely imports us keeps its own."""

import argparse
import atexit
import gc
import logging
import sys

from videograph.data.errors import EMPTY_QUERY, InputError
from videograph.models.errors import ModelError
from videograph.tasks.config import load_config

USER_ERRORS = (InputError, ModelError, OSError)

_SCHEDULER_OPTIONS = ("scheduler-host", "scheduler-port", "scheduler-url")
_DEFAULTS = {
    # Writes are atomic, and with the lock a second run would exit 0 without a result.
    "core": {"log_level": "WARNING", "no_lock": "true"},
    "worker": {"check_unfulfilled_deps": "false"},  # an input that was evicted is made again
    "retcode": dict.fromkeys(("task_failed", "scheduling_error", "missing_data", "not_run"), "1"),
}


def apply_under_luigi_command() -> bool:
    """Applies the defaults if this process is `luigi --module tasks`, and says whether it is."""
    if "luigi.cmdline" not in sys.modules:
        return False
    parser = argparse.ArgumentParser(add_help=False)
    for flag in ("module", *_SCHEDULER_OPTIONS):
        parser.add_argument(f"--{flag}", nargs="?")
    parser.add_argument("--query", nargs="?")
    flags = vars(parser.parse_known_args()[0])
    if flags.pop("module") != "tasks":
        return False
    if flags.pop("query") == "":  # Luigi would take it for no query at all
        sys.exit(EMPTY_QUERY)
    try:
        load_config()
    except InputError as error:
        sys.exit(str(error))
    apply_defaults(scheduler_in_flags=any(flags.values()))

    from videograph.tasks.cli.progress import log_finished_tasks

    log_finished_tasks()
    return True


def apply_defaults(scheduler_in_flags: bool = False) -> None:
    """Fills in what the user's Luigi configuration leaves open. Flags override both."""
    from luigi.configuration import get_config

    # A file name or a query may not fit the terminal's encoding, or cron's.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    atexit.register(gc.freeze)  # or Python ends with a fifth of a second of garbage collection
    config = get_config()
    defaults = {section: dict(options) for section, options in _DEFAULTS.items()}
    names = [
        name
        for option in _SCHEDULER_OPTIONS
        for name in (option.replace("-", "_"), f"default-{option}")
    ]
    if not scheduler_in_flags and not any(config.has_option("core", name) for name in names):
        defaults["core"]["local_scheduler"] = "true"
    for section, options in defaults.items():
        for name, value in options.items():
            if not config.has_option(section, name):
                config.set(section, name, value)
    logging.getLogger("luigi-interface").addFilter(_OneLineErrors())


def describe(error: BaseException) -> str:
    """One line, with the cause and the remedy."""
    message = " ".join(str(error).splitlines())
    if isinstance(error, OSError):
        return f"{message}; check the permissions and free space there, then run again"
    is_known = isinstance(error, USER_ERRORS) or type(error).__module__ == "luigi.parameter"
    return message if is_known else f"{type(error).__name__}: {message}"


class _OneLineErrors(logging.Filter):
    """Replaces the traceback of a user's mistake with its message, and says each only once."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        from luigi.parameter import ParameterException

        error = record.exc_info[1] if record.exc_info else None
        if not isinstance(error, (*USER_ERRORS, ParameterException)):
            return True
        message = describe(error)
        record.msg, record.args, record.exc_info = message, (), None
        is_new = message not in self._said
        self._said.add(message)
        return is_new
