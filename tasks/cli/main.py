"""The `videograph` command. It only turns flags into Luigi tasks and runs them."""

import logging
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import videograph
from videograph.tasks.cli.flags import build_parser
from videograph.tasks.config import load_config
from videograph.tasks.defaults import USER_ERRORS, apply_defaults, describe


def main(arguments: Sequence[str] | None = None) -> int:
    flags = vars(build_parser().parse_args(arguments))
    task_name = flags.pop("task")
    try:
        settings = load_config(flags.pop("config", None))
        if task_name == "cache":
            from videograph.tasks.cli.cache_command import cache_command

            print(cache_command(**{"cache": settings.get("cache", "")} | flags))
            return 0
        return _run(task_name, flags)
    except USER_ERRORS as error:
        print(f"videograph: {describe(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. Finished stages are kept for the next run.", file=sys.stderr)
        return 130


def _run(task_name: str, flags: dict[str, Any]) -> int:
    import luigi
    from luigi.configuration import get_config

    from videograph.tasks.cli.progress import STDERR, showing_progress

    if task_name == "SummarizeVideo" and Path(str(flags["video"])).is_dir():
        task_name, flags["folder"] = "SummarizeFolder", flags.pop("video")
    elif task_name == "SummarizeVideo":
        flags = {k: v for k, v in flags.items() if k not in ("include", "exclude", "processes")}
    for name in {"keep", "drop"} & flags.keys():
        flags[name] = ",".join(flags[name])
    if is_quiet := flags.pop("quiet", False):
        os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    apply_defaults()
    get_config().set("core", "no_configure_logging", "true")
    handler = logging.StreamHandler(STDERR)
    handler.setFormatter(logging.Formatter("videograph: %(message)s"))
    logging.getLogger("luigi-interface").addHandler(handler)

    request = getattr(videograph, task_name)(**flags)
    with nullcontext() if is_quiet else showing_progress(request):
        had_work = not request.complete()
        luigi.build([request], workers=1)  # a folder run starts its own workers
    succeeded = request.complete()
    if (succeeded or request.salvage()) and (outcome := request.outcome()):
        print(outcome)
    if had_work and Path(request.cache).is_dir():
        request.trim_cache()
    return 0 if succeeded else 1
