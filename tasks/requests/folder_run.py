"""Having workers do a folder's stale videos, and following their progress."""

from dataclasses import replace

import luigi

from videograph.data.errors import InputError
from videograph.data.results.archive import signature_of
from videograph.models.runtime.cores import usable_cores
from videograph.tasks.requests.base import FOLDER_PROGRESS, Request
from videograph.tasks.requests.folder_workers import Orders, work_here, work_in_children
from videograph.tasks.requests.shared_job import JobResult
from videograph.tasks.requests.sharing import scheduler_url

_DOMINANT_SHARE = 1 / 8  # of the bytes to be done, in one video


class VideosFailedError(InputError):
    """The run went to its end, and some videos have no results."""


class FolderRun:
    verb = "done"  # for the progress line
    part_of_request = 0.0, 1.0  # the shares of the whole at which this run starts and ends

    def __init__(self, request: Request, orders: Orders) -> None:
        """`request` is the task that Luigi is running."""
        self.request, self._orders = request, replace(orders, scheduler_url=scheduler_url(request))
        self.results: dict[str, JobResult] = {}
        self.current: list[str] = []  # the videos that our workers are on
        self.sizes = {name: _size(f"{orders.folder}/{name}") for name in orders.stamps}
        self._total_bytes, self._done_bytes = sum(self.sizes.values()), 0
        self._machine_fault = ""

    @property
    def share_done(self) -> float:
        return self._done_bytes / self._total_bytes

    def work(self) -> str:
        """Gives the machine's fault, if one stopped the run."""
        if (count := min(self._worker_count(), len(self.sizes))) == 1:
            work_here(self._orders, self.on_start, self._on_report)
        else:
            work_in_children(self._orders, count, self.on_start, self._on_report)
        return self._machine_fault

    def on_start(self, name: str) -> None:
        request = self.request
        self.current = list(dict.fromkeys([*self.current, name]))
        now = ", ".join(map(repr, self.current))
        line = f"{len(self.results)} of {len(self.sizes)} videos {self.verb}, now {now}"
        start, end = self.part_of_request
        share = start + (end - start) * self.share_done
        request.trigger_event(FOLDER_PROGRESS, request, line, share)
        if request.set_status_message:
            request.set_status_message(line)
            request.set_progress_percentage(int(100 * share))

    def on_finish(self, result: JobResult) -> None:
        """Called once for each video, whichever worker did it."""

    def _on_report(self, result: JobResult) -> None:
        """Every worker reports every video. The one that did it knows the most."""
        if result.machine_fault:
            self._machine_fault = result.machine_fault
            return
        name = result.state.name
        is_first_report = name not in self.results
        if is_first_report or result.is_first_hand:
            self.results[name] = result
        self.current = [other for other in self.current if other != name]
        for notice in result.notices:
            self.request.say(notice)
        if is_first_report:
            self._done_bytes += self.sizes[name]
            self.on_finish(result)

    def _worker_count(self) -> int:
        """Much of a short video's work uses one core, so by default two are done at once.

        Not if one video is so large that it would still run, on half the cores, after the rest.
        """
        asked, luigi_workers = self.request.processes, int(luigi.interface.core().workers)
        if asked or luigi_workers > 1 or self.request.backend.device != "cpu" or usable_cores() < 2:
            return asked or luigi_workers
        return 2 if max(self.sizes.values()) < _DOMINANT_SHARE * self._total_bytes else 1


def _size(video: str) -> int:
    """In bytes, and at least 1."""
    return int(signature_of(video).partition("-")[0] or 0) or 1
