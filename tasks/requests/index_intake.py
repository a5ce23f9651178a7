"""Taking what the workers have analysed out of the cache, and into the library."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from videograph.data.cache.content import fingerprint
from videograph.data.errors import InputError
from videograph.data.library.changes import Changes, StoredPictures
from videograph.data.library.files import Spot, Stamp
from videograph.data.library.runs import Publisher, RunProgress
from videograph.data.library.store import Library
from videograph.data.library.survey import FoundFile, subtitles_key
from videograph.data.records.search import PICTURE
from videograph.data.results.archive import DONE
from videograph.data.sidecars import Sidecars
from videograph.pipeline.library.storing import stored_pictures, stored_speech
from videograph.tasks.errors import MACHINE_FAULTS, USER_ERRORS, describe
from videograph.tasks.requests.base import Request
from videograph.tasks.requests.folder_run import FolderRun
from videograph.tasks.requests.folder_workers import Orders
from videograph.tasks.requests.index_jobs import Analysis
from videograph.tasks.requests.shared_job import JobResult
from videograph.tasks.running import fresh_tasks, muted
from videograph.tasks.stages.base import Stage
from videograph.tasks.stages.matching import EmbeddedVideo
from videograph.tasks.stages.vision import EmbedGlances, Probe, SampleFrames

_PICTURES_SHARE = 0.6  # of a run's time, as a guess for the progress line


class AnalysisRun(FolderRun):
    """One pass over some files, which leaves its results in the cache."""

    def __init__(self, request: Request, analysis: Analysis, files: Sequence[FoundFile]) -> None:
        stamps = {file.name: analysis.noted_state(file.name).stamp for file in files}
        super().__init__(request, Orders.of(analysis, analysis.folder, stamps))
        self.analysis, self.files = analysis, {file.name: file for file in files}
        if analysis.kind == PICTURE:
            end = 1 if analysis.ignore_speech else _PICTURES_SHARE
            self.verb, self.part_of_request = "seen", (0, end)
        else:
            self.verb, self.part_of_request = "heard", (_PICTURES_SHARE, 1)
        self.failures: dict[str, str] = {}  # the cause, by name

    def on_finish(self, result: JobResult) -> None:
        if result.state.status != DONE:
            self.failures[result.state.name] = result.state.details["cause"]


class IntakeRun(AnalysisRun):
    """Also adds each video to the library, in one transaction, as soon as it is analysed."""

    def __init__(
        self,
        request: Request,
        analysis: Analysis,
        files: Sequence[FoundFile],
        top: Spot,
        publish: Publisher,
    ) -> None:
        super().__init__(request, analysis, files)
        self._library, self._top, self._publish = Library(Path(analysis.library)), top, publish
        self.added: set[str] = set()  # the names whose words or pictures are new or changed
        self.worth_retrying: set[str] = set()  # the names whose failure may pass
        self.videos: set[int] = set()  # the library's ids of all that were taken in
        self._report()

    def on_start(self, name: str) -> None:
        super().on_start(name)
        self._report()

    def on_finish(self, result: JobResult) -> None:
        super().on_finish(result)
        file, details = self.files[result.state.name], result.state.details
        try:
            if result.state.status == DONE:
                self._take_in(file, details["signature"], details["content"], details["sidecars"])
        except MACHINE_FAULTS:
            raise
        except USER_ERRORS as error:
            self.failures[file.name] = describe(error)
            self.request.say(f"{file.name!r} failed: {describe(error)}")
        if file.name in self.failures:
            self._take_failure(file, details["signature"], details.get("lasting", False))
        self._report()

    def _take_in(self, file: FoundFile, signature: str, content: str, sidecars: list) -> None:
        path = f"{self.analysis.folder}/{file.name}"
        sampled, stamp = fingerprint(path), Stamp.of(path)
        if stamp.signature != signature:
            raise InputError("it changed while it was read; run again once it is complete")
        with fresh_tasks(), muted():
            stage = self.analysis.last_stage(path, content, sidecars)
            if self.analysis.kind == PICTURE:
                self._take_pictures(file, stamp, sampled, stage)
            else:
                self._take_speech(file, stage)

    def _take_pictures(self, file: FoundFile, stamp: Stamp, sampled: str, stills: Stage) -> None:
        content, recipe = stills.content, self.analysis.recipe
        pictures = None
        if not self.analysis.is_in_library(content):
            pictures = stills.with_repairs(lambda: _load_pictures(stills), [stills])
        with self._library.changing() as changes:
            if pictures:
                changes.put_pictures(content, recipe, pictures)
            earlier = changes.file_at(file.spot.place)
            if video := changes.id_of(content):  # unless it was forgotten just now
                changes.put_file(changes.put_folder(self._top), file.spot, stamp, sampled, content)
                self.videos.add(video)
        if pictures or not earlier or earlier.content != content:
            self.added.add(file.name)

    def _take_speech(self, file: FoundFile, passages: Stage) -> None:
        beside = Sidecars()
        signature = beside.signature(passages.video)
        subtitles = subtitles_key(beside, passages.video)
        if beside.with_hashes(passages.video) != list(map(tuple, passages.sidecars)):
            raise InputError("its subtitles changed while they were read; run again")
        speech = stored_speech(passages.with_repairs(passages.load, [passages]))
        with self._library.changing() as changes:
            known = changes.file_at(file.spot.place)
            if known and known.video and known.content == passages.content:
                changes.put_speech(known.video, self.analysis.recipe, subtitles, speech)
                changes.put_sidecars(known.id, signature)
                changes.put_failure(known.id, "")
                self.added.add(file.name)

    def _take_failure(self, file: FoundFile, signature: str, is_lasting: bool) -> None:
        """What the library already has of the file stays."""
        if not is_lasting:
            self.worth_retrying.add(file.name)
        with self._library.changing() as changes:
            known = changes.file_at(file.spot.place)
            is_kept = known and known.video and changes.locator.locate(known)
            row = known.id if known and is_kept else self._put_failed_file(changes, file)
            if row:
                is_same_file = file.stamp is not None and file.stamp.signature == signature
                changes.put_failure(row, self.failures[file.name], is_lasting and is_same_file)

    def _put_failed_file(self, changes: Changes, file: FoundFile) -> int | None:
        if file.stamp is None:
            return None
        sampled = ""
        with suppress(OSError):
            sampled = fingerprint(file.spot.last_path)
        return changes.put_file(changes.put_folder(self._top), file.spot, file.stamp, sampled, None)

    def _report(self) -> None:
        counts = len(self.results), len(self.files), self.share_done
        self._publish(RunProgress(self._top.last_path, self.analysis.kind, *counts, self.current))


def _load_pictures(stills: Stage) -> StoredPictures:
    frames = stills.clone(SampleFrames)
    vectors = EmbeddedVideo(frames, stills.clone(EmbedGlances)).clips().features
    return stored_pictures(stills.clone(Probe).load(), frames.load(), vectors, stills.load())
