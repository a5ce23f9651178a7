"""With `luigi --workers N`, each task runs in a fork. Luigi wraps it in this context."""

import multiprocessing
import os
import threading

import luigi.worker

from videograph.pipeline.media.process import end_with_parent
from videograph.tasks.signals import interrupt_only_once


class ForkedTask:
    """The fork cleans up and ends quietly when it is interrupted, and dies with its parent."""

    def __init__(self, task_process: multiprocessing.Process) -> None:
        self._is_fork = task_process.pid == os.getpid()

    def __enter__(self) -> None:
        if self._is_fork:
            # Luigi forks while it holds this. A worker of ours in the fork would wait for ever.
            luigi.worker.fork_lock = threading.Lock()
            end_with_parent()
            interrupt_only_once()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        return self._is_fork and kind is KeyboardInterrupt
