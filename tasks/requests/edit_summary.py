"""Editing a video's summary by hand. It is the one that `SummarizeVideo` has under `--out`."""

import math
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from videograph.data.cache.content import NotHashedError
from videograph.data.cache.entries import DamagedEntryError, make_key
from videograph.data.cache.inspection import inspecting
from videograph.data.length import Length
from videograph.data.records.cut import Corrections, Cut, Edits
from videograph.data.results.cuts import StoredCut, save_edit
from videograph.data.results.history import History
from videograph.pipeline.summary.editing import Draft, Editor
from videograph.tasks.requests.open_cut import OpenCut
from videograph.tasks.requests.summarize_video import SummarizeVideo
from videograph.tasks.requests.video_work import VideoWork
from videograph.tasks.running import build_here
from videograph.tasks.stages.base import stages_in
from videograph.tasks.stages.selection import SelectShots

_EDITORS_KEPT = 3  # in memory; one for four hours of video takes about 100 MB

_editors: dict[str, Editor] = {}  # by the key of their material, the latest last
_editors_lock = threading.Lock()


class PrepareSummary(SummarizeVideo):
    """Makes what editing needs. A summary that is there stays as it is, whatever its options."""

    activity, cost = "Choosing the pieces", 1

    def plan(self) -> list[Any]:
        needed = super().plan()
        return _material_stages(work.chooser) if (work := self.work()).has_cut else needed

    def finish(self) -> None:
        if (work := self.work()).has_cut:
            build_here(_material_stages(work.chooser))
            self.with_repairs(work.chooser.sources.load, [work.chooser])
        else:
            super().finish()

    def is_done(self) -> bool:
        return False  # only reading the cache shows that it is whole


class OpenSummary(OpenCut):
    def __init__(self, work: VideoWork, editor: Editor, history: History, length: str) -> None:
        super().__init__(work.folder.path, history, work.readers)
        self.editor, self.content = editor, str(work.chooser.content)
        self.material_key = _material_key(work.chooser)
        self._default_length = length

    @classmethod
    def of(cls, request: SummarizeVideo, history: History) -> "OpenSummary | None":
        """None until `PrepareSummary` has run. It reads no video, and runs no model."""
        request.check()
        try:
            with inspecting():
                work = request.work()
                is_ready = work.has_cut and (
                    _material_key(work.chooser) in _editors
                    or all(stage.complete() for stage in _material_stages(work.chooser))
                )
            if is_ready:
                return cls(work, _editor_for(work.chooser), history, request.length)
        except (NotHashedError, DamagedEntryError):
            pass
        return None

    @property
    def corrections(self) -> Corrections:
        return self.stored.cut.corrections_of(self.content)

    @property
    def length(self) -> str:
        """A cut of format 1 does not say what it was chosen for, so its duration stands in."""
        if isinstance(made := self.corrections, Edits):
            return made.length
        return self.stored.length or f"{math.ceil(self.stored.cut.duration_seconds)}s"

    @property
    def budget_seconds(self) -> float | None:
        return Length.parse(self.length).budget_seconds(self.editor.duration_seconds)

    def edit(self, change: Callable[[Editor, Draft], Draft]) -> None:
        if (draft := change(self.editor, before := self._draft())) != before:
            self._save(self._edited(draft))

    def approve(self) -> None:
        """Before an export, so that it and every later run take these very pieces."""
        if not isinstance(self.corrections, Edits):
            approved = self._edited(self._draft())
            save_edit(self.folder, self.stored.revision, approved, self._readers)
            self.stored = approved

    def start_over(self) -> None:
        """As --reset does, except that the sound track stays."""
        length = self._default_length
        draft = self.editor.fit(Draft((), Edits(length=length)), length)
        sound = Corrections(audio_track=self.corrections.audio_track)
        pieces = self.editor.pieces_of(draft, self.content)
        self._save(StoredCut(Cut(pieces, self._corrections_with(sound)), length=length))

    def _draft(self) -> Draft:
        edits = Edits.of(self.corrections, self.length)
        return self.editor.draft_of(self.stored.cut.spans_of(self.content), edits)

    def _edited(self, draft: Draft) -> StoredCut:
        edits = replace(draft.edits, pieces_key=make_key(draft.pieces))
        pieces = self.editor.pieces_of(draft, self.content)
        return StoredCut(Cut(pieces, self._corrections_with(edits)), length=edits.length)

    def _corrections_with(self, made: Corrections) -> dict[str, Corrections]:
        by_source = {**self.stored.cut.corrections, self.content: made}
        return {source: corrections for source, corrections in by_source.items() if corrections}


def _material_stages(chooser: SelectShots) -> list[Any]:
    return list(stages_in(chooser.sources))


def _material_key(chooser: SelectShots) -> str:
    return make_key(chooser.key_of(chooser.sources))


def _editor_for(chooser: SelectShots) -> Editor:
    key = _material_key(chooser)
    with _editors_lock:
        _editors[key] = _editors.pop(key) if key in _editors else Editor(chooser.sources.load())
        for oldest in list(_editors)[:-_EDITORS_KEPT]:
            del _editors[oldest]
        return _editors[key]
