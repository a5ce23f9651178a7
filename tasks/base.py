"""What the tasks share: their settings, the cache, and how a user's mistake is reported."""

from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import luigi

from data.cache import Entry, EntryWriter, default_folder, make_key
from data.errors import InputError
from data.files import check_writable
from models.encoders.backend import Backend
from pipeline.analysis.encoders import backend_for, check_region_count
from tasks.defaults import USER_ERRORS


class PathParameter(luigi.Parameter):
    """Absolute, so that a task means the same to every worker of a central scheduler."""

    def normalize(self, value: str | Path) -> str:
        return str(Path(value).expanduser().absolute()) if value else ""


class WordsParameter(luigi.ListParameter):
    """A JSON list, or one plain value."""

    def parse(self, text: str) -> Any:
        return super().parse(text) if text.startswith('["') or text == "[]" else (text,)


class PathsParameter(WordsParameter):
    def normalize(self, values: Any) -> tuple[str, ...]:
        return tuple(map(PathParameter().normalize, values))


class CountParameter(luigi.IntParameter):
    def parse(self, text: str) -> int:
        if not text.strip().isdecimal():
            raise InputError(f"{text!r} is not a count; give a whole number, such as 16")
        return int(text)


class AnalysisTask(luigi.Task):
    """Holds the settings that decide how videos are analysed."""

    cache = PathParameter(default=str(default_folder()), description="folder for stage results")
    device = luigi.Parameter(default="auto", description="auto, cpu or cuda")
    precision = luigi.Parameter(default="auto", description="auto (the fastest) or fp32")
    regions = CountParameter(default=16, description="objects kept in each frame, up to 36")
    every_frame = luigi.BoolParameter(
        description="run both encoders on every sample, as the paper does"
    )

    activity: ClassVar[str] = ""  # for the progress display
    cost: ClassVar[float] = 0  # time, relative to other tasks

    @property
    def backend(self) -> Backend:
        return backend_for(self.device, self.precision)

    def check_settings(self) -> None:
        backend_for(self.device, self.precision)
        check_region_count(self.regions)
        check_writable(Path(self.cache), "--cache")

    def report(self, share: float) -> None:
        self.trigger_event(luigi.Event.PROGRESS, self, share)


class Stage(AnalysisTask):
    """One cached result for one video. Its key can be worked out before anything has run."""

    video = PathParameter()
    content = luigi.Parameter(description="the hash of the video's bytes")

    stage: ClassVar[str]
    version: ClassVar[int]

    def inputs(self) -> list["Stage"]:
        return []

    def settings(self) -> list[Any]:
        """The parameters and models that shape the result."""
        return []

    def compute(self, writer: EntryWriter, *inputs: Entry) -> None:
        raise NotImplementedError

    @cached_property
    def entry(self) -> Entry:
        input_keys = [task.entry.key for task in self.inputs()]
        key = make_key(self.stage, self.version, self.content, self.settings(), input_keys)
        return Entry(Path(self.cache), self.stage, key)

    def requires(self) -> list[Any]:
        return self.inputs()

    def output(self) -> luigi.LocalTarget:
        return luigi.LocalTarget(self.entry.path)

    def run(self) -> None:
        with self.entry.writing() as writer:
            self.compute(writer, *(task.entry for task in self.inputs()))


class Request(AnalysisTask):
    """A task that users name.

    Luigi prints a traceback for an error during scheduling. So a request that cannot be planned
    is scheduled alone, and fails with its one-line error when it runs.
    """

    def plan(self) -> list[Any]:
        """Checks the settings and gives the tasks that must run first."""
        raise NotImplementedError

    def is_done(self) -> bool:
        raise NotImplementedError

    def finish(self) -> None:
        raise NotImplementedError

    def outcome(self) -> str:
        """What to tell the user once it is done."""
        raise NotImplementedError

    def salvage(self) -> bool:
        """After a failure: finishes what it can, and says whether there is an outcome to tell."""
        return False

    def requires(self) -> list[Any]:
        try:
            return self.plan()
        except USER_ERRORS:
            return []

    def complete(self) -> bool:
        try:
            self.plan()
            return self.is_done()
        except USER_ERRORS:
            return False

    def run(self) -> None:
        self.plan()
        self.finish()
