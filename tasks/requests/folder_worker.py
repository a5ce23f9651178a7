"""One worker of a folder run: it claims videos one at a time, and runs the tasks of each."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from videograph.data.errors import SetupError, UnreadableError
from videograph.data.locks import claim
from videograph.models.errors import ModelError
from videograph.pipeline.exports.archive import Archive, Standing
from videograph.tasks.defaults import describe
from videograph.tasks.requests.running import build_quietly, fresh_tasks
from videograph.tasks.requests.summarize_video import SummarizeVideo

_TRIM_INTERVAL_SECONDS = 60


@dataclass(frozen=True)
class Job:
    settings: dict[str, Any]  # of `Summarize`
    folder: str
    recipe: str
    names: list[str]
    slot: int = 0  # this worker's number, of `slots` on its machine
    slots: int = 1


@dataclass(frozen=True)
class Result:
    name: str
    cause: str = ""
    stops_run: bool = False  # every other video would fail in the same way


def work(job: Job) -> Iterator[Result]:
    """Takes each video that no one else has. Then waits for those others, in case they died."""
    archive = Archive(Path(job.folder), Path(job.settings["out"]), job.recipe)
    force = job.settings["force"]
    names = job.names[job.slot :: job.slots] if force else job.names
    before = {name: archive.standing(name) for name in names}
    trimmed_at = time.monotonic()
    busy: list[str] = []
    for wait, turn in ((False, names), (True, busy)):
        for name in turn:
            with claim(archive.out, name, wait) as won, fresh_tasks():
                if not won:
                    busy.append(name)
                    continue
                if not force and _was_handled(before[name], archive.standing(name)):
                    continue
                request = SummarizeVideo(**job.settings, video=archive.folder / name, name=name)
                result = _summarize(request, archive)
            yield result
            if result.stops_run:
                return
            if time.monotonic() - trimmed_at > _TRIM_INTERVAL_SECONDS:
                request.trim_cache()
                trimmed_at = time.monotonic()


def _was_handled(before: Standing, now: Standing) -> bool:
    return now.is_settled or (now != before and bool(now.details))


def _summarize(request: SummarizeVideo, archive: Archive) -> Result:
    name, mark = request.name, archive.mark(request.name)
    try:
        build_quietly(request)
        results = request.results()
        note = {"mark": mark, "files": list(results.keys), "details": request.details()}
        results.annotate(note)
        archive.forget_failure(name)
    except Exception as error:  # whatever one file does, the rest go on
        cause, stops_run = describe(error), isinstance(error, (SetupError, ModelError))
        if not stops_run:
            print(f"{name!r} failed: {cause}", file=sys.stderr)
        with suppress(OSError):
            archive.record_failure(name, mark, cause, lasting=isinstance(error, UnreadableError))
        return Result(name, cause, stops_run)
    return Result(name)


def _main() -> None:
    job = Job(**json.load(sys.stdin))
    if hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, cores[job.slot % len(cores) :: job.slots])
    with suppress(KeyboardInterrupt):
        for result in work(job):
            print(json.dumps(vars(result)), flush=True)


if __name__ == "__main__":
    _main()
