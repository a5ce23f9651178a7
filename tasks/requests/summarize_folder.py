"""SummarizeFolder: finds a folder's stale videos, has workers do them, and writes the index."""

import sys
from collections import Counter
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from videograph.data.access import Readers
from videograph.data.errors import InputError, SetupError
from videograph.data.files import check_replaceable, write_text
from videograph.data.locks import sweep
from videograph.data.results import index
from videograph.data.results.archive import DONE, FAILED, VideoState
from videograph.data.results.index import Index
from videograph.data.results.receipt import RECEIPT
from videograph.data.videos import is_chosen, video_names
from videograph.pipeline.exports import pages
from videograph.pipeline.exports.index_page import render_index
from videograph.pipeline.options import FolderOptions, FolderPath
from videograph.tasks.parameters import with_options
from videograph.tasks.requests.folder_run import FolderRun, VideosFailedError
from videograph.tasks.requests.folder_workers import Orders
from videograph.tasks.requests.shared_job import JobResult
from videograph.tasks.requests.summarize import Summarize
from videograph.tasks.requests.video_job import Assignment, VideoJob, has_corrections_of


@with_options(FolderPath, FolderOptions)
class SummarizeFolder(Summarize):
    cost = 100
    results: dict[str, JobResult] | None = None  # by name, once it has run

    def plan(self) -> list[Any]:
        if not Path(self.folder).is_dir():
            raise InputError(f"{self.folder!r} is not a folder; check the path and its drive")
        if self.title or self.captions or self.keep or self.drop:
            raise InputError(
                "--title, --captions, --keep and --drop are for one video; leave them out"
            )
        self.check_settings()
        check_replaceable(str(self.index_path), "--out", index.MARK)
        check_replaceable(str(self.index_page), "--out", pages.MARK)
        return []

    def is_done(self) -> bool:
        if self.dry_run:
            return True
        if self.stale and self.results is None:
            return False
        earlier = Index.read(self.index_path)
        updated, absent = self._updated(earlier)
        is_written = updated == earlier and self.index_page.exists()
        return is_written and not absent and all(state.status == DONE for state in self.states())

    def finish(self) -> None:
        self.results, machine_fault = {}, ""
        if self.stale:
            self.check_ffmpeg(self.asked_formats)
            sweep(Path(self.out))
            machine_fault = self._do_stale_videos()
        absent = self._write_index()
        self.has_partial_outcome = self.json
        if machine_fault:
            raise SetupError(machine_fault)
        if absent:
            raise InputError(
                f"the drive with {str(absent[0])!r} is absent, so the index keeps its videos; "
                f"connect it or, if they are gone for good, delete {str(self.index_path)!r}"
            )
        if any(state.status != DONE for state in self.states()):
            raise VideosFailedError(f"{self._counts()}; the causes are in {self.index_page}")

    def outcome(self) -> str:
        if self.dry_run:
            return "\n".join(
                [*self.stale, f"{len(self.stale)} of {len(self._scan)} would be done."]
            )
        if self.json:
            return self.index_path.read_text("utf-8").strip()
        if not self.stale and not sys.stdout.isatty():
            return ""  # so that cron sends no mail
        return f"{self._counts()}\n{self.index_page}"

    def trim_cache(self) -> None:
        if self.stale:
            super().trim_cache()

    @cached_property
    def index_path(self) -> Path:
        return index.index_path(Path(self.out), self.archive().names.tag)

    @property
    def index_page(self) -> Path:
        return self.index_path.with_suffix(".html")

    @cached_property
    def stale(self) -> dict[str, VideoState]:
        """The videos that this run is to do, as they were when it began."""
        return {
            state.name: state
            for state in self._scan
            if self.force
            or not state.is_settled
            or (state.status == DONE and not has_corrections_of(self, state))
        }

    def states(self) -> list[VideoState]:
        """Of every video that the run covers. A stale one is done only if a worker said so."""
        finished = {name: result.state for name, result in (self.results or {}).items()}
        return [
            finished.get(state.name, VideoState(state.name)) if state.name in self.stale else state
            for state in self._scan
        ]

    def verdict(self, state: VideoState) -> str:
        """One of done, unchanged and failed."""
        result = (self.results or {}).get(state.name)
        if state.status != DONE:
            return FAILED
        return DONE if result and result.was_exported else "unchanged"

    @cached_property
    def _scan(self) -> list[VideoState]:
        archive, names = self.archive(), video_names(Path(self.folder), self.include, self.exclude)
        return [archive.state(f"{self.folder}/{name}", name, for_index=True) for name in names]

    def _counts(self) -> str:
        counts = Counter(map(self.verdict, self.states()))
        return ", ".join(f"{counts[kind]} {kind}" for kind in (DONE, "unchanged", FAILED))

    def _updated(self, earlier: Index) -> tuple[Index, list[Path]]:
        passes_filters = partial(is_chosen, include=self.include, exclude=self.exclude)
        return earlier.updated(Path(self.out), Path(self.folder), self.states(), passes_filters)

    def _write_index(self) -> list[Path]:
        """Gives the places whose drive is absent."""
        earlier = Index.read(self.index_path)
        updated, absent = self._updated(earlier)
        if self.stale or updated != earlier or not self.index_page.exists():
            receipts = (Path(self.out, row.get("results", ""), RECEIPT) for row in updated.videos)
            readers = Readers.of(path for path in receipts if path.exists())  # it has keywords
            linked = "report.html" if "report.html" in self.asked_formats else self.asked_formats[0]
            page = render_index(updated, linked, self.clean_query)
            write_text(self.index_page, page, readers=readers)
            write_text(self.index_path, updated.as_text(), readers=readers)
        return absent

    def job(self, name: str, stamp: str) -> VideoJob:
        return VideoJob.of(Assignment(self, Path(self.folder, name), name, True, stamp))

    def _do_stale_videos(self) -> str:
        """Gives the machine's fault, if one stopped the run."""
        stamps = {name: state.stamp for name, state in self.stale.items()}
        run = FolderRun(self, Orders.of(self, self.folder, stamps))
        self.results = run.results
        return run.work()
