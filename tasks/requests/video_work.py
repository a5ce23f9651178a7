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
from videograph.data.records.cut import Corrections, Cut, Edits, Range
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
from videograph.tasks.running import build_here
from videograph.tasks.stages.base import Stage, stages_behind, stages_in
from videograph.tasks.stages.selection import ExportSources, SelectShots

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
        self.folder.check_spares(video, list(self._keys))

    @cached_property
    def stale_names(self) -> list[str]:
        return list(self._keys) if self._request.force else self.folder.stale_names(self._keys)

    def needed_stages(self) -> list[Stage[Any]]:
        if not self.stale_names:
            return []
        return [*([] if self._reuses_pieces else [self.chooser]), *stages_in(self._sources)]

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
    def readers(self) -> Readers:
        return self._sources.transcript.readers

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
        hearing = self._sources.transcript.hearing
        if not (hearing and self.stale_names):
            return []
        problems = self._request.with_repairs(hearing.subtitles.load, self._stages).problems
        return [f"Passed over subtitles of {self._name!r}: {problem}." for problem in problems]

    def _publish(self, readers: Readers) -> None:
        receipt = replace(self.folder.receipt, source=self._source, recipe=self._archive.recipe)
        receipt = replace(
            receipt, is_indexed=self._for_index, is_format_1=False, format_1_signature=""
        )
        receipt = replace(receipt, sidecars=self._sidecar_signature)
        with self.folder.drafting() as drafts:
            cut = replace(self._stored.cut, corrections=self._corrections)
            if self.stale_names:
                summary = self._load()
                for name in self.stale_names:
                    if summary.shots or not FORMATS[name].needs_shots:
                        FORMATS[name].write(summary, drafts / name, self._report)
                self.chooser.source.check_unchanged()
                cut, details = summary.cut, summary.index_details()
                receipt = replace(receipt, details=details, edition=uuid.uuid4().hex)
            keys = {name: self._keys[name] for name in self.stale_names}
            records = {CUT_FILE: StoredCut(cut, self._cut_key, self.chooser.length).as_text()}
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
        if self._reuses_pieces:
            cut = replace(self._stored.cut, corrections=self._corrections)
        else:
            cut = Cut.of(self._source.content, self.chooser.load(), self._corrections)
        summary = self._sources.load(cut, list(self._keys))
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
    def _corrections(self) -> dict[str, Corrections]:
        """By source: the stored ones, with those of this run on top."""
        content, stored = self._source.content, self._stored.cut
        others = {} if self._request.reset else stored.corrections
        current = self._request.corrections_after(stored.corrections_of(content))
        return {source: made for source, made in {**others, content: current}.items() if made}

    @property
    def _current_corrections(self) -> Corrections:
        return self._corrections.get(self._source.content, Corrections())

    @property
    def _is_pinned(self) -> bool:
        """Whether the stored pieces are a person's, which no option or new model may change."""
        content, stored, current = self._source.content, self._stored.cut, self._current_corrections
        if not stored.spans_of(content):
            return False
        if isinstance(current, Edits):
            earlier = stored.corrections_of(content)
            return replace(earlier, audio_track=current.audio_track) == current
        # An inherited summary may hide ranges that were dropped, so a folder run adds nothing.
        return self._for_index and current.is_inherited

    @cached_property
    def _cut_key(self) -> str:
        return self._key_of_cut(self._current_corrections)

    def _key_of_cut(self, corrections: Corrections) -> str:
        request, content = self._request, self._source.content
        heard = self._sources.transcript.entry.key  # it follows the subtitle files
        length = request.length_for(corrections)
        recipe = request.recipe if length == request.length else request.recipe_at(length)
        return make_key(recipe, content, request.key_of(corrections), heard)

    @property
    def _earlier_pieces(self) -> list[Range]:
        """The cut that the user saw, if all that has changed since is that more was dropped."""
        request, stored = self._request, self._stored
        if request.reset or request.given_corrections.keep or not self._current_corrections.drop:
            return []
        earlier = stored.cut.corrections_of(self._source.content)
        if isinstance(earlier, Edits):
            is_same_recipe = earlier.length == request.length_for(self._current_corrections)
        else:
            is_same_recipe = stored.key == self._key_of_cut(earlier)
        return stored.cut.spans_of(self._source.content) if is_same_recipe else []

    @property
    def _reuses_pieces(self) -> bool:
        """Another machine might choose a little differently, and the files must agree."""
        return self._is_pinned or (self._stored.key == self._cut_key and not self._request.force)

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
                basis = self._cut_key if reads_cut else self._sources.scores.entry.key
                keys[name] = make_key(kind.version, basis, path, has_player)
                if kind.plays_video and self._index_link:
                    keys[name] = make_key(keys[name], self._index_link)
                if kind.is_video and self._request.short_side:
                    keys[name] = make_key(keys[name], self._request.short_side)
        return keys

    @cached_property
    def chooser(self) -> SelectShots:
        return self._first_chooser.clone(earlier_pieces=self._earlier_pieces)

    @cached_property
    def _first_chooser(self) -> SelectShots:
        """As if there had been no cut before."""
        video = str(self._video)
        sidecars = self._archive.sidecars.with_hashes(video)
        return self._request.chooser(
            video, self._source.content, self._current_corrections, sidecars
        )

    @cached_property
    def _sources(self) -> ExportSources:
        return ExportSources.of(self._first_chooser)

    @property
    def _stages(self) -> list[Stage[Any]]:
        return [self.chooser, *stages_in(self._sources)]


def prepare_entries(stages: list[Stage[Any]], force: bool) -> None:
    """Makes their cached results as private as the sources now are, or removes them if forced."""
    for stage in stages_behind(stages):
        readers = stage.readers
        for entry in (stage.entry, stage.entry.beside(PICTURES), stage.entry.beside(SOUND)):
            if force:
                entry.path.unlink(missing_ok=True)
            readers.restrict(entry.path)


def lasting_notices(name: str, folder: Path) -> list[str]:
    """What a person did to a finished result, which each run that handles it should mention."""
    source = read_receipt(folder).source
    made = source and read_cut(folder).cut.corrections_of(source.content)
    return [*([correction_notice(name, made)] if made else []), *edit_notices(folder)]


def correction_notice(name: str, made: Corrections) -> str:
    what = "the shots of its earlier summary" if made.is_inherited else "your corrections"
    return f"{name!r} follows {what}: {made}. Use --reset to forget them."


def set_aside_notice(name: str, made: Corrections) -> str:
    return (
        f"{name!r} has new content, so its corrections ({made}) were set aside. "
        "They apply again if the earlier video comes back."
    )


def edit_notices(folder: Path) -> list[str]:
    return [
        f"Kept {str(folder / file)!r}, which was edited by hand. Delete it to get a new one."
        for file in read_receipt(folder).edited
        if (folder / file).exists()
    ]
