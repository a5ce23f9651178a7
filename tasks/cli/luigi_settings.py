"""Luigi's settings under our commands. A program that merely imports us keeps its own."""

import atexit
import gc
import logging
import sys

from videograph.tasks.errors import USER_ERRORS, describe

SCHEDULER_OPTIONS = ("scheduler-host", "scheduler-port", "scheduler-url")
_DEFAULTS = {
    # Writes are atomic, and with the lock a second run would exit 0 without a result.
    "core": {"log_level": "WARNING", "no_lock": "true"},
    "worker": {
        "check_unfulfilled_deps": "false",  # an input that was evicted is made again
        "task_process_context": "videograph.tasks.cli.forks.ForkedTask",
    },
    "retcode": dict.fromkeys(("task_failed", "scheduling_error", "missing_data", "not_run"), "1"),
}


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
        for option in SCHEDULER_OPTIONS
        for name in (option.replace("-", "_"), f"default-{option}")
    ]
    if not scheduler_in_flags and not any(config.has_option("core", name) for name in names):
        defaults["core"]["local_scheduler"] = "true"
    for section, options in defaults.items():
        for name, value in options.items():
            if not config.has_option(section, name):
                config.set(section, name, value)
    logging.getLogger("luigi-interface").addFilter(_OneLineErrors())


class _OneLineErrors(logging.Filter):
    """Replaces the traceback of a user's mistake with its message, and says each only once."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        from luigi.parameter import ParameterException
        from luigi.rpc import RPCError

        error = record.exc_info[1] if record.exc_info else None
        if not isinstance(error, (*USER_ERRORS, ParameterException, RPCError)):
            return True
        message = describe(error)
        record.msg, record.args, record.exc_info = message, (), None
        is_new = message not in self._said
        self._said.add(message)
        return is_new
