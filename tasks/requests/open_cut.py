"""A stored cut that a person has open: its revision, its undo, and its exported files."""

from pathlib import Path

from videograph.data.access import Readers
from videograph.data.errors import InputError
from videograph.data.results.cuts import CutChangedError, StoredCut, read_cut
from videograph.data.results.folder import is_in_place
from videograph.data.results.history import History
from videograph.data.results.receipt import read_receipt


class OpenCut:
    """It is opened afresh for each edit, so it always starts from what is on disk."""

    def __init__(self, folder: Path, history: History, readers: Readers) -> None:
        self.folder, self._history, self._readers = folder, history, readers
        self.stored = read_cut(folder)

    def expect(self, revision: str) -> None:
        """An edit is made only to the cut that its author saw."""
        if revision != self.stored.revision:
            raise CutChangedError

    def undo(self) -> None:
        self.stored = self._history.step(self.folder, self.stored, True, self._readers)

    def redo(self) -> None:
        self.stored = self._history.step(self.folder, self.stored, False, self._readers)

    def possible_steps(self) -> dict[str, bool]:
        return self._history.possible_steps(self.folder, self.stored.revision)

    def _save(self, edited: StoredCut) -> None:
        if edited.revision != self.stored.revision:
            self._history.save(self.folder, self.stored, edited, self._readers)
            self.stored = edited


def exported_file(folder: Path, name: str) -> Path:
    """The file of one format, only if it holds the cut that is stored now."""
    receipt, path = read_receipt(folder), folder / name
    if name in receipt.edited and path.exists():
        raise InputError(
            f"{str(path)!r} was edited by hand, so it was kept; rename it, then export again"
        )
    export = receipt.exports.get(name)
    if not (receipt.recipe and export and export["files"] and is_in_place(folder, export)):
        raise InputError(f"{name} is not up to date; export it again")
    return path
