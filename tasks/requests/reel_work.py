"""Bringing a reel's results up to date, once its clips are analysed."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from videograph.data.access import Readers
from videograph.data.cache.entries import make_key
from videograph.data.length import Length
from videograph.data.records.cut import Corrections, Cut, Piece
from videograph.data.results.cuts import CUT_FILE, StoredCut, read_cut
from videograph.data.results.folder import ResultFolder
from videograph.data.results.receipt import Receipt
from videograph.pipeline.exports.formats import REEL_FORMATS
from videograph.pipeline.exports.reel import Reel
from videograph.pipeline.reel import selection
from videograph.tasks.requests.reel_clips import ClipStages, levels_of
from videograph.tasks.requests.summarize import Summarize


class ReelWork:
    """`given` are this run's corrections, by content. `failures` are causes, by path."""

    def __init__(
        self,
        request: Summarize,
        name: str,
        folder: ResultFolder,
        clips: Sequence[ClipStages],
        given: Mapping[str, Corrections],
        failures: Mapping[Path, str],
    ) -> None:
        self._request, self._name, self._folder = request, name, folder
        self._clips = sorted(clips, key=lambda clip: (clip.recorded_at, clip.name))
        self._given, self._failures = given, failures
        self._stored = read_cut(folder.path)
        self._corrections = self._stored.cut.corrections_after(given, request.reset)

    def make(self, receipt: Receipt) -> None:
        """`receipt` says what the reel is made from. Its formats are filled in here."""
        request, folder, keys = self._request, self._folder, self._keys
        stale = list(keys) if request.force else folder.stale_names(keys)
        request.check_ffmpeg(stale)
        for clip in self._clips:
            folder.check_spares(clip.path, list(keys))
        readers = Readers.of(p for c in self._clips for p in c.chooser.source_paths)
        cut = Cut(self._pieces(), self._corrections)
        clips = [clip.for_export() for clip in self._clips]
        query = request.clean_query or None
        reel = Reel(self._name, query, cut, clips, self._failures, list(keys), request.short_side)
        reel = replace(reel, folder=folder.path)
        with folder.drafting() as drafts:
            for name in stale:
                if cut.pieces or not REEL_FORMATS[name].needs_shots:
                    REEL_FORMATS[name].write(reel, drafts / name, request.report)
            for clip in self._clips:
                clip.chooser.source.check_unchanged()
            receipt = replace(receipt, edition=uuid.uuid4().hex)
            records = {CUT_FILE: StoredCut(cut, self._cut_key(self._corrections)).as_text()}
            folder.publish(drafts, {name: keys[name] for name in stale}, readers, receipt, records)
        folder.restrict(readers)

    def _pieces(self) -> tuple[Piece, ...]:
        request, stored = self._request, self._stored
        if stored.key == self._cut_key(self._corrections) and not request.force:
            return stored.cut.pieces  # another machine might choose a little differently
        is_only_a_drop = (
            stored.key == self._cut_key(stored.cut.corrections)
            and not request.reset
            and any(made.drop for made in self._given.values())
            and not any(made.keep for made in self._given.values())
        )
        earlier = stored.cut if is_only_a_drop else Cut()
        candidates = [
            clip.candidate(
                level,
                self._corrections.get(clip.content, Corrections()),
                earlier.spans_of(clip.content),
            )
            for clip, level in zip(self._clips, levels_of(self._clips).tolist(), strict=True)
        ]
        return selection.select_pieces(candidates, Length.parse(request.length))

    def _cut_key(self, corrections: Mapping[str, Corrections]) -> str:
        inputs = [(clip.chooser, corrections.get(clip.content)) for clip in self._clips]
        return make_key(selection.VERSION, self._request.key_of(inputs))

    @cached_property
    def _keys(self) -> dict[str, str]:
        """For each format that is asked for or already there, the key of all that shapes it."""
        request = self._request
        names = [*request.asked_formats, *self._folder.present_exports()]
        basis = self._cut_key(self._corrections), request.recipe, [c.name for c in self._clips]
        sources = [(str(clip.path), clip.recorded_at) for clip in self._clips]
        described = sources, list(self._failures.values())
        return {
            name: make_key(
                kind.version,
                basis,
                request.short_side if kind.is_video else described,
                kind.plays_video and "reel.mp4" in names,
            )
            for name, kind in REEL_FORMATS.items()
            if name in names
        }
