"""The progress of each running `index`, where another process can read it."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from videograph.data.files import scratch_folder
from videograph.data.locks import sweep

_FILE_NAME = "progress.json"


@dataclass(frozen=True)
class RunProgress:
    path: str  # that is being indexed
    kind: str  # picture, and then speech
    done: int  # videos, the failed ones included
    total: int
    share: float  # of the bytes, 0 to 1
    current: list[str]  # the videos that are being analysed


Publisher = Callable[[RunProgress], None]


@contextmanager
def publishing(library: Path) -> Iterator[Publisher]:
    with scratch_folder(library) as scratch:

        def publish(progress: RunProgress) -> None:
            draft = scratch / "draft"
            draft.touch(0o600)
            draft.write_text(json.dumps(asdict(progress)), "ascii")
            draft.replace(scratch / _FILE_NAME)

        yield publish


def running(library: Path) -> list[RunProgress]:
    sweep(library)  # a run that was killed is not running
    runs = []
    for path in library.glob(f".partial-*/{_FILE_NAME}"):
        with suppress(FileNotFoundError):  # it has just ended
            runs.append(RunProgress(**json.loads(path.read_bytes())))
    return runs
