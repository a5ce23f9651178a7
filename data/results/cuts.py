"""The cut that a result folder holds, with the user's corrections."""

import json
from dataclasses import dataclass
from pathlib import Path

from videograph.data.errors import InputError
from videograph.data.records.cut import FORMAT, Corrections, Cut, Piece

CUT_FILE = ".cut.json"


@dataclass(frozen=True)
class StoredCut:
    cut: Cut
    key: str = ""  # of all that it was chosen from

    def as_text(self) -> str:
        return json.dumps(self.cut.as_document() | {"key": self.key}, indent=1) + "\n"


def read_cut(folder: str | Path) -> StoredCut:
    """A damaged file is an error, since going on would lose the corrections in it."""
    path = Path(folder, CUT_FILE)
    try:
        document = json.loads(path.read_bytes())
        if document["format"] > FORMAT:
            raise InputError(f"{str(path)!r} is from a later release; upgrade VideoGraph")
        return StoredCut(Cut.from_document(document), document["key"])
    except (FileNotFoundError, NotADirectoryError):
        return StoredCut(Cut())
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"the corrections in {str(path)!r} are damaged; restore that file, or delete it"
        ) from error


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
