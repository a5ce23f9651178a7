"""Editing a video's summary by hand. It is the one that `SummarizeVideo` has under `--out`."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Concatenate, ParamSpec

from videograph.data.cache.content import NotHashedError
from videograph.data.cache.entries import DamagedEntryError, Entry, make_key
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
from videograph.tasks.stages.vision import Probe

_ANALYSES_KEPT = 3  # in memory; that of a four-hour video takes about 100 MB

Details = ParamSpec("Details")


@dataclass(frozen=True)
class Analysis:
    """What editing reads from the cache. Edits do not change it, so it is kept between them."""

    key: str
    editor: Editor
    frames: Entry
    aspect_ratio: float


_analyses: dict[str, Analysis] = {}  # by key, the latest last
_analyses_lock = threading.Lock()


class PrepareSummary(SummarizeVideo):
    """Makes what editing needs. A summary that is there stays as it is, whatever its options."""

    activity, cost = "Choosing the pieces", 1

    def plan(self) -> list[Any]:
        needed = super().plan()
        return _material_stages(work.chooser) if (work := self.work()).has_cut else needed

    def finish(self) -> None:
        if (work := self.work()).has_cut:
            build_here(_material_stages(work.chooser))
            self.with_repairs(lambda: _analysis_of(work.chooser), [work.chooser])
        else:
            super().finish()

    def is_done(self) -> bool:
        return False  # only reading the cache shows that it is whole


class OpenSummary(OpenCut):
    def __init__(self, work: VideoWork, analysis: Analysis, history: History, length: str) -> None:
        super().__init__(work.folder.path, history, work.readers)
        self.analysis, self.editor = analysis, analysis.editor
        self.content = str(work.chooser.content)
        self._default_length = length

    @classmethod
    def of(cls, request: SummarizeVideo, history: History) -> "OpenSummary | None":
        """None until `PrepareSummary` has run. It reads no video, and runs no model."""
        request.check()
        try:
            with inspecting():
                work = request.work()
                is_ready = work.has_cut and (
                    _material_key(work.chooser) in _analyses
                    or all(stage.complete() for stage in _material_stages(work.chooser))
                )
            if is_ready:
                return cls(work, _analysis_of(work.chooser), history, request.length)
        except (NotHashedError, DamagedEntryError):
            pass
        return None

    @property
    def corrections(self) -> Corrections:
        return self.stored.cut.corrections_of(self.content)

    @property
    def length(self) -> str:
        """What it was chosen for. Where an earlier release did not store that, its duration."""
        if isinstance(made := self.corrections, Edits):
            return made.length
        stored = "" if made.is_inherited else self.stored.length
        return stored or f"{math.ceil(self.stored.cut.duration_seconds)}s"

    @property
    def budget_seconds(self) -> float | None:
        return Length.parse(self.length).budget_seconds(self.editor.duration_seconds)

    def edit(
        self,
        change: Callable[Concatenate[Draft, Details], Draft],
        *details: Details.args,
        **named: Details.kwargs,
    ) -> None:
        """Takes one of the editor's methods, and what it needs beside the draft."""
        if (draft := change(before := self._draft(), *details, **named)) != before:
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
    return [chooser.clone(Probe), *stages_in(chooser.sources)]


def _material_key(chooser: SelectShots) -> str:
    return make_key(chooser.key_of(chooser.sources))


def _analysis_of(chooser: SelectShots) -> Analysis:
    key, sources = _material_key(chooser), chooser.sources
    with _analyses_lock:
        if key in _analyses:
            _analyses[key] = _analyses.pop(key)
        else:
            shape = chooser.clone(Probe).load().aspect_ratio
            _analyses[key] = Analysis(key, Editor(sources.load()), sources.frames.entry, shape)
        for oldest in list(_analyses)[:-_ANALYSES_KEPT]:
            del _analyses[oldest]
        return _analyses[key]


def loaded_analysis(key: str) -> Analysis | None:
    return _analyses.get(key)
