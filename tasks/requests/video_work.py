"""Bringing one video's results up to date: where they go, what is stale, and making it."""

import uuid
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from videograph.data.access import Readers
from videograph.data.cache.content import content_hash
from videograph.data.cache.entries import make_key
from videograph.data.cache.pictures import PICTURES
from videograph.data.results.archive import DONE, VideoState, signature_of
from videograph.data.results.cuts import (
    CUT_FILE,
    CutChangedError,
    EarlierSummary,
    StoredCut,
    check_revision,
    holding_cut,
    read_cut,
)
from videograph.data.results.folder import ResultFolder
from videograph.data.results.index import index_path
from videograph.data.results.receipt import read_receipt
from videograph.data.results.sources import Source
from videograph.pipeline.exports import stills
from videograph.pipeline.exports.formats import FORMATS
from videograph.pipeline.exports.index_page import link_to_index
from videograph.pipeline.exports.summary import Summary
from videograph.pipeline.media.probe import check_readable, probe
from videograph.pipeline.speech.voice import SOUND
from videograph.tasks.requests.summarize import Summarize
from videograph.tasks.requests.video_cut import CutChoice
from videograph.tasks.requests.video_notices import set_aside_notice
from videograph.tasks.running import build_here
from videograph.tasks.stages.base import Stage, stages_behind, stages_in
from videograph.tasks.stages.selection import SelectShots

_SAME_DURATION_SECONDS = 0.5  # headers and frames may differ by this much in one video
_ANOTHER_VIDEO = "earlier"  # stands for the unknown hash of a video that has been replaced


class VideoWork:
    """Only `make` changes any result. `name` is the video's path under `--out`."""

    def __init__(self, request: Summarize, video: Path, name: str, for_index: bool) -> None:
        check_readable(video)
        self._request, self._video, self._name, self._for_index = request, video, name, for_index
        self._archive = request.archive()
        self._sidecar_signature = self._archive.sidecars.signature(str(video))
        latest = self._identify()
        self._results = self._archive.names.choose(name, latest, self._has_duration)
        self.folder = ResultFolder(Path(request.out, self._results), Path(request.out))
        self._on_disk = read_cut(self.folder.path)
        earlier = self.folder.receipt.source
        self._source = earlier.seen_again(latest) if earlier else latest
        sidecars = self._archive.sidecars.with_hashes(str(video))
        self._choice = CutChoice(request, video, latest.content, sidecars, self._stored, for_index)
        self.folder.check_spares(video, list(self._keys))

    @cached_property
    def stale_names(self) -> list[str]:
        return list(self._keys) if self._request.force else self.folder.stale_names(self._keys)

    def needed_stages(self) -> list[Stage[Any]]:
        if not self._has_work:
            return []
        return list(stages_in(self._choice.sources)) if self._choice.reuses_pieces else self._stages

    def make(self) -> VideoState:
        """Raises `CutChangedError`, and replaces nothing, if the cut is edited meanwhile."""
        request, readers = self._request, self.readers
        self._take_over_corrected_results()
        if self.stale_names:
            request.check_ffmpeg(self.stale_names)
        prepare_entries(self._stages, request.force)
        build_here(self.needed_stages())
        request.with_repairs(lambda: self._publish(readers), self._stages)
        self.folder.restrict(readers)
        receipt = self.folder.receipt
        return VideoState(self._name, DONE, receipt.details, self._results, True, receipt.edition)

    @property
    def chooser(self) -> SelectShots:
        return self._choice.chooser

    @property
    def readers(self) -> Readers:
        return self._choice.sources.transcript.readers

    @property
    def has_cut(self) -> bool:
        """Whether the folder holds pieces of this very video, whatever they were chosen with."""
        return bool(self._on_disk.cut.spans_of(self._source.content))

    def summary(self) -> Summary:
        """Also when the cache has dropped what the results were made from."""
        return self._request.with_repairs(self._load, self._stages)

    def set_aside_notice(self) -> str | None:
        """Asked before `make`."""
        earlier = self.folder.receipt.source
        replaced = earlier.content if earlier else _ANOTHER_VIDEO
        corrections = self._stored.cut.corrections_of(replaced)
        if replaced == self._source.content or not corrections or self._request.reset:
            return None
        return set_aside_notice(self._name, corrections)

    def subtitle_notices(self) -> list[str]:
        """Asked after `make`."""
        hearing = self._choice.sources.transcript.hearing
        if not (hearing and self.stale_names):
            return []
        problems = self._request.with_repairs(hearing.subtitles.load, self._stages).problems
        return [f"Passed over subtitles of {self._name!r}: {problem}." for problem in problems]

    @property
    def _has_work(self) -> bool:
        """After edits are forgotten, the files may be right while the stored pieces are not."""
        return bool(self.stale_names) or not self._choice.reuses_pieces

    def _publish(self, readers: Readers) -> None:
        receipt = replace(self.folder.receipt, source=self._source, recipe=self._archive.recipe)
        receipt = replace(
            receipt, is_indexed=self._for_index, is_format_1=False, format_1_signature=""
        )
        receipt = replace(receipt, sidecars=self._sidecar_signature)
        with self.folder.drafting() as drafts:
            if self._has_work:
                summary = self._load()
                for name in self.stale_names:
                    if summary.shots or not FORMATS[name].needs_shots:
                        FORMATS[name].write(summary, drafts / name, self._report)
                self.chooser.source.check_unchanged()
                details = summary.index_details()
                receipt = replace(receipt, details=details, edition=uuid.uuid4().hex)
            keys = {name: self._keys[name] for name in self.stale_names}
            records = {CUT_FILE: self._choice.load().as_text()}
            self._take_over_corrected_results()
            with holding_cut(self.folder.path):
                check_revision(self.folder.path, self._on_disk.revision)
                self.folder.publish(drafts, keys, readers, receipt, records)

    def _report(self, share: float) -> None:
        """An export of a cut that has since been edited is not worth finishing."""
        check_revision(self.folder.path, self._on_disk.revision)
        self._request.report(share)

    def _take_over_corrected_results(self) -> None:
        """A folder run names results by their subfolder, so it moves those made before it came."""
        if self.folder.path.exists():
            return
        if earlier := self._archive.names.corrected_alone(self._name, self._source):
            self.folder.path.parent.mkdir(parents=True, exist_ok=True)
            with holding_cut(earlier):
                earlier.rename(self.folder.path)
            raise CutChangedError

    def _load(self) -> Summary:
        summary = self._choice.sources.load(self._choice.load().cut, list(self._keys))
        return replace(summary, short_side=self._request.short_side, index_link=self._index_link)

    def _identify(self) -> Source:
        """A receipt may already know the file's hash, even when the cache does not."""
        path, names = str(self._video), self._archive.names
        signature = signature_of(path)
        for results in names.candidates(self._name):
            known = read_receipt(names.out / results).source
            if known and known.is_unchanged(path, signature):
                return Source.of(self._video, known.content, signature)
        return Source.of(
            self._video, content_hash(self._video, Path(self._request.cache)), signature
        )

    @cached_property
    def _index_link(self) -> str:
        """Empty if no folder run has an index in `--out`, or is about to write one."""
        names = self._archive.names
        page = index_path(names.out, names.tag).with_suffix(".html")
        return link_to_index(self._results, page.name) if self._for_index or page.exists() else ""

    def _has_duration(self, seconds: float) -> bool:
        declared = probe(self._video).declared_seconds
        return declared is None or abs(declared - seconds) < _SAME_DURATION_SECONDS

    @cached_property
    def _stored(self) -> StoredCut:
        receipt = self.folder.receipt
        was_made_by_hand = receipt.is_format_1 and not receipt.format_1_signature
        earlier = was_made_by_hand and EarlierSummary.read(self.folder.path)
        if not earlier or not earlier.shots or (earlier.query or "") != self._request.clean_query:
            return self._on_disk
        is_same = self._has_duration(earlier.duration_seconds)
        return StoredCut(earlier.as_cut(self._source.content if is_same else _ANOTHER_VIDEO))

    @cached_property
    def _keys(self) -> dict[str, str]:
        """For each format that is asked for or already there, the key of all that shapes it."""
        names = [*self._request.asked_formats, *self.folder.present_exports()]
        names += [stills.THUMBNAIL] if self._for_index else []
        keys = {}
        for name, kind in FORMATS.items():
            if name in names:
                path = kind.is_timeline and self._source.path
                has_player = kind.plays_video and "summary.mp4" in names
                reads_cut = kind.reads_cut or self._request.query  # a thumbnail shows a match
                basis = self._choice.key if reads_cut else self._choice.sources.scores.entry.key
                keys[name] = make_key(kind.version, basis, path, has_player)
                if kind.plays_video and self._index_link:
                    keys[name] = make_key(keys[name], self._index_link)
                if kind.is_video and self._request.short_side:
                    keys[name] = make_key(keys[name], self._request.short_side)
        return keys

    @property
    def _stages(self) -> list[Stage[Any]]:
        return [self.chooser, *stages_in(self._choice.sources)]


def prepare_entries(stages: list[Stage[Any]], force: bool) -> None:
    """Makes their cached results as private as the sources now are, or removes them if forced."""
    for stage in stages_behind(stages):
        readers = stage.readers
        for entry in (stage.entry, stage.entry.beside(PICTURES), stage.entry.beside(SOUND)):
            if force:
                entry.path.unlink(missing_ok=True)
            readers.restrict(entry.path)
