"""What the tasks share: their settings, the cache, and how a user's mistake is reported."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import luigi

from videograph.data.cache.entries import (
    DamagedEntryError,
    Entry,
    EntryWriter,
    default_folder,
    make_key,
)
from videograph.data.cache.eviction import DEFAULT_LIMIT, parse_size, prune
from videograph.data.files import check_writable, sweep
from videograph.data.locks import claim
from videograph.models.runtime.backend import Backend
from videograph.pipeline.vision.encoders import (
    AnyDetector,
    backend_for,
    check_region_count,
    choose_detector,
)
from videograph.tasks.config import configured_values
from videograph.tasks.defaults import USER_ERRORS
from videograph.tasks.stages.parameters import CountParameter, PathParameter

_MAX_REPAIRS = 3  # of one entry

Value = TypeVar("Value")


class AnalysisTask(luigi.Task):
    """Holds the settings that decide how videos are analysed."""

    cache = PathParameter(default=str(default_folder()), description="folder for stage results")
    device = luigi.Parameter(default="auto", description="auto, cpu or cuda")
    precision = luigi.Parameter(default="auto", description="auto (the fastest) or fp32")
    regions = CountParameter(default=16, description="objects kept in each frame, up to 36")
    every_frame = luigi.BoolParameter(
        description="run both encoders on every sample, as the paper does"
    )
    detector = luigi.Parameter(default="owlvit", description="owlvit or bottom-up")
    detector_weights = PathParameter(default="", description="for bottom-up: the checkpoint")
    detector_classes = PathParameter(default="", description="its class names, one a line")
    detector_config = PathParameter(default="", description="a detectron2 C4 config, if not VG's")
    detector_proposals = CountParameter(default=300, description="regions that it classifies")

    activity: ClassVar[str] = ""  # for the progress display
    cost: ClassVar[float] = 0  # time, relative to other tasks

    @property
    def backend(self) -> Backend:
        return backend_for(self.device, self.precision)

    @property
    def region_detector(self) -> AnyDetector:
        files = self.detector_weights, self.detector_classes, self.detector_config
        return choose_detector(
            self.backend, self.detector, *files, self.detector_proposals, Path(self.cache)
        )

    def report(self, share: float) -> None:
        self.trigger_event(luigi.Event.PROGRESS, self, share)

    def with_repairs(self, work: Callable[[], Value]) -> Value:
        """Does the work, first making again any entry that turns out damaged or evicted."""
        repairs: Counter[Entry] = Counter()
        while True:
            try:
                return work()
            except DamagedEntryError as error:
                makers = (task for task in self.upstream() if task.makes(error.entry))
                repairs[error.entry] += 1
                if repairs[error.entry] > _MAX_REPAIRS or (maker := next(makers, None)) is None:
                    raise
                maker.remake(error.entry)

    def upstream(self) -> list["Stage"]:
        found: dict[str, AnalysisTask] = {}
        waiting = list(self.deps())
        while waiting:
            if (task := waiting.pop()).task_id not in found:
                found[task.task_id] = task
                waiting += task.deps()
        return [task for task in found.values() if isinstance(task, Stage)]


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

    def makes(self, entry: Entry) -> bool:
        return entry.key == self.entry.key

    def requires(self) -> list[Any]:
        return self.inputs()

    def output(self) -> luigi.LocalTarget:
        return luigi.LocalTarget(self.entry.path)

    def run(self) -> None:
        self.remake(self.entry)

    def remake(self, wanted: Entry) -> None:
        def write() -> None:
            # Another run may be making the same result. Then this one waits, and uses that.
            with claim(Path(self.cache), self.entry.key):
                if not wanted.exists():
                    with self.entry.writing() as writer:
                        self.compute(writer, *(task.entry for task in self.inputs()))

        self.with_repairs(write)


class Request(AnalysisTask):
    """A task that users name.

    Luigi prints a traceback for an error during scheduling. So a request that cannot be planned
    is scheduled alone, and fails with its one-line error when it runs.
    """

    cache_limit = luigi.Parameter(default=DEFAULT_LIMIT, description="such as 500MB or 20GB")

    @classmethod
    def get_param_values(cls, params: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        return super().get_param_values(params, args, configured_values(cls) | kwargs)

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

    def check_settings(self) -> None:
        backend_for(self.device, self.precision)
        check_region_count(self.regions)
        parse_size(self.cache_limit, "--cache-limit")
        check_writable(Path(self.cache), "--cache")
        sweep(Path(self.cache))

    def trim_cache(self) -> None:
        prune(Path(self.cache), parse_size(self.cache_limit, "--cache-limit"))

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
        self.with_repairs(self.finish)
