"""One long-lived Luigi worker, which takes the videos that no other worker has.

With `luigid`, the scheduler decides who does what. Without it, each worker has a scheduler of its
own, and file locks keep them apart. Either way a worker stays until every video is finished, and
keeps adding the ones that others hold. So it takes over the video of a worker that was killed.
"""

import logging
import signal
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice

import luigi
import luigi.rpc
import luigi.scheduler
import luigi.worker

from videograph.tasks.requests.shared_job import JobError, JobResult, SharedJob

_GROUP_SIZE = 16  # videos added at a time; Luigi's scheduling is quadratic in those pending
_POLL_SECONDS = {"luigid": 1.0, "local": 0.1}
# Whatever the user's Luigi settings say, jobs run in this process, so that models load once.
_WORKER_SETTINGS = {
    "keep_alive": False,
    "force_multiprocessing": False,
    "timeout": 0,
    "check_complete_on_run": False,
    "cache_task_completion": False,
    "no_install_shutdown_handler": True,
    "task_process_context": "",
}


def scheduler_url(running_task: luigi.Task) -> str:
    """The `luigid` that handed out a task, or "". Only the task's status reporter knows it."""
    reporter = getattr(running_task.set_status_message, "__self__", None)
    scheduler = reporter and reporter._scheduler
    return scheduler._url if isinstance(scheduler, luigi.rpc.RemoteScheduler) else ""


class SharingWorker:
    def __init__(
        self, url: str, on_start: Callable[[str], None], on_finish: Callable[[SharedJob], None]
    ) -> None:
        """`on_finish` is called for each video, whichever worker did it."""
        self._url, self._on_start, self._on_finish = url, on_start, on_finish
        self._scheduler = (
            luigi.rpc.RemoteScheduler(url)
            if url
            else luigi.scheduler.Scheduler(record_task_history=False, stable_done_cooldown_secs=0)
        )
        self._worker = luigi.worker.Worker(self._scheduler, **_WORKER_SETTINGS)
        self._open: list[SharedJob] = []
        self._running: SharedJob | None = None
        self._is_stopped = False
        self._callback_error: Exception | None = None

    def work(self, jobs: Iterable[SharedJob]) -> None:
        waiting = iter(jobs)
        with self._worker, _job_errors_unlogged(), self._handing_back():
            while not self._is_stopped:
                group = list(map(self._adopted, islice(waiting, _GROUP_SIZE)))
                self._open += group
                self._add_unfinished()
                if not (group or self._open):
                    break
                self._worker.run()
                if self._open and not group:
                    time.sleep(_POLL_SECONDS["luigid" if self._url else "local"])
        if self._callback_error:
            raise self._callback_error

    def _adopted(self, job: SharedJob) -> SharedJob:
        def on_start(name: str) -> None:
            self._running = job
            self._on_start(name)

        job.uses_file_locks = not self._url
        job.on_start, job.on_end = on_start, lambda: self._after(job)
        return job

    def _after(self, job: SharedJob) -> None:
        """Runs inside the job, where Luigi would take an error for the job's own."""
        self._running = None
        self._open.remove(job)
        try:
            self._on_finish(job)
            self._is_stopped = bool(job.outcome and job.outcome.machine_fault)
            if not self._is_stopped:
                self._add_unfinished()
        except Exception as error:
            self._callback_error, self._is_stopped = error, True
        job.error = None  # Luigi keeps every job, and a traceback would keep its arrays
        if self._is_stopped:
            self._worker.handle_interrupt(signal.SIGUSR1, None)  # Luigi's "ask for no more work"

    def _add_unfinished(self) -> None:
        """Adding a task again leaves it be if it is running, and makes it pending if it failed."""
        for job in list(self._open):
            if state := job.finished_state():
                job.outcome = JobResult(state, is_first_hand=False)
                self._open.remove(job)
                self._on_finish(job)
            else:
                self._worker.add(job)

    @contextmanager
    def _handing_back(self) -> Iterator[None]:
        """After Ctrl-C, `luigid` would otherwise hold the video for a minute or two."""
        try:
            yield
        finally:
            if self._running and self._url:
                with suppress(luigi.rpc.RPCError):
                    job_id, worker_id = self._running.task_id, self._worker._id
                    self._scheduler.add_task(task_id=job_id, worker=worker_id, status="FAILED")


@contextmanager
def _job_errors_unlogged() -> Iterator[None]:
    def is_logged(record: logging.LogRecord) -> bool:
        return not (record.exc_info and isinstance(record.exc_info[1], JobError))

    logger = logging.getLogger("luigi-interface")
    logger.addFilter(is_logged)
    try:
        yield
    finally:
        logger.removeFilter(is_logged)
