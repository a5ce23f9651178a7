"""FindMoments: the best matches for a sentence in a video or a folder, and their clips."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import luigi

from videograph.data.cache.content import content_hash
from videograph.data.cache.entries import Entry, make_key
from videograph.data.errors import InputError
from videograph.data.files import check_replaceable, check_writable, write_text
from videograph.data.records.search import Ranking
from videograph.data.records.video import SAMPLES_PER_SECOND, Timeline, VideoInfo
from videograph.data.videos import find_videos
from videograph.models.qd_detr.checkpoint import MomentCheckpoint
from videograph.pipeline.exports import matches, pages, stills, video
from videograph.pipeline.exports.folder import ResultFolder
from videograph.pipeline.exports.matches import Match
from videograph.pipeline.media.probe import check_readable
from videograph.pipeline.search import moments as search
from videograph.pipeline.search import ranking as library
from videograph.pipeline.vision.encoders import clip_on
from videograph.tasks.stages.base import Request, Stage
from videograph.tasks.stages.matching import (
    EmbeddedVideo,
    embedding_kind,
    encoded_query,
    match_settings,
)
from videograph.tasks.stages.parameters import CountParameter, PathParameter
from videograph.tasks.stages.vision import EmbedGlances, Probe, SampleFrames


class FindMoments(Request):
    video = PathParameter(description="a video, or a folder of them")
    query = luigi.Parameter(default="", description="what to find, in English")
    top = CountParameter(default=10, description="how many moments to list")
    json = luigi.BoolParameter(description="print JSON")
    clips = PathParameter(default="", description="also write each moment as a video, here")
    page = PathParameter(default="", description="also write a page of the matches, here")
    checkpoint = PathParameter(default="", description="ours or a published QD-DETR")

    activity, cost = "Searching", 3
    _salvaged: dict[Path, EmbedGlances] | None = None  # after a failure, the videos that are left

    def plan(self) -> list[Any]:
        self.check_settings()
        if self.top < 1:
            raise InputError("--top is too small; give 1 or more")
        if self.clips:
            check_writable(Path(self.clips), "--clips")
        check_replaceable(self.page, "--page", pages.MARK)
        if self._entry(self._embedders).exists():
            return []
        # Luigi spends milliseconds even on a task that is done.
        tasks = (task for own in self._embedders.values() for task in (own, *own.inputs()))
        return [task for task in tasks if not task.complete()]

    def upstream(self) -> list[Stage]:
        return [task for own in self._embedders.values() for task in (own, *own.upstream())]

    def is_done(self) -> bool:
        if not self._entry(self._embedders).exists():
            return False
        found = self.matches()
        page = Path(self.page)
        if self.page and not (
            page.exists() and page.read_bytes() == self._page(found).encode(errors="replace")
        ):
            return False
        return not self.clips or not self._clip_folder(found).stale_names()

    def finish(self) -> None:
        found = self.matches()
        if self.page:
            write_text(Path(self.page), self._page(found))
        if not self.clips or not found:
            return
        folder = self._clip_folder(found)
        stale = folder.stale_names()
        for source in self._embedders:
            folder.check_spares(source)
        with folder.publishing() as drafts:
            for match in (match for match in found if match.clip_name in stale):
                embedder = self._embedders[match.video]
                info = embedder.clone(Probe).entry.load(VideoInfo)
                timeline = embedder.clone(SampleFrames).entry.load(Timeline)
                selection = match.selection(timeline)
                video.export_video(match.video, info, timeline, selection, drafts / match.clip_name)

    def salvage(self) -> bool:
        """One bad file does not hide the matches in the rest."""
        if "_embedders" not in vars(self) or self._entry(self._embedders).exists():
            return False
        ready = {path: own for path, own in self._embedders.items() if own.complete()}
        if not 0 < len(ready) < len(self._embedders):
            return False
        self._salvaged = ready
        self.with_repairs(self.finish)
        return True

    def outcome(self) -> str:
        clips = Path(self.clips) if self.clips else None
        if self.json:
            return json.dumps(matches.as_document(self.query, self.matches(), clips))
        return matches.as_text(self.query, self.matches(), clips)

    def matches(self) -> list[Match]:
        entry = self._entry(embedders := self._salvaged or self._embedders)
        if not entry.exists():
            checkpoint, settings = self._finder, self._settings
            run = checkpoint.runner(self.backend.device)
            query = encoded_query(clip_on(self.backend), settings["query"])
            videos = list(map(EmbeddedVideo, embedders.values()))
            asked = query, checkpoint.typical_query(), self.top
            entry.save(library.search_library(run, checkpoint.config, videos, *asked))
        return matches.matches_of(entry.load(Ranking), list(embedders))

    def _entry(self, embedders: dict[Path, EmbedGlances]) -> Entry:
        asked = self._settings["query"], self._settings["finder_weights"], self.top
        videos = [own.entry.key for own in embedders.values()]
        key = make_key(search.VERSION, library.VERSION, asked, videos)
        return Entry(Path(self.cache), "matches", key)

    def _page(self, found: list[Match]) -> str:
        pictures: list[str] = []
        for match in found:
            embedder = self._embedders[match.video]
            frames, info = (
                embedder.clone(SampleFrames).entry,
                embedder.clone(Probe).entry.load(VideoInfo),
            )
            middle = int(SAMPLES_PER_SECOND * (match.start_seconds + match.end_seconds) / 2)
            pictures += map(stills.data_url, stills.stills(frames, [middle], info.aspect_ratio))
        return pages.render(
            "matches.html", query=self.query, matches=list(zip(found, pictures, strict=True))
        )

    def _clip_folder(self, found: list[Match]) -> ResultFolder:
        keys = {
            match.clip_name: make_key(
                video.VERSION,
                self._embedders[match.video].content,
                match.start_seconds,
                match.end_seconds,
            )
            for match in found
        }
        return ResultFolder(Path(self.clips), Path(self.clips), keys)

    def _content(self, path: Path) -> str:
        try:
            return content_hash(path, Path(self.cache))
        except OSError:
            return make_key("unreadable", str(path))  # its probe says why, and the rest go on

    @cached_property
    def _settings(self) -> dict[str, str]:
        return match_settings(self, self.query, self.checkpoint)

    @cached_property
    def _finder(self) -> MomentCheckpoint:
        return MomentCheckpoint.choose(self._settings["finder"])

    @cached_property
    def _embedders(self) -> dict[Path, EmbedGlances]:
        kind, place = embedding_kind(self._finder.features["framing"]), Path(self.video)
        paths = find_videos(place) if place.is_dir() else [place]
        if not paths:
            raise InputError(f"there are no videos in {self.video!r}; check the path")
        if not place.is_dir():
            check_readable(place)
        return {
            path: self.clone(kind, video=str(path), content=self._content(path)) for path in paths
        }
