"""Makes `luigi --module tasks` behave as the `videograph` command does."""

import argparse
import sys
from types import TracebackType

from videograph.data.errors import EMPTY_QUERY, InputError
from videograph.tasks.cli.luigi_settings import SCHEDULER_OPTIONS, apply_defaults
from videograph.tasks.errors import INTERRUPTED, INTERRUPTED_EXIT
from videograph.tasks.settings import load_command_settings


def apply_if_named() -> bool:
    """In a `luigi` command, applies our defaults if `--module` names us, and says if it does."""
    parser = argparse.ArgumentParser(add_help=False)
    for flag in ("module", "query", *SCHEDULER_OPTIONS):
        parser.add_argument(f"--{flag}", nargs="?")
    flags = vars(parser.parse_known_args()[0])
    if flags.pop("module") not in ("tasks", "videograph"):
        return False
    sys.excepthook = _without_interrupt_traceback
    if flags.pop("query") == "":  # Luigi would take it for no query at all
        sys.exit(EMPTY_QUERY)
    try:
        load_command_settings()
    except InputError as error:
        sys.exit(str(error))
    apply_defaults(scheduler_in_flags=any(flags.values()))

    from videograph.tasks.cli.reporting import report_through_events

    report_through_events()
    return True


def _without_interrupt_traceback(
    kind: type[BaseException], error: BaseException, traceback: TracebackType | None
) -> None:
    if kind is KeyboardInterrupt:
        print(INTERRUPTED, file=sys.stderr)
        sys.exit(INTERRUPTED_EXIT)
    sys.__excepthook__(kind, error, traceback)
