"""Luigi's parameters for the options in `pipeline/options.py`."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

import luigi

from videograph.pipeline.option_types import SWITCH, Option, options_of

TaskClass = TypeVar("TaskClass", bound=type)


class OptionParameter(luigi.Parameter):
    def __init__(self, option: Option) -> None:
        default = {} if option.required else {"default": option.default}
        description = option.description.replace("%", "%%")  # argparse formats it
        super().__init__(description=description, positional=False, **default)
        self.option = option

    def parse(self, text: str) -> Any:
        return self.option.parse(text)

    def normalize(self, value: Any) -> Any:
        is_empty = isinstance(value, str) and not value
        return self.option.kind.empty if is_empty else self.option.accept(value)

    def serialize(self, value: Any) -> str:
        return json.dumps(value) if isinstance(value, tuple) else str(value)


class SwitchParameter(luigi.BoolParameter, OptionParameter):
    """A flag that takes no value."""


def with_options(*groups: type) -> Callable[[TaskClass], TaskClass]:
    """Gives a task one parameter for each option of some groups."""

    def add_parameters(task_class: TaskClass) -> TaskClass:
        for option in options_of(*groups).values():
            parameter = (SwitchParameter if option.kind is SWITCH else OptionParameter)(option)
            parameter.__set_name__(task_class, option.luigi_name)
            setattr(task_class, option.luigi_name, parameter)
        return task_class

    return add_parameters
