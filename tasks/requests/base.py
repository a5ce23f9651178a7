"""A request is a task that users name."""

import time
from functools import cached_property
from pathlib import Path
from typing import Any

from videograph.data.cache.eviction import parse_size, prune
from videograph.data.cache.inspection import inspecting
from videograph.data.files import check_writable
from videograph.data.locks import sweep
from videograph.pipeline.options import LimitOptions
from videograph.pipeline.vision.encoders import backend_for, check_region_count
from videograph.tasks.errors import USER_ERRORS
from videograph.tasks.parameters import OptionParameter, with_options
from videograph.tasks.settings import applicable, command_settings
from videograph.tasks.stages.base import AnalysisTask

# Our own Luigi events.
NOTICE = "videograph.notice"  # with a line that the user should read
FOLDER_PROGRESS = "videograph.folder_progress"  # with the task, a line, and the share done

_TRIM_INTERVAL_SECONDS = 60


@with_options(LimitOptions)
class Request(AnalysisTask):
    """Luigi prints a traceback for an error during scheduling. So a request that cannot be planned
    is scheduled alone, and fails with its one-line error when it runs.
    """

    has_started = False  # in this process, with options that were right
    has_run = False  # to its end
    has_partial_outcome = False  # set when a run that failed still has an outcome to tell
    _trim_due_at = 0.0

    @classmethod
    def get_param_values(cls, params: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        options = [param.option for _, param in params if isinstance(param, OptionParameter)]
        settings = applicable(command_settings, options)
        configured = {o.luigi_name: settings[o.name] for o in options if o.name in settings}
        return super().get_param_values(params, args, configured | kwargs)

    def plan(self) -> list[Any]:
        """Checks the options, and gives the tasks that must run first."""
        raise NotImplementedError

    def is_done(self) -> bool:
        """It is asked after `check`, while the cache may only be inspected."""
        raise NotImplementedError

    def finish(self) -> None:
        raise NotImplementedError

    def outcome(self) -> str:
        """What to tell the user once it is done."""
        raise NotImplementedError

    def check(self) -> None:
        """Raises if an option is wrong."""
        self.plan()

    def check_settings(self) -> None:
        backend_for(self.device, self.precision)
        check_region_count(self.regions)
        if self.cache_limit:
            parse_size(self.cache_limit, "--cache-limit")
        check_writable(Path(self.cache), "--cache")

    @cached_property
    def notices(self) -> list[str]:
        return []

    def say(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)
            self.trigger_event(NOTICE, notice)

    def trim_cache(self) -> None:
        if self.cache_limit and Path(self.cache).is_dir():
            prune(Path(self.cache), parse_size(self.cache_limit, "--cache-limit"))

    def trim_cache_when_due(self) -> None:
        """Called between the videos of a long run, to keep the cache near its limit."""
        if self._trim_due_at and time.monotonic() < self._trim_due_at:
            return
        if self._trim_due_at:
            self.trim_cache()
        self._trim_due_at = time.monotonic() + _TRIM_INTERVAL_SECONDS

    def requires(self) -> list[Any]:
        try:
            return self.plan()
        except USER_ERRORS:
            return []

    def complete(self) -> bool:
        try:
            with inspecting():
                self.check()
                return self.is_done()
        except USER_ERRORS:
            return False

    def run(self) -> None:
        self.plan()
        self.has_started = True
        sweep(Path(self.cache))
        self.with_repairs(self.finish)
        self.has_run = True
