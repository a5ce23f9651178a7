"""SummarizeFolder: every video under a folder, shared with any other run over it."""

import json
import os
import socket
import subprocess
import sys
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import luigi

from videograph.data.cache.entries import make_key
from videograph.data.errors import InputError, SetupError
from videograph.data.files import check_replaceable, write_text
from videograph.data.videos import video_names
from videograph.models.runtime.cores import usable_cores
from videograph.pipeline.exports import pages
from videograph.pipeline.exports.archive import DONE, FAILED, INDEX, INDEX_PAGE, Archive, Standing
from videograph.pipeline.exports.formats import parse_formats
from videograph.pipeline.media import process
from videograph.tasks.requests.folder_worker import Job, Result, work
from videograph.tasks.requests.summarize_video import Summarize
from videograph.tasks.stages.parameters import CountParameter, PathParameter, WordsParameter

_EVEN_SHARE = 1 / 8


class SummarizeFolder(Summarize):
    folder = PathParameter(description="the folder to summarize, with its subfolders")
    include = WordsParameter(default=(), description="only videos that match these patterns")
    exclude = WordsParameter(default=(), description="leave out what matches these patterns")
    processes = CountParameter(default=0, description="videos at once (default: --workers, or 2)")
    # Runs divide the videos by claiming them, so a central scheduler must let each of them run.
    runner = luigi.Parameter(default=f"{socket.gethostname()}-{uuid.uuid4().hex[:8]}")

    activity, cost = "Summarizing", 100

    def plan(self) -> list[Any]:
        if not Path(self.folder).is_dir():
            raise InputError(f"{self.folder!r} is not a folder; check the path")
        if self.title or self.captions or self.keep or self.drop:
            raise InputError(
                "--title, --captions, --keep and --drop are for one video; leave them out"
            )
        self.check_settings()
        check_replaceable(str(Path(self.out, INDEX)), "--out", '^{"format": [0-9]+, "folder"')
        check_replaceable(str(Path(self.out, INDEX_PAGE)), "--out", pages.MARK)
        return []

    def is_done(self) -> bool:
        if self.dry_run:
            return True
        standings = self._after or self._before
        return (
            not (self.force and not self._after)
            and all(own.status == DONE for own in standings)
            and self._index_is_current(standings)
        )

    def finish(self) -> None:
        process.end_with_parent()  # with --workers, Luigi runs this in a child
        waiting = self._waiting
        standings = {own.name: own for own in self._before}
        causes, stop = {}, None
        for done, result in enumerate(self._results(waiting), start=1):
            if result.cause:
                causes[result.name] = result.cause
                stop = stop or (result.stops_run and result.cause)
            self.report(min(1, done / len(waiting)))
            if publish := getattr(self, "set_progress_percentage", None):
                publish(min(100, 100 * done // len(waiting)))
        for name in waiting:
            standings[name] = self.archive.standing(name)
            if name in causes and standings[name].status != DONE:  # a full disk keeps no record
                standings[name] = Standing(name, FAILED, {"cause": causes[name]}, False)
        self._after = list(standings.values())
        if waiting or not self._index_is_current(self._after):
            self._write_index(self._after)
        if stop:
            raise SetupError(stop)
        if any(own.status != DONE for own in self._after):
            raise InputError(f"{self._counts()}; the causes are in {Path(self.out, INDEX_PAGE)}")

    def outcome(self) -> str:
        if self.dry_run:
            waiting = self._waiting
            return "\n".join([*waiting, f"{len(waiting)} of {len(self._before)} would be done."])
        if self.json:
            return Path(self.out, INDEX).read_text("utf-8").strip()
        if not self._waiting and not sys.stdout.isatty():
            return ""  # so that cron sends no mail
        return f"{self._counts()}\n{Path(self.out, INDEX_PAGE)}"

    def trim_cache(self) -> None:
        if self._waiting:
            super().trim_cache()

    def salvage(self) -> bool:
        return bool(self.json and self._after)

    @cached_property
    def archive(self) -> Archive:
        recipe = make_key(self.folder, self.export_keys(self.selection_for("", "")))
        return Archive(Path(self.folder), Path(self.out), recipe)

    @cached_property
    def _before(self) -> list[Standing]:
        names = video_names(Path(self.folder), self.include, self.exclude)
        return list(map(self.archive.standing, names))

    @property
    def _waiting(self) -> list[str]:
        return [own.name for own in self._before if self.force or not own.is_settled]

    _after: list[Standing] | None = None

    def _counts(self) -> str:
        counts = Counter(
            "failed"
            if now.status != DONE
            else "unchanged"
            if then.is_settled and not self.force
            else "done"
            for then, now in zip(self._before, self._after or self._before, strict=True)
        )
        return ", ".join(f"{counts[kind]} {kind}" for kind in ("done", "unchanged", "failed"))

    def _index_is_current(self, standings: list[Standing]) -> bool:
        path = Path(self.out, INDEX)
        if not (path.exists() and Path(self.out, INDEX_PAGE).exists()):
            return False
        return path.read_text("utf-8") == self.archive.index_text(standings)

    def _write_index(self, standings: list[Standing]) -> None:
        formats = parse_formats(self.formats)
        page = self.archive.index_page(
            standings, "report.html" if "report.html" in formats else formats[0]
        )
        write_text(Path(self.out, INDEX_PAGE), page)
        write_text(Path(self.out, INDEX), self.archive.index_text(standings))

    def _results(self, names: list[str]) -> Iterator[Result]:
        if not names:
            return
        process.program("ffmpeg")
        settings = {name: getattr(self, name) for name, _ in Summarize.get_params()}
        count = min(int(self.processes) or self._usual_processes(names), len(names))
        job = Job(settings, self.folder, self.archive.recipe, names)
        yield from work(job) if count == 1 else _in_processes(job, count)

    def _usual_processes(self, names: list[str]) -> int:
        """Much of a short video's work uses one core, so two are done at once.

        Not if one video is so large that it would still run, on half the cores, after the rest.
        """
        workers = int(luigi.interface.core().workers)
        if workers > 1 or self.backend.device != "cpu" or usable_cores() < 2:
            return workers
        sizes = [0]
        for name in names:
            with suppress(OSError):
                sizes.append(Path(self.folder, name).stat().st_size)
        return 2 if max(sizes) < _EVEN_SHARE * sum(sizes) else 1


def _in_processes(job: Job, count: int) -> Iterator[Result]:
    """Each process loads the models once, and keeps to its own share of the cores."""
    reading_end, writing_end = os.pipe()
    # -P keeps a `data` or `tasks` of the user's, in the working folder, from hiding ours.
    command = process.tied_to_us(
        [sys.executable, "-P", "-m", "videograph.tasks.requests.folder_worker"]
    )
    threads = str(max(1, usable_cores() // count))
    environment = os.environ | {"OMP_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": threads}
    children = []
    try:
        for slot in range(count):
            child = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=writing_end, env=environment
            )
            children.append(child)
            assert child.stdin is not None
            with child.stdin as orders:
                orders.write(json.dumps(vars(job) | {"slot": slot, "slots": count}).encode())
    finally:
        os.close(writing_end)
    try:
        with os.fdopen(reading_end) as lines:
            yield from (Result(**json.loads(line)) for line in lines)
    finally:
        for child in children:
            child.kill()
            child.wait()
