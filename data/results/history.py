"""Undo and redo of the edits to stored cuts. It lasts as long as the process."""

import threading
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from videograph.data.access import Readers
from videograph.data.errors import InputError
from videograph.data.results.cuts import StoredCut, check_revision, save_edit

_MOST_STEPS = 200  # that can be undone


@dataclass
class _Steps:
    earlier: list[StoredCut] = field(default_factory=list)  # the latest is last
    later: list[StoredCut] = field(default_factory=list)  # the next is last
    revision: str = ""  # that these lead from


class History:
    """A command's change clears a cut's steps, so that an undo never takes it back unseen."""

    def __init__(self) -> None:
        self._steps: dict[Path, _Steps] = defaultdict(_Steps)
        self._lock = threading.Lock()

    def save(self, folder: Path, before: StoredCut, after: StoredCut, readers: Readers) -> None:
        with self._lock:
            save_edit(folder, before.revision, after, readers)
            earlier = [*self._from(folder, before.revision).earlier, before]
            self._steps[folder] = _Steps(earlier[-_MOST_STEPS:], [], after.revision)

    def step(self, folder: Path, current: StoredCut, back: bool, readers: Readers) -> StoredCut:
        """Undoes or redoes one edit, and gives the cut that is then stored."""
        with self._lock:
            steps = self._from(folder, current.revision)
            ahead, behind = (steps.earlier, steps.later) if back else (steps.later, steps.earlier)
            if not ahead:
                check_revision(folder, current.revision)
                raise InputError(f"there is nothing to {'undo' if back else 'redo'}")
            save_edit(folder, current.revision, ahead[-1], readers)
            behind.append(current)
            steps.revision = ahead[-1].revision
            return ahead.pop()

    def possible_steps(self, folder: Path, revision: str) -> dict[str, bool]:
        steps = self._from(folder, revision)
        return {"undo": bool(steps.earlier), "redo": bool(steps.later)}

    def _from(self, folder: Path, revision: str) -> _Steps:
        steps = self._steps[folder]
        return steps if steps.revision == revision else _Steps()
