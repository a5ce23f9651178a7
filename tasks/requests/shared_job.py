"""One video's share of a run, which whichever worker is free takes."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import luigi

from videograph.data.errors import UnreadableError
from videograph.data.results.archive import DONE, VideoState, signature_of
from videograph.tasks.errors import MACHINE_FAULTS, describe


@dataclass(frozen=True)
class JobResult:
    state: VideoState
    notices: list[str] = field(default_factory=list)
    is_first_hand: bool = True  # whether the worker that reports it is the one that did it
    was_exported: bool = True
    machine_fault: str = ""  # then the video is not to blame, and the run must stop


class JobError(Exception):
    """Tells Luigi that a job failed. The run itself reports the cause."""


class SharedJob(luigi.Task):
    """Its id holds no cache or device, so it is the same task to every worker on any machine.

    It runs the video's stages in its worker's process.
    """

    video = luigi.Parameter(description="its path under the folder")
    source = luigi.Parameter(description="its size and modification time")
    recipe = luigi.Parameter(description="a hash of the options, checkpoints and stage versions")

    path: Path
    uses_file_locks: bool  # it does where there is no `luigid` to keep workers apart
    on_start: Callable[[str], None]
    on_end: Callable[[], None]
    outcome: JobResult | None = None
    error: Exception | None = None

    def finished_state(self) -> VideoState | None:
        """The video's state, if this run has nothing left to do for it."""
        raise NotImplementedError

    def claim(self) -> AbstractContextManager[object]:
        """Yields a false value if another run holds the video."""
        raise NotImplementedError

    def attempt(self) -> JobResult:
        raise NotImplementedError

    def record_failure(self, signature: str, cause: str, is_lasting: bool) -> VideoState:
        """`signature` is the file's from before the attempt."""
        raise NotImplementedError

    def complete(self) -> bool:
        state = self.finished_state()
        return state is not None and state.status == DONE

    def run(self) -> None:
        if not self.outcome:  # or else our worker has seen another finish it
            self._run_if_free()
        if self.outcome and self.outcome.state.status != DONE:  # so that `luigid` shows the cause
            raise JobError(self.outcome.machine_fault or self.outcome.state.details["cause"])

    def _run_if_free(self) -> None:
        """Without `luigid`, another run may hold the video. Then the job is added again later."""
        signature = signature_of(str(self.path))
        with ExitStack() as claimed:
            try:
                if not claimed.enter_context(self.claim()):
                    return
                if state := self.finished_state():
                    self.outcome = JobResult(state, is_first_hand=False)
                else:
                    self.on_start(self.video)
                    self.outcome = self.attempt()
            except Exception as error:  # whatever one file does, the rest go on
                self.outcome, self.error = self._failure(signature, error), error
        self.on_end()

    def _failure(self, signature: str, error: Exception) -> JobResult:
        cause = describe(error)
        if isinstance(error, MACHINE_FAULTS):
            return JobResult(VideoState(self.video), machine_fault=cause)
        return self.failed(signature, cause, isinstance(error, UnreadableError))

    def failed(self, signature: str, cause: str, is_lasting: bool) -> JobResult:
        state = self.record_failure(signature, cause, is_lasting)
        return JobResult(state, [f"{self.video!r} failed: {cause}"])
