"""Luigi's parameters for the options in `pipeline/options.py`."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

import luigi

from videograph.pipeline.option_types import SWITCH, Option, options_of

TaskClass = TypeVar("TaskClass", bound=type)


class OptionParameter(luigi.Parameter):
    option: Option

    def parse(self, text: str) -> Any:
        return self.option.parse(text)

    def normalize(self, value: Any) -> Any:
        is_empty = isinstance(value, str) and not value
        return self.option.kind.empty if is_empty else self.option.accept(value)

    def serialize(self, value: Any) -> str:
        return json.dumps(value) if isinstance(value, tuple) else str(value)


class SwitchParameter(luigi.BoolParameter, OptionParameter):
    """A flag that takes no value."""


def _parameter_for(option: Option) -> OptionParameter:
    kind = SwitchParameter if option.kind is SWITCH else OptionParameter
    default = {} if option.required else {"default": option.default}
    parameter = kind(description=option.description.replace("%", "%%"), **default)  # for argparse
    parameter.option = option
    return parameter


def with_options(*groups: type) -> Callable[[TaskClass], TaskClass]:
    """Gives a task one parameter for each option of some groups."""

    def add_parameters(task_class: TaskClass) -> TaskClass:
        for option in options_of(*groups).values():
            parameter = _parameter_for(option)
            parameter.__set_name__(task_class, option.luigi_name)
            setattr(task_class, option.luigi_name, parameter)
        return task_class

    return add_parameters
