"""FindMoments: the best matches for a sentence in a video or a folder, and their clips."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import luigi

from data.cache import make_key
from data.content import content_hash
from data.errors import InputError
from data.files import check_replaceable, check_writable, write_text
from data.records import SAMPLES_PER_SECOND, Moments, Timeline, VideoInfo
from data.videos import find_videos
from pipeline.exports import matches, pages, stills, video
from pipeline.exports.folder import ResultFolder
from pipeline.exports.matches import Match
from pipeline.media.probe import check_readable
from tasks.analysis import Probe, SampleFrames
from tasks.base import Request
from tasks.matching import MatchQuery, match_settings
from tasks.parameters import CountParameter, PathParameter


class FindMoments(Request):
    video = PathParameter(description="a video, or a folder of them")
    query = luigi.Parameter(default="", description="what to find, in English")
    top = CountParameter(default=10, description="how many moments to list")
    json = luigi.BoolParameter(description="print JSON")
    clips = PathParameter(default="", description="also write each moment as a video, here")
    page = PathParameter(default="", description="also write a page of the matches, here")
    checkpoint = PathParameter(default="", description="ours or a published QD-DETR")

    def plan(self) -> list[Any]:
        self.check_settings()
        if self.top < 1:
            raise InputError("--top is too small; give 1 or more")
        if self.clips:
            check_writable(Path(self.clips), "--clips")
        check_replaceable(self.page, "--page", pages.MARK)
        needed = (Probe, SampleFrames) if self.clips or self.page else ()
        return [
            *self._searches.values(),
            *(s.clone(k) for s in self._searches.values() for k in needed),
        ]

    def is_done(self) -> bool:
        if not all(search.complete() for search in self._searches.values()):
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
        for source in self._searches:
            folder.check_spares(source)
        with folder.publishing() as drafts:
            for match in (match for match in found if match.clip_name in stale):
                search = self._searches[match.video]
                info = search.clone(Probe).entry.load(VideoInfo)
                timeline = search.clone(SampleFrames).entry.load(Timeline)
                selection = match.selection(timeline)
                video.export_video(match.video, info, timeline, selection, drafts / match.clip_name)

    def salvage(self) -> bool:
        """One bad file does not hide the matches in the rest."""
        searches = vars(self).get("_searches", {}).values()
        done = sum(search.complete() for search in searches)
        if 0 < done < len(searches):
            self.finish()
        return 0 < done < len(searches)

    def outcome(self) -> str:
        clips = Path(self.clips) if self.clips else None
        if self.json:
            return json.dumps(matches.as_document(self.query, self.matches(), clips))
        return matches.as_text(self.query, self.matches(), clips)

    def matches(self) -> list[Match]:
        searched = ((path, s.entry) for path, s in self._searches.items() if s.entry.exists())
        return matches.best_matches(((path, e.load(Moments)) for path, e in searched), self.top)

    def _page(self, found: list[Match]) -> str:
        pictures: list[str] = []
        for match in found:
            search = self._searches[match.video]
            frames, info = (
                search.clone(SampleFrames).entry,
                search.clone(Probe).entry.load(VideoInfo),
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
                self._searches[match.video].content,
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
    def _searches(self) -> dict[Path, MatchQuery]:
        settings, place = match_settings(self, self.query, self.checkpoint), Path(self.video)
        paths = find_videos(place) if place.is_dir() else [place]
        if not paths:
            raise InputError(f"there are no videos in {self.video!r}; check the path")
        if not place.is_dir():
            check_readable(place)
        return {
            path: self.clone(
                MatchQuery,
                video=str(path),
                content=self._content(path),
                **settings,
            )
            for path in paths
        }
