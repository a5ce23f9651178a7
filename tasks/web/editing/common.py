"""What the routes of a summary and of the reel share: reading an edit, and offering the exports."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from starlette.responses import FileResponse

from videograph.data.errors import InputError
from videograph.data.results.cuts import CutChangedError
from videograph.tasks.requests.base import Request
from videograph.tasks.requests.open_cut import OpenCut, exported_file
from videograph.tasks.web.errors import ConflictError
from videograph.tasks.web.routing import Call

Value = TypeVar("Value")
Opened = TypeVar("Opened", bound=OpenCut)

_LONGEST_SECONDS = 1e8  # more than any video has
_SHORTEST_SECONDS = 0.001  # less than any frame lasts


class Fields:
    """The values that a request sent, each checked as it is read."""

    def __init__(self, call: Call) -> None:
        self._body = call.body

    def seconds(self, name: str) -> float:
        value = self._body.get(name)
        if not (isinstance(value, int | float) and 0 <= value < _LONGEST_SECONDS):
            raise _refusal(name)
        return float(value)

    def span(self) -> tuple[float, float]:
        start, end = self.seconds("start"), self.seconds("end")
        if end - start < _SHORTEST_SECONDS:
            raise _refusal("end")
        return start, end

    def of_type(self, name: str, kind: type[Value]) -> Value:
        if type(value := self._body.get(name)) is not kind:
            raise _refusal(name)
        return value

    def one_of(self, name: str, choices: Collection[str]) -> Any:
        if (value := self.of_type(name, str)) not in choices:
            raise _refusal(name)
        return value


def _refusal(name: str) -> InputError:
    return InputError(f"the request's {name} is missing or wrong; reload the page")


def task_values(kind: type[Request], **given: Any) -> dict[str, Any]:
    """Every parameter, with those from the settings file, so that a child runs the same task."""
    return dict(kind.get_param_values(kind.get_params(), [], given)) | given


@contextmanager
def as_seen(cut: OpenCut, revision: str) -> Iterator[None]:
    """For work on the cut that the page showed. Any other is a conflict."""
    try:
        cut.expect(revision)
        yield
    except CutChangedError as error:
        raise ConflictError(str(error)) from None


def apply_edit(
    call: Call, cut: Opened, actions: Mapping[str, Callable[[Opened, Fields], None]]
) -> None:
    fields = Fields(call)
    actions = {"undo": lambda cut, _: cut.undo(), "redo": lambda cut, _: cut.redo(), **actions}
    with as_seen(cut, fields.of_type("revision", str)):
        actions[fields.one_of("action", actions)](cut, fields)


def described(cut: OpenCut, formats: Collection[str]) -> dict[str, Any]:
    """`exports` has the path of each format whose file holds this very cut."""
    exports = {}
    for name in formats:
        with suppress(InputError):
            exports[name] = str(exported_file(cut.folder, name))
    return {
        "revision": cut.stored.revision,
        "folder": str(cut.folder),
        "formats": list(formats),
        "exports": exports,
        **cut.possible_steps(),
    }


def download(call: Call, cut: OpenCut, formats: Collection[str], stem: str) -> FileResponse:
    if (name := call.path["format"]) not in formats:
        raise _refusal("format")
    with as_seen(cut, call.query.get("revision", "")):
        file_name = f"{stem}.{name}".encode(errors="replace").decode()
        return FileResponse(exported_file(cut.folder, name), filename=file_name)
