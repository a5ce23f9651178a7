"""Telling the user how a run is going, on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol

import luigi

from videograph.tasks.requests.base import FOLDER_PROGRESS, Request
from videograph.tasks.running import EXPECTED, is_muted
from videograph.tasks.stages.base import AnalysisTask

_LINE_INTERVAL_SECONDS = 10.0
_ESTIMATE_AFTER_SECONDS = 1.0


class Estimate:
    """The share of a run that is done, by the costs of its tasks, and the time that is left."""

    def __init__(self) -> None:
        self._costs: dict[str, float] = {}
        self._shares: dict[str, float] = {}
        self._total_cost = self._cost_done = 0.0  # kept as they go, since a folder has many tasks
        self._started: float | None = None

    def expect(self, task: AnalysisTask) -> None:
        if task.task_id not in self._costs:
            self._costs[task.task_id] = task.cost
            self._total_cost += task.cost
            self._cost_done += task.cost * self._shares.get(task.task_id, 0)

    def advance(self, task: AnalysisTask, share: float) -> None:
        gain = share - self._shares.get(task.task_id, 0)
        self._cost_done += self._costs.get(task.task_id, 0) * gain
        self._shares[task.task_id] = share
        if task.cost and self._started is None:  # the one-time download has no cost
            self._started = time.monotonic()

    @property
    def share(self) -> float:
        return self._cost_done / (self._total_cost or 1)

    def __str__(self) -> str:
        elapsed = time.monotonic() - (self._started or time.monotonic())
        if not self.share or elapsed < _ESTIMATE_AFTER_SECONDS:
            return f"{self.share:.0%}"
        left = elapsed * (1 - self.share) / self.share
        wait = f"{left / 60:.0f} min" if left > 100 else f"{max(left, 1):.0f} s"
        return f"{self.share:.0%}, about {wait} left"


class Display(Protocol):
    def show(self, activity: str, estimate: Estimate) -> None: ...

    def close(self) -> None: ...


# A job of the served page sets this, so that progress goes there and not to standard error.
chosen_display: ContextVar[Display | None] = ContextVar("chosen_display", default=None)


class Lines:
    """For logs and pipes: a line when the activity changes, and now and then within one."""

    def __init__(self) -> None:
        self._last = ("", 0.0)

    def show(self, activity: str, estimate: Estimate) -> None:
        if activity != self._last[0] or time.monotonic() - self._last[1] > _LINE_INTERVAL_SECONDS:
            self._last = (activity, time.monotonic())
            print(f"{activity}: {estimate}", file=sys.stderr)

    def close(self) -> None:
        """Lines need no clearing."""


class _Bar:
    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        self._display = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TextColumn("{task.fields[estimate]}"),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._row = self._display.add_task("", total=1, estimate="")

    def show(self, activity: str, estimate: Estimate) -> None:
        self._display.update(
            self._row, description=activity, completed=estimate.share, estimate=str(estimate)
        )
        self._display.start()

    def close(self) -> None:
        if self._display.live.is_started:
            self._display.stop()


class _Stderr:
    """Follows `sys.stderr`, which the bar replaces so that messages appear above it."""

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr, name)


STDERR: Any = _Stderr()


@contextmanager
def showing_progress(request: Request) -> Iterator[None]:
    """One estimate for the whole run."""
    estimate = Estimate()
    display = chosen_display.get() or (_Bar() if sys.stderr.isatty() else Lines())
    estimate.expect(request)

    def advance(task: AnalysisTask, share: float) -> None:
        if is_muted.get():
            return
        estimate.advance(task, share)
        # A task that fails as it starts leaves only its error in a log.
        if task.activity and share < 1 and (share or not isinstance(display, Lines)):
            display.show(task.activity, estimate)

    def expect(task: AnalysisTask) -> None:
        if not is_muted.get():
            estimate.expect(task)

    def expect_unless_done(parent: AnalysisTask, task: AnalysisTask) -> None:
        if not task.complete():
            expect(task)

    def advance_folder(task: AnalysisTask, line: str, share: float) -> None:
        estimate.advance(task, share)
        display.show(line, estimate)

    handlers = {
        luigi.Event.DEPENDENCY_DISCOVERED: expect_unless_done,
        EXPECTED: expect,
        luigi.Event.START: lambda task: advance(task, 0),
        luigi.Event.PROGRESS: advance,
        luigi.Event.PROCESSING_TIME: lambda task, _: advance(task, 1),
        FOLDER_PROGRESS: advance_folder,
    }
    for event, handler in handlers.items():
        AnalysisTask.event_handler(event)(handler)
    try:
        yield
    finally:
        for event, handler in handlers.items():
            AnalysisTask.remove_event_handler(event, handler)
        display.close()
