"""The process of one job. It reports to the server in lines of JSON on standard output."""

import json
import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from importlib import import_module
from typing import IO, Any

from videograph.tasks.errors import USER_ERRORS, describe
from videograph.tasks.progress import Estimate, chosen_display
from videograph.tasks.settings import command_settings
from videograph.tasks.signals import interrupt_only_once
from videograph.tasks.web.jobs import GRACE_SECONDS


class _Reports:
    """A progress display that writes to the server."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream

    def send(self, **message: Any) -> None:
        self._stream.write(json.dumps(message, default=os.fspath) + "\n")
        self._stream.flush()

    def show(self, activity: str, estimate: Estimate) -> None:
        progress = {"activity": activity, "share": estimate.share, "estimate": str(estimate)}
        self.send(progress=progress)

    def close(self) -> None:
        """The page clears itself."""


def _stop_when_orders_end(ended: threading.Event) -> None:
    """The server closes our input to cancel, and the system closes it if the server dies."""
    while os.read(sys.stdin.fileno(), 1):
        pass
    ended.set()
    os.killpg(0, signal.SIGTERM)  # FFmpeg too, as with Ctrl-C, or the cleanup would wait for it
    time.sleep(GRACE_SECONDS)
    _kill_our_group()


def _kill_our_group() -> None:
    os.killpg(os.getpid(), signal.SIGKILL)


def _work(orders: dict[str, Any], reports: _Reports) -> None:
    chosen_display.set(reports)
    command_settings.update(orders["settings"])
    try:
        function = getattr(import_module(orders["module"]), orders["name"])
        reports.send(result=function(**orders["arguments"]))
    except Exception as error:
        if not isinstance(error, USER_ERRORS):
            traceback.print_exc()
        reports.send(error=describe(error))


def main() -> None:
    orders, orders_ended = json.loads(sys.stdin.readline()), threading.Event()
    reports = _Reports(os.fdopen(os.dup(sys.stdout.fileno()), "w"))
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # so that a stray print is no report
    interrupt_only_once()
    with suppress(KeyboardInterrupt, BrokenPipeError):
        threading.Thread(target=_stop_when_orders_end, args=[orders_ended], daemon=True).start()
        _work(orders, reports)
    if orders_ended.is_set():  # no server may be left to end what the work started
        _kill_our_group()


if __name__ == "__main__":
    main()
