"""The cut that a result folder holds, with the user's corrections."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from videograph.data.access import Readers
from videograph.data.cache.entries import make_key
from videograph.data.errors import InputError
from videograph.data.files import write_text
from videograph.data.locks import claim
from videograph.data.records.cut import FORMAT, Corrections, Cut, Piece
from videograph.data.results.receipt import RECEIPT, read_receipt

CUT_FILE = ".cut.json"


@dataclass(frozen=True)
class StoredCut:
    cut: Cut
    key: str = ""  # of all that it was chosen from
    length: str = ""  # the --length that it was chosen for; format 1 did not say

    @property
    def revision(self) -> str:
        """Changes with the pieces and the corrections, and not with an export of them."""
        corrections = {source: vars(made) for source, made in self.cut.corrections.items()}
        return make_key(list(map(vars, self.cut.pieces)), corrections)

    def as_text(self) -> str:
        return json.dumps(self.cut.as_document() | {"key": self.key, "length": self.length}) + "\n"


class CutChangedError(InputError):
    def __init__(self) -> None:
        super().__init__("the cut was changed in another tab or by a command; look at it again")


def read_cut(folder: str | Path) -> StoredCut:
    """A damaged file is an error, since going on would lose the corrections in it."""
    path = Path(folder, CUT_FILE)
    try:
        document = json.loads(path.read_bytes())
        if document["format"] > FORMAT:
            raise InputError(f"{str(path)!r} is from a later release; upgrade VideoGraph")
        return StoredCut(Cut.from_document(document), document["key"], document.get("length", ""))
    except (FileNotFoundError, NotADirectoryError):
        return StoredCut(Cut())
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"the corrections in {str(path)!r} are damaged; restore that file, or delete it"
        ) from error


def check_revision(folder: Path, revision: str) -> None:
    if read_cut(folder).revision != revision:
        raise CutChangedError


@contextmanager
def holding_cut(folder: Path) -> Iterator[None]:
    """Whoever replaces a cut holds it meanwhile, and first checks the revision that they read."""
    with claim(folder.parent, f"cut of {folder.name}"):
        yield


def save_edit(folder: Path, revision: str, edited: StoredCut, readers: Readers) -> None:
    """Replaces that revision of the cut. The next run finds the folder's files to be stale."""
    with holding_cut(folder):
        check_revision(folder, revision)
        if (receipt := read_receipt(folder)).recipe:
            stale = replace(receipt, recipe="")
            write_text(folder / RECEIPT, stale.as_text(), folder.parent, readers)
        write_text(folder / CUT_FILE, edited.as_text(), folder.parent, readers)


@dataclass(frozen=True)
class EarlierSummary:
    """All that is known of a result with a receipt of format 1: what its summary.json says."""

    video: str
    duration_seconds: float
    query: str | None
    shots: list[tuple[float, float, float]]  # start, end and score

    @classmethod
    def read(cls, folder: Path) -> "EarlierSummary | None":
        try:
            document = json.loads((folder / "summary.json").read_bytes())
            shots = [(shot["start"], shot["end"], shot["score"]) for shot in document["shots"]]
            video = document["video"]
            return cls(video["path"], video["duration"], document["query"], shots)
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def as_cut(self, source: str) -> Cut:
        """Its corrections were not stored, so every shot is taken to be one."""
        corrections = Corrections.inherited([(start, end) for start, end, _ in self.shots])
        return Cut(tuple(Piece(source, *shot) for shot in self.shots), {source: corrections})
