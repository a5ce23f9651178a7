"""A stage is one cached result for one video, keyed by all that its `compute` is given."""

import dataclasses
import inspect
import socket
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar, get_args, get_type_hints

import luigi

from videograph.data.access import Readers
from videograph.data.cache.content import SourceFile
from videograph.data.cache.entries import DamagedEntryError, Entry, make_key
from videograph.data.locks import claim
from videograph.models.detection.patch_detector import PatchDetector
from videograph.models.embedding.clip import Clip
from videograph.models.runtime.backend import Backend
from videograph.pipeline.options import AnalysisOptions, DetectorOptions
from videograph.pipeline.vision.encoders import (
    AnyDetector,
    backend_for,
    choose_detector,
    clip_on,
    detector_on,
)
from videograph.tasks.parameters import with_options

_MAX_REPAIRS = 3  # of one entry, in one task
_UNKEYED_ARGUMENTS = ("writer", "progress")

Record = TypeVar("Record")
Value = TypeVar("Value")


@with_options(AnalysisOptions, DetectorOptions)
class AnalysisTask(luigi.Task):
    """Holds the options that decide how videos are analysed."""

    # A Luigi worker gives up on a task that another worker holds. With this in their ids, two
    # runs never wait on each other's tasks. They share work through the cache and `VideoJob`.
    runner = luigi.Parameter(default=f"{socket.gethostname()}-{uuid.uuid4().hex[:8]}")

    activity: str = ""  # for the progress display
    cost: ClassVar[float] = 0  # time, relative to other tasks

    @classmethod
    @cache  # Luigi would search the class again each time that it makes a task
    def get_params(cls) -> Any:
        return super().get_params()

    @property
    def backend(self) -> Backend:
        return backend_for(self.device, self.precision)

    @property
    def clip(self) -> Clip:
        return clip_on(self.backend)

    @property
    def frame_encoder(self) -> PatchDetector:
        """It embeds the frames, whichever detector gives the regions."""
        return detector_on(self.backend)

    @property
    def region_detector(self) -> AnyDetector:
        return self.detector_named(self.detector)

    def detector_named(self, name: str) -> AnyDetector:
        files = self.detector_weights, self.detector_classes, self.detector_config
        return choose_detector(
            self.backend, name, *files, self.detector_proposals, Path(self.cache)
        )

    def report(self, share: float) -> None:
        self.trigger_event(luigi.Event.PROGRESS, self, share)

    def key_of(self, value: Any) -> Any:
        """What stands for a value in a cache key.

        A model has an `identity`. With it goes the precision that was asked for, and not the one
        that this machine chose, so that unlike machines share their results.
        """
        if isinstance(value, Stage):
            return value.entry.key
        if isinstance(value, SourceFile):
            return value.content
        if hasattr(value, "identity"):
            return [value.identity, self.precision]
        if isinstance(value, list | tuple) or dataclasses.is_dataclass(value):
            return list(map(self.key_of, _members(value)))
        return value

    def upstream(self) -> list["Stage[Any]"]:
        """Every stage that this task builds on."""
        return stages_behind(self.deps())

    def with_repairs(self, work: Callable[[], Value], stages: Sequence[Any] = ()) -> Value:
        """Does the work, first making again any entry that turns out damaged or evicted.

        `stages` are those that the work reads, if they are not this task's requirements.
        """
        repairs: Counter[Entry] = Counter()
        while True:
            try:
                return work()
            except DamagedEntryError as error:
                known = stages_behind(list(stages)) if stages else self.upstream()
                makers = (task for task in known if task.entry.key == error.entry.key)
                repairs[error.entry] += 1
                if repairs[error.entry] > _MAX_REPAIRS or (maker := next(makers, None)) is None:
                    raise
                maker.remake(error.entry)


class Stage(AnalysisTask, Generic[Record]):
    """Subclasses write a static `compute`, whose arguments are the stage's inputs.

    An argument is the task's property or parameter of that name. One whose type is a stage, and
    that has no such property, is that stage for the same video. The key is made of all of them, so
    nothing can shape the result without being in it, and it is known before anything has run.

    `compute` returns the record, or else fills an argument named `writer`. It may take `progress`.
    """

    video = luigi.Parameter()
    content = luigi.Parameter(description="the hash of the video's bytes")

    stage: ClassVar[str]  # its folder in the cache
    version: ClassVar[int]  # raise it when the same inputs give another result
    compute: ClassVar[Callable[..., Any]]
    _record_type: ClassVar[type]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for base in vars(cls).get("__orig_bases__", ()):
            if get_args(base) and not isinstance(get_args(base)[0], TypeVar):
                cls._record_type = get_args(base)[0]

    @property
    def source(self) -> SourceFile:
        return SourceFile(Path(self.video), self.content, Path(self.cache))

    @cached_property
    def arguments(self) -> dict[str, Any]:
        return {
            name: self.clone(stage) if stage else getattr(self, name)
            for name, stage in self._signature().items()
            if name not in _UNKEYED_ARGUMENTS
        }

    @cached_property
    def entry(self) -> Entry:
        inputs = self.key_of(list(self.arguments.values()))
        key = make_key(self.stage, self.version, self.content, inputs)
        return Entry(Path(self.cache), self.stage, key)

    @cached_property
    def source_paths(self) -> set[Path]:
        """The user's files that it is made from: the video, and perhaps its subtitles."""
        files = _found_in(list(self.arguments.values()), SourceFile)
        earlier = (stage.source_paths for stage in self.inputs())
        return {Path(self.video), *(file.path for file in files)}.union(*earlier)

    @property
    def readers(self) -> Readers:
        return Readers.of(self.source_paths)

    def load(self) -> Record:
        return self.entry.load(self._record_type)

    def inputs(self) -> list["Stage[Any]"]:
        return list(stages_in(list(self.arguments.values())))

    def requires(self) -> list[Any]:
        return self.inputs()

    def output(self) -> luigi.LocalTarget:
        return luigi.LocalTarget(self.entry.path)

    def run(self) -> None:
        self.remake(self.entry)

    def remake(self, wanted: Entry) -> None:
        """Makes the result, unless `wanted`, which is the entry or one beside it, is there."""

        def write() -> None:
            # Another run may be making the same result. Then this one waits, and uses that.
            with claim(Path(self.cache), self.entry.key):
                if wanted.exists():
                    return
                with self.entry.for_readers(self.readers).writing() as writer:
                    given = self.arguments | {"writer": writer, "progress": self.report}
                    record = type(self).compute(*(given[name] for name in self._signature()))
                    if record is not None:
                        writer.put_record(record)

        self.with_repairs(write)

    @classmethod
    @cache
    def _signature(cls) -> dict[str, type | None]:
        """The arguments of `compute`, each with the stage to clone for it, if there is one."""
        hints = get_type_hints(cls.compute)

        def stage_for(name: str) -> type | None:
            is_chosen = isinstance(getattr(cls, name, None), property | cached_property)
            is_stage = isinstance(hints[name], type) and issubclass(hints[name], Stage)
            return hints[name] if is_stage and not is_chosen else None

        return {name: stage_for(name) for name in inspect.signature(cls.compute).parameters}


def stages_in(value: Any) -> Iterator[Stage[Any]]:
    """The stages in a list or a dataclass, at any depth."""
    return _found_in(value, Stage)


def _found_in(value: Any, kind: type[Value]) -> Iterator[Value]:
    if isinstance(value, kind):
        yield value
    elif isinstance(value, list | tuple) or dataclasses.is_dataclass(value):
        for member in _members(value):
            yield from _found_in(member, kind)


def stages_behind(tasks: list[Any]) -> list[Stage[Any]]:
    """The stages among these tasks, and all that they build on."""
    found: dict[str, Any] = {}
    waiting = list(tasks)
    while waiting:
        if (task := waiting.pop()).task_id not in found:
            found[task.task_id] = task
            waiting += task.deps()
    return [task for task in found.values() if isinstance(task, Stage)]


def _members(group: Any) -> list[Any]:
    if isinstance(group, list | tuple):
        return list(group)
    return [getattr(group, field.name) for field in dataclasses.fields(group)]
