"""The `videograph` command. It only turns flags into Luigi tasks and runs them."""

import logging
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module
from typing import Any

from videograph.pipeline.option_types import options_of, task_values
from videograph.tasks.catalogue import make_request, with_lone_query
from videograph.tasks.cli.flags import build_parser
from videograph.tasks.cli.luigi_settings import apply_defaults
from videograph.tasks.errors import INTERRUPTED, INTERRUPTED_EXIT, USER_ERRORS, describe
from videograph.tasks.settings import applicable, command_settings, load_command_settings


def main(arguments: Sequence[str] | None = None) -> int:
    flags = vars(build_parser().parse_args(arguments))
    command = flags.pop("command")
    try:
        flags = with_lone_query(flags) if command.task == "FindMoments" else flags
        values = task_values(options_of(*command.groups), flags)
        load_command_settings(values.pop("config", None))
        if command.task:
            return _run(command.task, values)
        function = getattr(import_module(f"{__package__}.{command.function}"), command.function)
        settings = applicable(command_settings, list(options_of(*command.groups).values()))
        if outcome := function(**settings | values):
            print(outcome)
        return 0
    except USER_ERRORS as error:
        print(f"videograph: {describe(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(INTERRUPTED, file=sys.stderr)
        return INTERRUPTED_EXIT


def _run(task_name: str, values: dict[str, Any]) -> int:
    import luigi
    from luigi.configuration import get_config
    from luigi.rpc import RPCError

    from videograph.tasks.cli.reporting import print_notices, print_outcome
    from videograph.tasks.progress import STDERR, showing_progress

    if is_quiet := values.pop("quiet", False):
        os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    apply_defaults()
    get_config().set("core", "no_configure_logging", "true")
    handler = logging.StreamHandler(STDERR)
    handler.setFormatter(logging.Formatter("videograph: %(message)s"))
    logging.getLogger("luigi-interface").addHandler(handler)
    print_notices()

    request = make_request(task_name, values)
    had_work = not request.complete()
    if had_work:
        try:
            with nullcontext() if is_quiet else showing_progress(request):
                luigi.build([request], workers=1)  # a folder run starts its own workers
        except RPCError as error:
            raise ConnectionError(f"luigid does not answer: {error}") from None
    # Another run may have changed the results since, or have made them before Luigi looked.
    succeeded = not had_work or request.has_run or request.complete()
    print_outcome(request, succeeded)
    if request.has_started:
        request.trim_cache()
    return 0 if succeeded else 1
