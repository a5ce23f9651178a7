"""With `luigi --workers N`, each task runs in a fork. Luigi wraps it in this context."""

import multiprocessing
import os
import signal

from videograph.pipeline.media.process import end_with_parent


class ForkedTask:
    """The fork cleans up and ends quietly when it is interrupted, and dies with its parent."""

    def __init__(self, task_process: multiprocessing.Process) -> None:
        self._is_fork = task_process.pid == os.getpid()

    def __enter__(self) -> None:
        if self._is_fork:
            end_with_parent()
            signal.signal(signal.SIGINT, lambda *_: None)  # the parent then sends SIGTERM
            signal.signal(signal.SIGTERM, signal.default_int_handler)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        return self._is_fork and kind is KeyboardInterrupt
