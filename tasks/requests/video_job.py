"""The Luigi task for one stale video. It runs the video's stages in its worker's process."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import luigi

from videograph.data.cache.entries import make_key
from videograph.data.errors import InputError, UnreadableError
from videograph.data.files import folder_unless_unused
from videograph.data.locks import claim
from videograph.data.results.archive import DONE, FAILED, Archive, VideoState, signature_of
from videograph.data.results.cuts import CutChangedError, read_cut
from videograph.data.results.receipt import read_receipt
from videograph.tasks.errors import MACHINE_FAULTS, describe
from videograph.tasks.requests.summarize import Summarize
from videograph.tasks.requests.video_work import VideoWork, lasting_notices
from videograph.tasks.running import fresh_tasks, muted


@dataclass(frozen=True)
class Assignment:
    """One video of a run."""

    request: Summarize
    video: Path
    name: str  # its path under --out
    for_index: bool  # whether a folder run asked for it
    stamp: str = ""  # of its state when the run began

    def finished_state(self, archive: Archive) -> VideoState | None:
        """Its state, if this run has nothing left to do for it."""
        state = archive.state(str(self.video), self.name, self.for_index)
        is_since_start = state.stamp != self.stamp
        if not (is_since_start or (state.is_settled and not self.request.force)):
            return None
        if state.status == DONE:
            return state if has_corrections_of(self.request, state) else None
        return state if state.status == FAILED and self.for_index else None


def has_corrections_of(request: Summarize, state: VideoState) -> bool:
    """Whether a finished result already follows the corrections that a request gives or resets."""
    if not (request.given_corrections or request.reset or request.is_length_given):
        return True
    folder = Path(request.out, state.results)
    with suppress(OSError, InputError):  # doing the video will name the cause
        if source := read_receipt(folder).source:
            stored = read_cut(folder).cut.corrections_of(source.content)
            return stored == request.corrections_after(stored)
    return False


@dataclass(frozen=True)
class JobResult:
    state: VideoState
    notices: list[str] = field(default_factory=list)
    is_first_hand: bool = True  # whether the worker that reports it is the one that did it
    was_exported: bool = True
    machine_fault: str = ""  # then the video is not to blame, and the run must stop


class VideoJob(luigi.Task):
    """Its id holds no cache or device, so it is the same task to every worker on any machine."""

    video = luigi.Parameter(description="its path under the folder")
    source = luigi.Parameter(description="its size and modification time")
    result = luigi.Parameter(description="the usual folder for its results")
    recipe = luigi.Parameter(description="a hash of the options, checkpoints and stage versions")

    assignment: Assignment
    uses_file_locks: bool
    on_start: Callable[[str], None]
    on_end: Callable[[], None]
    outcome: JobResult | None = None
    error: Exception | None = None

    @classmethod
    def of(cls, assignment: Assignment, uses_file_locks: bool) -> "VideoJob":
        request, archive = assignment.request, assignment.request.archive()
        given = request.key_of(request.given_corrections)
        corrections = given, request.reset, request.is_length_given
        inputs = corrections, archive.sidecars.signature(str(assignment.video))
        with fresh_tasks():
            job = cls(
                video=assignment.name,
                source=signature_of(str(assignment.video)).rpartition("-")[0],
                result=str((archive.names.out / archive.names.usual(assignment.name)).resolve()),
                recipe=make_key(archive.recipe, archive.formats, inputs, assignment.for_index),
            )
        job.assignment, job.uses_file_locks = assignment, uses_file_locks
        return job

    @property
    def resources(self) -> dict[str, int]:
        """Luigi has one of any unlisted resource, so runs with other options take turns."""
        return {} if self.uses_file_locks else {f"result-{make_key(self.result)[:12]}": 1}

    def complete(self) -> bool:
        state = self.assignment.finished_state(self.assignment.request.archive())
        return state is not None and state.status == DONE

    def run(self) -> None:
        if not self.outcome:  # or else our worker has seen another finish it
            self._run_if_free()
        if self.outcome and self.outcome.state.status != DONE:  # so that `luigid` shows the cause
            raise JobError(self.outcome.machine_fault or self.outcome.state.details["cause"])

    def _run_if_free(self) -> None:
        """Without `luigid`, another run may hold the video. Then the job is added again later."""
        archive, signature = (
            self.assignment.request.archive(),
            signature_of(str(self.assignment.video)),
        )
        with ExitStack() as claimed:
            try:
                claimed.enter_context(folder_unless_unused(Path(self.result).parent))
                if not claimed.enter_context(self._claim()):
                    return
                self.outcome = self._attempt(archive)
            except Exception as error:  # whatever one file does, the rest go on
                self.outcome, self.error = self._failure(archive, signature, error), error
        self.on_end()

    def _attempt(self, archive: Archive) -> JobResult:
        name = self.assignment.name
        if state := self.assignment.finished_state(archive):
            return JobResult(state, is_first_hand=False)
        self.on_start(name)
        archive.names.move_earlier_query_summary(name)
        while True:
            with suppress(CutChangedError):  # it was edited meanwhile, so start from those edits
                return self._make(archive)

    def _make(self, archive: Archive) -> JobResult:
        request, name = self.assignment.request, self.assignment.name
        with fresh_tasks(), muted(self.assignment.for_index):
            work = VideoWork(request, self.assignment.video, name, self.assignment.for_index)
            set_aside = work.set_aside_notice()
            state = work.make()
            notices = [*filter(None, [set_aside]), *work.subtitle_notices()]
        archive.forget_failure(name)
        notices += lasting_notices(name, work.folder.path)
        return JobResult(state, notices, was_exported=bool(work.stale_names))

    def _failure(self, archive: Archive, signature: str, error: Exception) -> JobResult:
        name, cause = self.assignment.name, describe(error)
        if isinstance(error, MACHINE_FAULTS):
            return JobResult(VideoState(name), machine_fault=cause)
        state = VideoState(name, FAILED, {"cause": cause})
        if self.assignment.for_index:
            state = archive.record_failure(
                name, signature, cause, isinstance(error, UnreadableError)
            )
        return JobResult(state, [f"{name!r} failed: {cause}"])

    def _claim(self) -> AbstractContextManager[Any]:
        result = Path(self.result)
        return (
            claim(result.parent, result.name, wait=False)
            if self.uses_file_locks
            else nullcontext(True)
        )


class JobError(Exception):
    """Tells Luigi that a job failed. The run itself reports the cause."""
