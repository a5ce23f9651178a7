"""Analysing videos for the library. A worker writes only to the cache, so it may be on any machine.

It leaves a note there, from which the others learn what became of the video.
"""

import json
import time
import uuid
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import luigi

from videograph.data.access import Readers
from videograph.data.cache.content import SETTLED_SECONDS, content_hash
from videograph.data.cache.entries import Entry, make_key
from videograph.data.errors import InputError
from videograph.data.files import write_text
from videograph.data.library.store import Library
from videograph.data.locks import claim
from videograph.data.records.search import PICTURE, SPEECH
from videograph.data.results.archive import DONE, FAILED, VideoState, signature_of
from videograph.data.sidecars import Sidecars
from videograph.pipeline.media.probe import check_readable
from videograph.pipeline.options import IndexOptions, LibraryOptions, SpeechOptions
from videograph.tasks.parameters import with_options
from videograph.tasks.requests.base import Request
from videograph.tasks.requests.shared_job import JobResult, SharedJob
from videograph.tasks.running import build_here, fresh_tasks, muted
from videograph.tasks.stages.base import Stage
from videograph.tasks.stages.passages import EmbedSpeech
from videograph.tasks.stages.stills import ChooseStills


@with_options(LibraryOptions, IndexOptions, SpeechOptions)
class Analysis(Request):
    """One of the two passes over a folder, with its options. It is never run as a task."""

    folder = luigi.Parameter()

    kind: ClassVar[str]

    def last_stage(self, video: str, content: str, sidecars: Any = ()) -> Stage[Any]:
        """All the others follow from it."""
        raise NotImplementedError

    def is_in_library(self, content: str) -> bool:
        return False

    def sidecar_signature(self, name: str) -> str:
        return ""

    @cached_property
    def recipe(self) -> str:
        """Changes with any option or stage version that shapes the result."""
        return self.last_stage("", "").entry.key

    def key_of_file(self, name: str, signature: str) -> str:
        """The same on every machine that has the folder at the same path."""
        return make_key(self.folder, name, signature, self.sidecar_signature(name), self.recipe)

    def job(self, name: str, stamp: str) -> "IndexJob":
        signature = signature_of(f"{self.folder}/{name}")
        size_and_time, recipe = signature.rpartition("-")[0], self.key_of_file(name, "")
        with fresh_tasks():
            job = IndexJob(video=name, source=size_and_time, recipe=recipe, kind=self.kind)
        job.analysis, job.path, job.stamp_at_start = self, Path(self.folder, name), stamp
        return job

    def noted_state(self, name: str) -> VideoState:
        """What a worker last made of the file as it is now."""
        with suppress(OSError, ValueError):
            note = self._note_path(name, signature_of(f"{self.folder}/{name}"))
            return VideoState(**json.loads(note.read_bytes()))
        return VideoState(name)

    def note(self, name: str, signature: str, status: str, **details: Any) -> VideoState:
        state = VideoState(name, status, details | {"signature": signature}, stamp=uuid.uuid4().hex)
        readers, text = Readers.of([f"{self.folder}/{name}"]), json.dumps(asdict(state))
        with suppress(OSError):  # a full disk keeps no note
            write_text(self._note_path(name, signature), text, Path(self.cache), readers)
        return state

    def _note_path(self, name: str, signature: str) -> Path:
        key = self.key_of_file(name, signature)
        return Path(self.cache, "notes", key[:2], f"{key}.v1")


class PictureAnalysis(Analysis):
    kind = PICTURE

    def last_stage(self, video: str, content: str, sidecars: Any = ()) -> ChooseStills:
        return self.clone(ChooseStills, video=video, content=content)

    def is_in_library(self, content: str) -> bool:
        """A copy of a known video needs no analysis."""
        if self.analyse_only:
            return False
        with Library(Path(self.library)).reading() as contents:
            return contents.has_pictures(content, self.recipe)


class SpeechAnalysis(Analysis):
    kind = SPEECH

    def last_stage(self, video: str, content: str, sidecars: Any = ()) -> EmbedSpeech:
        return self.clone(EmbedSpeech, video=video, content=content, sidecars=sidecars)

    def sidecar_signature(self, name: str) -> str:
        return Sidecars().signature(f"{self.folder}/{name}")


class IndexJob(SharedJob):
    kind = luigi.Parameter(description="picture or speech")

    analysis: Analysis
    stamp_at_start: str  # of the file's note, so that an earlier run's failure is tried again

    def finished_state(self) -> VideoState | None:
        state = self.analysis.noted_state(self.video)
        if state.status == DONE:
            entry = Entry(Path(self.analysis.cache), *state.details["entry"])
            if entry.exists() or self.analysis.is_in_library(state.details["content"]):
                return state
        return state if state.status == FAILED and state.stamp != self.stamp_at_start else None

    def claim(self) -> AbstractContextManager[object]:
        if not self.uses_file_locks:
            return nullcontext(True)
        return claim(Path(self.analysis.cache), self.task_id, wait=False)

    def attempt(self) -> JobResult:
        check_readable(self.path)
        _wait_until_settled(self.path)
        analysis, signature = self.analysis, signature_of(str(self.path))
        content = content_hash(self.path, Path(analysis.cache))
        sidecars = Sidecars().with_hashes(str(self.path)) if self.kind == SPEECH else []
        with fresh_tasks(), muted():
            stage = analysis.last_stage(str(self.path), content, sidecars)
            if not analysis.is_in_library(content):
                build_here([stage])
        if signature != signature_of(str(self.path)):
            raise InputError("it changed while it was read; run again once it is complete")
        entry = stage.entry.stage, stage.entry.key
        details = {"content": content, "sidecars": sidecars, "entry": entry}
        return JobResult(analysis.note(self.video, signature, DONE, **details))

    def record_failure(self, signature: str, cause: str, is_lasting: bool) -> VideoState:
        return self.analysis.note(self.video, signature, FAILED, cause=cause, lasting=is_lasting)


def _wait_until_settled(path: Path) -> None:
    """Until then, another write could leave the file's times as they are, and go unnoticed."""
    if 0 <= (age_seconds := time.time() - path.stat().st_mtime) < SETTLED_SECONDS:
        time.sleep(SETTLED_SECONDS - age_seconds)
