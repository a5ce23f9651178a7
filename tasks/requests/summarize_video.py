"""SummarizeVideo: the results of one video, as a person asks for them."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

from videograph.data.locks import sweep
from videograph.data.results.archive import VideoState
from videograph.data.results.index import Index, index_path
from videograph.data.results.receipt import read_receipt
from videograph.pipeline.exports import document
from videograph.pipeline.exports.matches import no_match
from videograph.pipeline.media.probe import check_readable
from videograph.pipeline.options import VideoPath
from videograph.tasks.parameters import with_options
from videograph.tasks.requests.sharing import SharingWorker, scheduler_url
from videograph.tasks.requests.summarize import Summarize
from videograph.tasks.requests.video_job import Assignment, VideoJob
from videograph.tasks.requests.video_work import VideoWork, lasting_notices
from videograph.tasks.running import announce
from videograph.tasks.stages.base import stages_behind


@with_options(VideoPath)
class SummarizeVideo(Summarize):
    activity, cost = "Exporting", 20
    _state_after_run: VideoState | None = None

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
        def take_outcome(job: VideoJob) -> None:
            if job.error:
                raise job.error
            assert job.outcome
            self._state_after_run = job.outcome.state
            for notice in job.outcome.notices:
                self.say(notice)

        sweep(Path(self.out))
        SharingWorker(scheduler_url(self), lambda _: None, take_outcome).work([self._assignment])

    def work(self) -> VideoWork:
        return VideoWork(self, Path(self.video), self._assignment.name, for_index=False)

    def folder(self) -> Path:
        """Where the results are, once it is done."""
        state = self._state_after_run or self._assignment.finished_state(self.archive())
        return Path(self.out, state.results) if state else self.work().folder.path

    def files(self) -> dict[str, Path]:
        exports = read_receipt(folder := self.folder()).exports
        return {name: folder / name for name in self.asked_formats if exports[name]["files"]}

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

    def outcome(self) -> str:
        if self.dry_run:
            names = self.would_make()
            return f"Would make: {', '.join(names)}" if names else "Nothing to do."
        self.mention_earlier_work()
        files = {name: str(path) for name, path in self.files().items()}
        if self.json:
            return json.dumps(document.as_document(self.work().summary()) | {"files": files})
        has_match = read_receipt(self.folder()).details["summary_duration"]
        return "\n".join([*([] if has_match else [no_match(self.query)]), *files.values()])

    @cached_property
    def _assignment(self) -> Assignment:
        """A video that a folder run has put in this `--out` keeps its place there."""
        video = Path(self.video)
        name = Index.read(index_path(Path(self.out))).name_of(video) or video.name
        stamp = self.archive().state(self.video, name, for_index=False).stamp
        return Assignment(self, video, name, for_index=False, stamp=stamp)
