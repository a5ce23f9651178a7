"""The process of one job. It reports to the server in lines of JSON on standard output."""

import json
import os
import signal
import sys
import threading
import time
import traceback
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


def _stop_when_orders_end(orders: int) -> None:
    """The server closes our input to cancel, and the system closes it if the server dies."""
    while os.read(orders, 1):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    orders = json.loads(sys.stdin.readline())
    reports = _Reports(os.fdopen(os.dup(sys.stdout.fileno()), "w"))
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # so that a stray print is no report
    interrupt_only_once()
    threading.Thread(target=_stop_when_orders_end, args=[sys.stdin.fileno()], daemon=True).start()
    chosen_display.set(reports)
    command_settings.update(orders["settings"])
    try:
        function = getattr(import_module(orders["module"]), orders["name"])
        reports.send(result=function(**orders["arguments"]))
    except (KeyboardInterrupt, BrokenPipeError):
        pass
    except Exception as error:
        if not isinstance(error, USER_ERRORS):
            traceback.print_exc()
        reports.send(error=describe(error))


if __name__ == "__main__":
    main()
