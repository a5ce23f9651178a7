"""Running tasks inside this process, with none of Luigi's settings, logs or signals."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import luigi
from luigi.task_register import Register

is_muted = ContextVar("is_muted", default=False)  # progress displays skip what runs meanwhile
EXPECTED = "videograph.expected"  # a Luigi event: the task will run, so progress should count it


def build_here(tasks: Iterable[Any]) -> None:
    """Runs what is missing, inputs first, and raises the first error."""
    for task in announce(tasks):
        if not task.complete():  # another run may have made it meanwhile
            task.trigger_event(luigi.Event.START, task)
            started = time.monotonic()
            task.run()
            task.trigger_event(luigi.Event.PROCESSING_TIME, task, time.monotonic() - started)


def announce(tasks: Iterable[Any]) -> list[Any]:
    """Gives the tasks that have to run, inputs first, and tells the progress display of them."""
    seen: set[str] = set()
    ordered = []

    def visit(task: Any) -> None:
        if task.task_id not in seen:
            seen.add(task.task_id)
            if not task.complete():
                for dependency in sorted(task.deps(), key=lambda other: -other.priority):
                    visit(dependency)
                task.trigger_event(EXPECTED, task)
                ordered.append(task)

    for task in tasks:
        visit(task)
    return ordered


@contextmanager
def fresh_tasks() -> Iterator[None]:
    """Luigi keeps every task for reuse. These would pile up, and remember files as they were."""
    kept = Register._Register__instance_cache
    Register.clear_instance_cache()
    try:
        yield
    finally:
        Register._Register__instance_cache = kept


@contextmanager
def muted(wanted: bool = True) -> Iterator[None]:
    token = is_muted.set(wanted)
    try:
        yield
    finally:
        is_muted.reset(token)
