"""Starting a folder run's workers. Luigi's own `--workers` would fork, and load the models, for
each video. So each worker here is a process that stays, with one Luigi worker in it.
"""

import json
import os
import pkgutil
import queue
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from videograph.data.results.archive import VideoState, signature_of
from videograph.models.runtime.cores import usable_cores
from videograph.pipeline.media import process
from videograph.tasks.requests.shared_job import JobResult, SharedJob
from videograph.tasks.requests.sharing import SharingWorker
from videograph.tasks.running import fresh_tasks
from videograph.tasks.signals import interrupt_only_once

_DEATHS_THAT_BLAME_A_VIDEO = 2
_CLEAN_UP_SECONDS = 5
# Ctrl-C reaches the whole process group. A child that is still importing waits for its parent.
_CHILD_PROGRAM = (
    "import signal; signal.signal(signal.SIGINT, lambda *_: None);"
    f"from {__name__} import work_as_child; work_as_child()"
)

OnStart = Callable[[str], None]
OnFinish = Callable[[JobResult], None]


@dataclass(frozen=True)
class Orders:
    """All that a worker needs, in values that JSON can hold."""

    request_class: str  # of a request whose `job(name, stamp)` gives a video's `SharedJob`
    options: dict[str, Any]  # of that request
    folder: str
    stamps: dict[str, str]  # the videos to do, each with the stamp of its state at the start
    scheduler_url: str = ""
    slot: int = 0  # this worker's number, of `slots` on its machine
    slots: int = 1

    @classmethod
    def of(cls, request: Any, folder: str, stamps: dict[str, str]) -> "Orders":
        kind = type(request)
        return cls(f"{kind.__module__}:{kind.__name__}", request.param_kwargs, folder, stamps)

    def request(self) -> Any:
        with fresh_tasks():
            return pkgutil.resolve_name(self.request_class)(**self.options)


def work_here(orders: Orders, on_start: OnStart, on_finish: OnFinish) -> None:
    request = orders.request()

    def after(job: SharedJob) -> None:
        assert job.outcome
        on_finish(job.outcome)
        request.trim_cache_when_due()

    SharingWorker(orders.scheduler_url, on_start, after).work(
        request.job(name, stamp) for name, stamp in orders.stamps.items()
    )


def work_as_child() -> None:
    """Reads its orders, and writes a line when it starts a video and when one is finished."""
    orders = Orders(**json.load(sys.stdin))
    if hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, cores[orders.slot % len(cores) :: orders.slots])
    parent, sys.stdout = sys.stdout, sys.stderr  # no library's print may pass for a message

    def send(message: object) -> None:
        print(json.dumps(message), file=parent, flush=True)

    with suppress(KeyboardInterrupt):
        interrupt_only_once()
        work_here(orders, send, lambda result: send(asdict(result)))


def work_in_children(orders: Orders, count: int, on_start: OnStart, on_finish: OnFinish) -> None:
    """A worker that dies in a video is replaced. A video that kills two is recorded as failed."""
    lines: queue.Queue[tuple[int, bytes]] = queue.Queue()
    children: dict[int, subprocess.Popen[bytes]] = {}
    current: dict[int, str] = {}
    deaths: Counter[str] = Counter()
    unfinished = dict(orders.stamps)

    def finish(result: JobResult) -> None:
        unfinished.pop(result.state.name, None)
        on_finish(result)

    try:
        for slot in range(count):
            children[slot] = _start(replace(orders, slot=slot, slots=count), lines)
        while children:
            slot, line = lines.get()
            if not line.endswith(b"\n"):  # it has ended
                children.pop(slot).wait()
                if (name := current.pop(slot, None)) is not None:
                    deaths[name] += 1
                    if deaths[name] >= _DEATHS_THAT_BLAME_A_VIDEO:
                        finish(_blame(orders, name))
                    again = replace(orders, stamps=unfinished, slot=slot, slots=count)
                    children[slot] = _start(again, lines)
            elif isinstance(message := json.loads(line), str):
                current[slot] = message
                on_start(message)
            else:
                result = JobResult(**message | {"state": VideoState(**message["state"])})
                if current.get(slot) == result.state.name:
                    del current[slot]
                finish(result)
                if result.machine_fault:
                    return
    finally:
        _stop(list(children.values()))


def _start(orders: Orders, lines: "queue.Queue[tuple[int, bytes]]") -> "subprocess.Popen[bytes]":
    # -P keeps the user's modules in the working folder from hiding those that we import.
    command = process.tied_to_us([sys.executable, "-P", "-c", _CHILD_PROGRAM])
    threads = str(max(1, usable_cores() // orders.slots))
    environment = os.environ | {"OMP_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": threads}
    child = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
    )
    text = json.dumps(asdict(orders)).encode()

    def relay() -> None:
        assert child.stdin and child.stdout
        with suppress(BrokenPipeError), child.stdin:
            child.stdin.write(text)
        with child.stdout:
            while (line := child.stdout.readline()).endswith(b"\n"):
                lines.put((orders.slot, line))
        lines.put((orders.slot, b""))

    threading.Thread(target=relay, daemon=True).start()
    return child


def _stop(children: "list[subprocess.Popen[bytes]]") -> None:
    for child in children:
        child.terminate()
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.wait(_CLEAN_UP_SECONDS)
        child.kill()
        child.wait()


def _blame(orders: Orders, name: str) -> JobResult:
    cause = "its worker was killed twice, perhaps for lack of memory; run again with --workers 1"
    job = orders.request().job(name, orders.stamps[name])
    return job.failed(signature_of(str(job.path)), cause, is_lasting=False)
