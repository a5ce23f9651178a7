"""The Luigi task for one stale video. It runs the video's stages in its worker's process."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

import luigi

from videograph.data.cache.entries import make_key
from videograph.data.errors import InputError
from videograph.data.files import folder_unless_unused
from videograph.data.locks import claim
from videograph.data.results.archive import DONE, FAILED, Archive, VideoState, signature_of
from videograph.data.results.cuts import CutChangedError, read_cut
from videograph.data.results.receipt import read_receipt
from videograph.tasks.requests.shared_job import JobResult, SharedJob
from videograph.tasks.requests.summarize import Summarize
from videograph.tasks.requests.video_notices import lasting_notices
from videograph.tasks.requests.video_work import VideoWork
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


class VideoJob(SharedJob):
    result = luigi.Parameter(description="the usual folder for its results")

    assignment: Assignment

    @classmethod
    def of(cls, assignment: Assignment) -> "VideoJob":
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
        job.assignment, job.path = assignment, assignment.video
        return job

    @property
    def resources(self) -> dict[str, int]:
        """Luigi has one of any unlisted resource, so runs with other options take turns."""
        return {} if self.uses_file_locks else {f"result-{make_key(self.result)[:12]}": 1}

    def finished_state(self) -> VideoState | None:
        return self.assignment.finished_state(self.assignment.request.archive())

    @contextmanager
    def claim(self) -> Iterator[object]:
        result = Path(self.result)
        lock = claim(result.parent, result.name, wait=False)
        with (
            folder_unless_unused(result.parent),
            lock if self.uses_file_locks else nullcontext(True) as is_ours,
        ):
            yield is_ours

    def attempt(self) -> JobResult:
        archive = self.assignment.request.archive()
        archive.names.move_earlier_query_summary(self.assignment.name)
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

    def record_failure(self, signature: str, cause: str, is_lasting: bool) -> VideoState:
        if not self.assignment.for_index:
            return VideoState(self.video, FAILED, {"cause": cause})
        archive = self.assignment.request.archive()
        return archive.record_failure(self.video, signature, cause, is_lasting)
