"""SummarizeVideo: the results of one video, as a person asks for them."""

from functools import cached_property
from pathlib import Path
from typing import Any

import luigi

from videograph.data.locks import sweep
from videograph.data.results.archive import VideoState
from videograph.data.results.index import name_in_out
from videograph.pipeline.exports import document
from videograph.pipeline.media.probe import check_readable
from videograph.pipeline.options import VideoPath
from videograph.tasks.parameters import with_options
from videograph.tasks.requests.make_cut import MakeCut
from videograph.tasks.requests.shared_job import SharedJob
from videograph.tasks.requests.sharing import SharingWorker, scheduler_url
from videograph.tasks.requests.video_job import Assignment, VideoJob
from videograph.tasks.requests.video_notices import lasting_notices
from videograph.tasks.requests.video_work import VideoWork
from videograph.tasks.running import announce
from videograph.tasks.stages.base import stages_behind


@with_options(VideoPath)
class SummarizeVideo(MakeCut):
    is_length_given = luigi.BoolParameter(
        description="set by --length, which then replaces a length chosen on the page"
    )

    _state_after_run: VideoState | None = None

    @classmethod
    def get_param_values(cls, params: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        given = {"is_length_given": "length" in kwargs}
        return super().get_param_values(params, args, given | kwargs)

    def check(self) -> None:
        check_readable(Path(self.video))
        self.check_settings()

    def plan(self) -> list[Any]:
        self.check()
        work = self.work()
        if work.stale_names and not self.dry_run:
            self.check_ffmpeg(work.stale_names)
        # Luigi would find the stages of a forced run complete, so the job runs those itself.
        return [] if self.force or self.dry_run else work.needed_stages()

    def is_done(self) -> bool:
        return self.dry_run or self._assignment.finished_state(self.archive()) is not None

    def finish(self) -> None:
        def take_outcome(job: SharedJob) -> None:
            if job.error:
                raise job.error
            assert job.outcome
            self._state_after_run = job.outcome.state
            for notice in job.outcome.notices:
                self.say(notice)

        sweep(Path(self.out))
        worker = SharingWorker(scheduler_url(self), lambda _: None, take_outcome)
        worker.work([VideoJob.of(self._assignment)])

    def work(self) -> VideoWork:
        return VideoWork(self, Path(self.video), self._assignment.name, for_index=False)

    def folder(self) -> Path:
        state = self._state_after_run or self._assignment.finished_state(self.archive())
        return Path(self.out, state.results) if state else self.work().folder.path

    def would_make(self) -> list[str]:
        """The stages and the formats, for a dry run."""
        work = self.work()
        needed = work.needed_stages()
        stages = stages_behind(needed if self.force else announce(needed))
        names = {task.stage for task in stages if self.force or not task.complete()}
        return sorted(names) + work.stale_names

    def mention_earlier_work(self) -> None:
        for notice in lasting_notices(self._assignment.name, self.folder()):
            self.say(notice)

    def document(self) -> dict[str, Any]:
        return document.as_document(self.work().summary())

    @cached_property
    def _assignment(self) -> Assignment:
        video = Path(self.video)
        name = name_in_out(Path(self.out), video)
        stamp = self.archive().state(self.video, name, for_index=False).stamp
        return Assignment(self, video, name, for_index=False, stamp=stamp)
