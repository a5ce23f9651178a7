"""Work that runs in a child process, since Luigi needs a main thread, and can be cancelled.

`child.py` is the other end. It reads its orders from standard input, and stops when that closes.
So it also stops if the server is killed.
"""

import json
import os
import secrets
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from videograph.tasks.settings import command_settings
from videograph.tasks.web.errors import ConflictError, NotFoundError

GRACE_SECONDS = 3.0  # for a cancelled job to clean up in, before it is killed
_ENDED_JOBS_KEPT = 50
_CHILD_MODULE = f"{__package__}.child"


class Job:
    def __init__(
        self, title: str, key: str, function: Callable[..., Any], arguments: dict[str, Any]
    ) -> None:
        self.id, self.title, self.key = secrets.token_hex(8), title, key
        self.state = "running"  # and then done, failed or cancelled
        self.result: Any = None  # what the function returned
        self._report: dict[str, Any] = {"activity": "Starting", "share": 0, "estimate": ""}
        self._error = ""
        self._is_cancelled = False
        # -P keeps a user's files in the working folder from being imported in place of ours.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", _CHILD_MODULE],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # one process group, with its FFmpegs and workers
        )
        orders = {
            "module": function.__module__,
            "name": function.__name__,
            "arguments": arguments,
            "settings": command_settings,
        }
        assert self._process.stdin is not None
        self._process.stdin.write(json.dumps(orders, default=os.fspath).encode() + b"\n")
        self._process.stdin.flush()
        self._follower = threading.Thread(target=self._follow, daemon=True)
        self._follower.start()

    def as_document(self) -> dict[str, Any]:
        names = {"id": self.id, "title": self.title, "key": self.key, "state": self.state}
        return names | self._report | {"error": self._error, "result": self.result}

    def cancel(self) -> None:
        """Returns once nothing of the job is running."""
        self._is_cancelled = True
        self._close_orders()
        self._follower.join(GRACE_SECONDS)
        if self._follower.is_alive():
            self._kill_group()
            self._follower.join()

    def _follow(self) -> None:
        assert self._process.stdout is not None
        outcome: dict[str, Any] = {}
        reader = threading.Thread(target=self._read, args=[outcome], daemon=True)
        reader.start()
        status = self._process.wait()
        self._kill_group()  # whatever it left behind
        reader.join()
        self._close_orders()
        if "result" in outcome:
            self.result, self.state = outcome["result"], "done"
        elif self._is_cancelled:
            self.state = "cancelled"
        else:
            killed = f"it ended with status {status}; check the memory, then try again"
            self._error, self.state = outcome.get("error", killed), "failed"

    def _read(self, outcome: dict[str, Any]) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as lines:
            for line in lines:
                with suppress(ValueError):  # a kill may cut the last line short
                    message = json.loads(line)
                    self._report = message.pop("progress", self._report)
                    outcome |= message

    def _close_orders(self) -> None:
        assert self._process.stdin is not None
        self._process.stdin.close()

    def _kill_group(self) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS gives the second for zombies
            os.killpg(self._process.pid, signal.SIGKILL)


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()
        self._is_closed = False

    def start(self, title: str, key: str, function: Callable[..., Any], /, **arguments: Any) -> Job:
        """Calls a module's function in a child. Its arguments and its result must suit JSON.

        `title` is shown on the page. While a job with this `key` runs, that one is given instead.
        """
        with self._lock:
            if self._is_closed:
                raise ConflictError("the server is stopping; start it again")
            for job in self._jobs.values():
                if job.key == key and job.state == "running":
                    return job
            ended = [job for job in self._jobs.values() if job.state != "running"]
            for job in ended[:-_ENDED_JOBS_KEPT]:
                del self._jobs[job.id]
            job = Job(title, key, function, arguments)
            self._jobs[job.id] = job
            return job

    def get(self, job_id: str) -> Job:
        if job := self._jobs.get(job_id):
            return job
        raise NotFoundError("that job is no longer known; reload the page")

    def all(self) -> list[Job]:
        """Oldest first."""
        with self._lock:
            return list(self._jobs.values())

    def close(self) -> None:
        """Cancels every job, all at once, and starts no more."""
        with self._lock:
            self._is_closed = True
        cancellers = [threading.Thread(target=job.cancel) for job in self.all()]
        for canceller in cancellers:
            canceller.start()
        for canceller in cancellers:
            canceller.join()
