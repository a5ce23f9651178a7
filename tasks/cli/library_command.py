"""`videograph library`: what each place holds, and forgetting one."""

from json import dumps
from pathlib import Path

from videograph.data.cache.eviction import format_size
from videograph.data.errors import InputError
from videograph.data.library.contents import FolderStatus
from videograph.data.library.store import Library
from videograph.data.text import printable
from videograph.pipeline.options import DEFAULT_LIBRARY

_COLUMNS = "{:>8}{:>8}{:>11}{:>12}{:>8}  {}"


def library_command(
    library: str = DEFAULT_LIBRARY, action: str = "", path: str = "", json: bool = False
) -> str:
    store = Library(Path(library))
    if not action:
        return _as_json(store) if json else _as_text(store)
    if action != "forget" or not path:
        raise InputError("the only action is to forget a place; write 'library forget PATH'")
    count = store.forget(Path(path))
    return dumps({"format": 1, "forgotten": count}) if json else f"Forgot {_counted(count)}."


def _as_json(library: Library) -> str:
    places = [status.as_document() for status in library.folders()]
    running = [vars(run) for run in library.runs()]
    head = {"format": 1, "library": str(library.folder), "bytes": library.size_bytes()}
    return dumps(head | {"places": places, "indexing": running})


def _as_text(library: Library) -> str:
    folders = library.folders()
    lines = [f"{printable(library.folder)}: {format_size(library.size_bytes())}"]
    if folders:
        lines.append(_COLUMNS.format("hours", "files", "size", "in library", "failed", "place"))
        lines += map(_row, folders)
    else:
        lines.append("It is empty. Add videos with 'videograph index PATH'.")
    for status in folders:
        lines += [f"{printable(path)} failed: {cause}" for path, cause in status.failures.items()]
    lines += [
        f"Indexing the {run.kind} of {printable(run.path)}: {run.done} of {_counted(run.total)}"
        for run in library.runs()
    ]
    return "\n".join(lines)


def _row(status: FolderStatus) -> str:
    place = status.location.as_text()
    if status.awaiting_speech:
        place += f" ({_counted(status.awaiting_speech)} not listened to)"
    sizes = map(format_size, (status.video_bytes, status.library_bytes))
    hours = f"{status.seconds / 3600:.2f}"
    return _COLUMNS.format(hours, status.files, *sizes, len(status.failures), place)


def _counted(files: int) -> str:
    return f"{files} file{'s' * (files != 1)}"
