"""The `videograph` command. It only turns flags into Luigi tasks and runs them."""

import logging
import sys
from collections.abc import Sequence

import tasks
from tasks.defaults import apply_defaults
from tasks.flags import build_parser


def main(arguments: Sequence[str] | None = None) -> int:
    flags = vars(build_parser().parse_args(arguments))
    task_name = flags.pop("task")
    try:
        return _run(task_name, flags)
    except KeyboardInterrupt:
        print("Interrupted. Finished stages are kept for the next run.", file=sys.stderr)
        return 130


def _run(task_name: str, flags: dict[str, object]) -> int:
    import luigi
    from luigi.configuration import get_config

    from tasks.progress import STDERR, showing_progress

    apply_defaults()
    get_config().set("core", "no_configure_logging", "true")
    handler = logging.StreamHandler(STDERR)
    handler.setFormatter(logging.Formatter("videograph: %(message)s"))
    logging.getLogger("luigi-interface").addHandler(handler)

    request = getattr(tasks, task_name)(**flags)
    with showing_progress(request):
        luigi.build([request])
    succeeded = request.complete()
    if succeeded or request.salvage():
        print(request.outcome())
    return 0 if succeeded else 1
