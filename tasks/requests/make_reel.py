"""MakeReel: one cut from many clips."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from videograph.data.cache.content import content_hash
from videograph.data.cache.entries import make_key
from videograph.data.cache.inspection import inspecting
from videograph.data.clip_corrections import parse_clip_corrections
from videograph.data.errors import InputError
from videograph.data.files import folder_unless_unused
from videograph.data.locks import claim
from videograph.data.records.cut import Corrections
from videograph.data.results.archive import signature_of
from videograph.data.results.cuts import read_cut
from videograph.data.results.folder import ResultFolder, is_in_place
from videograph.data.results.receipt import Receipt, read_receipt
from videograph.data.results.reels import ReelPlace
from videograph.data.sidecars import Sidecars
from videograph.data.videos import find_videos
from videograph.pipeline.exports.formats import REEL_FORMATS
from videograph.pipeline.media.probe import check_readable
from videograph.pipeline.options import ClipCorrectionOptions, ClipPaths, ReelOptions
from videograph.pipeline.reel import selection
from videograph.tasks.errors import MACHINE_FAULTS, USER_ERRORS, describe
from videograph.tasks.parameters import with_options
from videograph.tasks.requests.base import FOLDER_PROGRESS
from videograph.tasks.requests.folder_run import VideosFailedError
from videograph.tasks.requests.make_cut import MakeCut
from videograph.tasks.requests.reel_clips import ClipStages
from videograph.tasks.requests.reel_work import ReelWork
from videograph.tasks.requests.video_notices import (
    correction_notice,
    edit_notices,
    set_aside_notice,
)
from videograph.tasks.requests.video_work import prepare_entries
from videograph.tasks.running import build_here, muted

_ANALYSIS_SHARE = 0.8  # of the progress bar


@with_options(ClipPaths, ReelOptions, ClipCorrectionOptions)
class MakeReel(MakeCut):
    """Luigi gives up on a task when one of its inputs fails, so the clips' stages are run here."""

    offered_formats = REEL_FORMATS
    title, captions, audio_track = "", "", 0  # these are about one video, so are not options here
    _folder_after_run: Path | None = None

    @cached_property
    def given_corrections(self) -> Corrections:
        return Corrections()  # they belong to clips

    @cached_property
    def asked_formats(self) -> list[str]:
        """--json prints the document, so it needs one."""
        asked = super().asked_formats
        return [
            name for name in REEL_FORMATS if name in asked or (self.json and name == "reel.json")
        ]

    @cached_property
    def failures(self) -> dict[Path, str]:
        """The cause, for each file that this run could not use."""
        return {}

    def plan(self) -> list[Any]:
        self.check_settings()
        parse_clip_corrections(self.keep, self.drop, self._videos())
        return []

    def is_done(self) -> bool:
        is_forced = self.force and not self.has_run
        return self.dry_run or (not is_forced and self._finished_folder() is not None)

    def finish(self) -> None:
        videos, place = self._videos(), self._place
        recipe = self._recipe_for(videos)
        self.check_ffmpeg(self.asked_formats)
        self.failures.clear()
        contents: dict[str, str] = {}
        clips = list(self._analysed(videos, contents))
        causes = list(self.failures.values())
        for cause in causes if clips else causes[:-1]:
            self.say(cause)
        if not clips:
            raise InputError(causes[-1])
        self.trigger_event(FOLDER_PROGRESS, self, self.activity, _ANALYSIS_SHARE)
        with folder_unless_unused(place.out), claim(place.out, f"reel of {place.name}"):
            folder = ResultFolder(place.choose(contents), place.out)
            self._mention_replaced_clips(folder, contents)
            given = self._corrections_by_content(videos, contents)
            # With no recipe, a later run tries the failed files again.
            receipt = Receipt(recipe="" if causes else recipe, details=place.details(contents))
            ReelWork(self, place.name, folder, clips, given, self.failures).make(receipt)
        self._folder_after_run, self.has_partial_outcome = folder.path, True
        if causes:
            raise VideosFailedError(
                f"{len(causes)} of {len(videos)} files could not be used, and the reel is made of "
                "the rest; mend or remove them"
            )

    def report(self, share: float) -> None:
        super().report(_ANALYSIS_SHARE + (1 - _ANALYSIS_SHARE) * share)

    def folder(self) -> Path:
        folder = self._folder_after_run or self._finished_folder()
        if folder is None:
            raise InputError("the clips changed during the run; run again")
        return folder

    def would_make(self) -> list[str]:
        """The clips to analyse and then the formats, for a dry run."""
        if self._finished_folder() and not self.force:
            return []
        sidecars = Sidecars()

        def is_analysed(video: Path) -> bool:
            with inspecting(), suppress(*USER_ERRORS):
                return all(stage.complete() for stage in self._clip(video, sidecars).stages)
            return False

        videos = [video for video in self._videos() if self.force or not is_analysed(video)]
        return [*map(self._name_of, videos), *self.asked_formats]

    def mention_earlier_work(self) -> None:
        folder = self.folder()
        cut = read_cut(folder).cut
        for path, content in read_receipt(folder).details["clips"].items():
            if corrections := cut.corrections_of(content):
                self.say(correction_notice(self._name_of(Path(path)), corrections))
        for notice in edit_notices(folder):
            self.say(notice)

    def document(self) -> dict[str, Any]:
        return json.loads(self.files()["reel.json"].read_bytes())

    @property
    def _place(self) -> ReelPlace:
        return ReelPlace(Path(self.out), self.paths, self.clean_query)

    def _videos(self) -> list[Path]:
        places = [Path(os.path.normpath(path)) for path in self.paths if path]
        found = [video for p in places for video in (find_videos(p) if p.is_dir() else [p])]
        if not found:
            where = f" in {', '.join(map(repr, self.paths))}" if places else ""
            raise InputError(f"there are no videos{where}; give some files, or a folder of them")
        return sorted(set(found))

    def _recipe_for(self, videos: list[Path]) -> str:
        """Changes with any option, version or file that shapes the reel. It reads no video."""
        sidecars, versions = Sidecars(), [kind.version for kind in REEL_FORMATS.values()]
        stats = [(path, signature_of(path), sidecars.signature(path)) for path in map(str, videos)]
        return make_key(self.recipe, selection.VERSION, versions, self.short_side, stats)

    def _finished_folder(self) -> Path | None:
        videos = self._videos()
        recipe = self._recipe_for(videos)
        for folder in self._place.candidates():
            receipt = read_receipt(folder)
            exports = [receipt.exports.get(name) for name in self.asked_formats]
            if receipt.recipe == recipe and all(e and is_in_place(folder, e) for e in exports):
                cut = read_cut(folder).cut
                given = self._corrections_by_content(videos, receipt.details["clips"])
                if cut.corrections_after(given, self.reset) == cut.corrections:
                    return folder
        return None

    def _corrections_by_content(
        self, videos: list[Path], contents: Mapping[str, str]
    ) -> dict[str, Corrections]:
        given = parse_clip_corrections(self.keep, self.drop, videos)
        return {contents[str(path)]: made for path, made in given.items() if str(path) in contents}

    def _analysed(self, videos: list[Path], contents: dict[str, str]) -> Iterator[ClipStages]:
        """One for each content. It fills in `contents` by path, and `failures`."""
        sidecars, seen = Sidecars(), set()
        for number, video in enumerate(videos):
            try:
                clip = self._clip(video, sidecars)
                contents[str(video)] = clip.content
                if clip.content in seen:
                    continue
                prepare_entries(clip.stages, self.force)
                if not all(stage.complete() for stage in clip.stages):
                    line = f"Analysing {clip.name} ({number + 1} of {len(videos)})"
                    share = _ANALYSIS_SHARE * number / len(videos)
                    self.trigger_event(FOLDER_PROGRESS, self, line, share)
                    with muted():
                        build_here(clip.stages)
                _ = clip.recorded_at
            except MACHINE_FAULTS:
                raise
            except Exception as error:  # whatever one file does, the rest go on
                cause = describe(error)
                self.failures[video] = cause if video.name in cause else f"{str(video)!r}: {cause}"
            else:
                seen.add(clip.content)
                yield clip

    def _clip(self, video: Path, sidecars: Sidecars) -> ClipStages:
        check_readable(video)
        path, content = str(video), content_hash(video, Path(self.cache))
        chooser = self.chooser(path, content, Corrections(), sidecars.with_hashes(path))
        return ClipStages(self._name_of(video), chooser)

    def _name_of(self, video: Path) -> str:
        return os.path.relpath(video, self._root)

    @cached_property
    def _root(self) -> Path:
        return self._place.root

    def _mention_replaced_clips(self, folder: ResultFolder, contents: Mapping[str, str]) -> None:
        cut = read_cut(folder.path).cut
        for path, earlier in folder.receipt.details.get("clips", {}).items():
            is_replaced = path in contents and earlier not in contents.values()
            if is_replaced and (corrections := cut.corrections_of(earlier)) and not self.reset:
                self.say(set_aside_notice(self._name_of(Path(path)), corrections))
