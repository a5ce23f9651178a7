"""IndexFolder: brings the library up to date with a folder, first its pictures and then speech."""

import json
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from videograph.data.cache.entries import make_key
from videograph.data.errors import InputError, SetupError
from videograph.data.files import write_text
from videograph.data.languages import parse_language
from videograph.data.library import runs
from videograph.data.library.files import Spot
from videograph.data.library.store import Library
from videograph.data.library.survey import FoundFile, SpeechSurvey, Survey, found_files
from videograph.data.videos import video_names
from videograph.models.speech.whisper import Whisper
from videograph.pipeline.library.search import check_encoders
from videograph.pipeline.media.toolchain import check_toolchain
from videograph.pipeline.options import (
    FolderOptions,
    IndexedPath,
    IndexOptions,
    LibraryOptions,
    SpeechOptions,
)
from videograph.tasks.parameters import with_options
from videograph.tasks.requests.base import Request
from videograph.tasks.requests.folder_run import VideosFailedError
from videograph.tasks.requests.index_intake import AnalysisRun, IntakeRun
from videograph.tasks.requests.index_jobs import Analysis, PictureAnalysis, SpeechAnalysis

DONE, MOVED, UNCHANGED, REMOVED, FAILED = "done", "moved", "unchanged", "removed", "failed"


@with_options(IndexedPath, LibraryOptions, IndexOptions, FolderOptions, SpeechOptions)
class IndexFolder(Request):
    cost = 100
    has_ended = False  # perhaps with failures

    def plan(self) -> list[Any]:
        if not Path(self.folder).exists():
            raise InputError(f"{self.folder!r} does not exist; check the path and its drive")
        parse_language(self.language)
        Whisper(self.speech_model)
        self.check_settings()
        if not self.analyse_only:
            self._library.check_writable()
            check_encoders(self._library)
        return []

    def is_done(self) -> bool:
        return not (self.failures or (self._has_work and not self.has_ended))

    def finish(self) -> None:
        if self._has_work:
            if self.analyse_only:
                self._analyse_for_another_machine()
            else:
                self._update_library()
        self.has_ended, self.has_partial_outcome = True, self.json
        if self.failures:
            where = "above" if self.analyse_only else "listed by 'videograph library'"
            raise VideosFailedError(f"{self._counts()}; the causes are {where}")

    def outcome(self) -> str:
        if self.json:
            files = [
                {"path": str(path), "status": status} | ({"cause": cause} if cause else {})
                for path, status, cause in self.statuses()
            ]
            return json.dumps({"format": 1, "library": self.library, "files": files})
        return self._counts() if self._has_work or sys.stdout.isatty() else ""  # no mail from cron

    def trim_cache(self) -> None:
        if self._has_work:
            super().trim_cache()

    def statuses(self) -> list[tuple[Path, str, str | None]]:
        """The path of each file, what became of it, and the cause of any failure."""
        statuses = dict.fromkeys((file.name for file in self._files), UNCHANGED)
        statuses |= {move.file.name: MOVED for move in self._survey.moved}
        statuses |= dict.fromkeys(self._added, DONE) | dict.fromkeys(self.failures, FAILED)
        return [
            *((self._parent / n, status, self.failures.get(n)) for n, status in statuses.items()),
            *((Path(file.spot.last_path), REMOVED, None) for file in self._survey.missing),
        ]

    @cached_property
    def failures(self) -> dict[str, str]:
        """The cause for each name. It starts with the files that are known to be unreadable."""
        return dict(self._survey.unreadable)

    def _update_library(self) -> None:
        library, top = self._library, Spot.of(Path(self.folder))
        with library.changing() as changes:
            self._survey.apply(changes, changes.put_folder(top))
        with runs.publishing(library.folder) as publish:
            seen = self._take_in(self._pictures, self._survey.unanalysed, top, publish)
            speech = self._speech_survey()
            with library.changing() as changes:
                changes.mark_departed(seen)
                for known, signature in speech.same_subtitles:
                    changes.put_sidecars(known.id, signature)
            if not self.ignore_speech:
                self._take_in(self._speech, speech.unheard, top, publish)
        with library.changing() as changes:
            changes.drop_long_missing()
        library.drop_unplaced_videos()

    def _take_in(
        self, analysis: Analysis, files: Sequence[FoundFile], top: Spot, publish: runs.Publisher
    ) -> set[int]:
        """Gives the library's ids of the videos."""
        self._tell_helpers(analysis, files)
        if not files:
            return set()
        run = IntakeRun(self, analysis, files, top, publish)
        self._work(run)
        self._added |= run.added
        self._tell_helpers(analysis, [run.files[name] for name in run.worth_retrying])
        return run.videos

    def _analyse_for_another_machine(self) -> None:
        for analysis in self._analyses:
            if files := [f for f in self._unsettled(analysis) if f.name not in self.failures]:
                self._work(AnalysisRun(self, analysis, files))
                self._added |= {file.name for file in files}

    def _work(self, run: AnalysisRun) -> None:
        check_toolchain(needs_encoder=False)
        if machine_fault := run.work():
            raise SetupError(machine_fault)
        self.failures.update(run.failures)
        for name in run.files.keys() - run.results.keys():
            self.failures[name] = "the workers ended before they came to it; run again"

    def _tell_helpers(self, analysis: Analysis, wanted: Sequence[FoundFile]) -> None:
        """Lists the files that the library needs no more, for the machines that cannot ask it."""
        names = {file.name for file in wanted}
        keys = [self._key(analysis, file) for file in self._files if file.name not in names]
        write_text(self._settled_path(analysis), json.dumps(keys), Path(self.cache))

    def _unsettled(self, analysis: Analysis) -> list[FoundFile]:
        settled = set()
        with suppress(FileNotFoundError):
            settled = set(json.loads(self._settled_path(analysis).read_bytes()))
        return [file for file in self._files if self._key(analysis, file) not in settled]

    def _settled_path(self, analysis: Analysis) -> Path:
        return Path(self.cache, "settled", f"{make_key(self.folder, analysis.kind)}.json")

    @staticmethod
    def _key(analysis: Analysis, file: FoundFile) -> str:
        return analysis.key_of_file(file.name, file.stamp.signature if file.stamp else "")

    def _counts(self) -> str:
        counts = Counter(status for _, status, _ in self.statuses())
        kinds = DONE, MOVED, REMOVED, UNCHANGED, FAILED
        shown = (kind for kind in kinds if counts[kind] or kind not in (MOVED, REMOVED))
        return ", ".join(f"{counts[kind]} {kind}" for kind in shown)

    def _speech_survey(self) -> SpeechSurvey:
        if self.ignore_speech:
            return SpeechSurvey()
        with self._library.reading() as contents:
            return SpeechSurvey.of(contents, self._files, self._speech.recipe)

    @cached_property
    def _has_work(self) -> bool:
        if self.analyse_only:
            return any(map(self._unsettled, self._analyses))
        return self._survey.has_changes or self._speech_survey() != SpeechSurvey()

    @cached_property
    def _survey(self) -> Survey:
        if self.analyse_only:
            return Survey()
        with self._library.reading() as contents:
            top = Spot.of(Path(self.folder))
            return Survey.of(contents, top, self._files, self._pictures.recipe)

    @cached_property
    def _files(self) -> list[FoundFile]:
        path = Path(self.folder)
        names = video_names(path, self.include, self.exclude) if path.is_dir() else [path.name]
        return found_files(self._parent, names)

    @cached_property
    def _parent(self) -> Path:
        """The folder that the names start from."""
        return Path(self.folder) if Path(self.folder).is_dir() else Path(self.folder).parent

    @cached_property
    def _added(self) -> set[str]:
        return set()

    @cached_property
    def _library(self) -> Library:
        return Library(Path(self.library))

    @cached_property
    def _pictures(self) -> Analysis:
        return self.clone(PictureAnalysis, folder=str(self._parent))

    @cached_property
    def _speech(self) -> Analysis:
        return self.clone(SpeechAnalysis, folder=str(self._parent))

    @property
    def _analyses(self) -> list[Analysis]:
        return [self._pictures] if self.ignore_speech else [self._pictures, self._speech]
