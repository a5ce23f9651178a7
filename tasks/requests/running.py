"""Running a request inside this process, with none of Luigi's settings, logs or signals."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from luigi.task_register import Register

from videograph.tasks.stages.base import AnalysisTask

is_muted = ContextVar("is_muted", default=False)  # progress displays skip what runs meanwhile


def build_quietly(request: AnalysisTask) -> None:
    """Runs what is missing, inputs first, and raises the first error."""

    def build(task: Any) -> None:
        if not task.complete():
            for dependency in task.deps():
                build(dependency)
            task.run()

    with _muted():
        build(request)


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
def _muted() -> Iterator[None]:
    token = is_muted.set(True)
    try:
        yield
    finally:
        is_muted.reset(token)
