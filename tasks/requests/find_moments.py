"""FindMoments: the best matches for a sentence in a video or a folder, and their clips."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

from videograph.data.access import Readers
from videograph.data.cache.content import content_hash
from videograph.data.cache.entries import Entry, make_key
from videograph.data.errors import InputError
from videograph.data.files import check_replaceable, check_writable, write_text
from videograph.data.records.search import Ranking
from videograph.data.records.video import SAMPLES_PER_SECOND
from videograph.data.results.folder import ResultFolder
from videograph.data.results.receipt import Receipt
from videograph.data.sidecars import Sidecars
from videograph.data.videos import find_videos
from videograph.models.qd_detr.checkpoint import MomentCheckpoint
from videograph.pipeline.exports import matches, pages, stills, video
from videograph.pipeline.exports.matches import Match
from videograph.pipeline.media.probe import check_readable
from videograph.pipeline.media.toolchain import check_toolchain
from videograph.pipeline.options import Query, SearchOptions, SpeechOptions, VideoPath
from videograph.pipeline.search import moments, ranking
from videograph.pipeline.search.clips import clean_query
from videograph.tasks.errors import MACHINE_FAULTS, USER_ERRORS, describe
from videograph.tasks.parameters import with_options
from videograph.tasks.requests.base import Request
from videograph.tasks.running import announce, build_here
from videograph.tasks.stages.base import Stage, stages_behind, stages_in
from videograph.tasks.stages.matching import EmbeddedVideo, choose_finder, encoded_query
from videograph.tasks.stages.speech import Transcribe
from videograph.tasks.stages.vision import Probe, SampleFrames


@with_options(VideoPath, Query, SearchOptions, SpeechOptions)
class FindMoments(Request):
    activity, cost = "Searching", 3

    def check(self) -> None:
        self.check_settings()
        clean_query(self.query)
        if self.top < 1:
            raise InputError("--top is too small; give 1 or more")
        if self.clips:
            check_writable(Path(self.clips), "--clips")
        check_replaceable(self.page, "--page", pages.MARK)

    def plan(self) -> list[Any]:
        """Luigi gives up on a task when one of its inputs fails, so a folder's are run here."""
        self.check()
        stages = self._missing_stages(list(self._videos.values()))
        if stages or self.clips:
            check_toolchain(needs_encoder=bool(self.clips))
        return [] if Path(self.video).is_dir() else stages

    def upstream(self) -> list[Stage[Any]]:
        return stages_behind(list(stages_in(list(self._videos.values()))))

    def is_done(self) -> bool:
        if not self._entry(self._videos).exists():
            return False
        found, page = self.matches(), Path(self.page)
        if self.page and not (
            page.exists() and page.read_bytes() == self._page(found).encode(errors="replace")
        ):
            return False
        return not (self.clips and self._clip_folder().stale_names(self._clip_keys(found)))

    def finish(self) -> None:
        self._embed_videos()
        if len(self._failures) < len(self._videos):
            found = self.matches()
            if self.page:
                readers = Readers.of(match.video for match in found)
                write_text(Path(self.page), self._page(found), readers=readers)
            if self.clips:
                self._write_clips(found)
            self.has_partial_outcome = True  # one bad file does not hide the matches in the rest
        if self._failures:
            *others, last = self._failures.values()
            for error in others:
                self.say(describe(error))
            raise last

    def outcome(self) -> str:
        clips, found = Path(self.clips) if self.clips else None, self.with_repairs(self.matches)
        if self.json:
            return json.dumps(matches.as_document(self.query, found, clips))
        return matches.as_text(self.query, found, clips)

    def matches(self) -> list[Match]:
        videos = {path: video for path, video in self._videos.items() if path not in self._failures}
        entry = self._entry(videos)
        if not entry.exists():
            finder = self._finder
            run = finder.runner(self.backend.device)
            query = encoded_query(self.clip, clean_query(self.query))
            ranked = ranking.search_library(
                run, finder.config, list(videos.values()), query, finder.typical_query(), self.top
            )
            entry.for_readers(Readers.of(videos)).save(ranked)
        return matches.matches_of(entry.load(Ranking), list(videos))

    def _missing_stages(self, videos: list[EmbeddedVideo]) -> list[Stage[Any]]:
        if self._entry(self._videos).exists():
            return []
        return [stage for stage in stages_in(videos) if not stage.complete()]

    def _embed_videos(self) -> None:
        if self._entry(self._videos).exists():
            return
        announce(stages_in(list(self._videos.values())))
        for path, embedded in self._videos.items():
            try:
                if path not in self._failures:
                    build_here(stages_in(embedded))
            except MACHINE_FAULTS:
                raise
            except USER_ERRORS as error:
                self._failures[path] = error

    def _write_clips(self, found: list[Match]) -> None:
        folder, keys = self._clip_folder(), self._clip_keys(found)
        stale = folder.stale_names(keys)
        for match in (match for match in found if match.clip_name in stale):
            name, frames = match.clip_name, self._videos[match.video].frames
            folder.check_spares(match.video, [name])
            transcript = self._transcript(match.video)
            build_here([transcript])
            said = self.with_repairs(transcript.load, [transcript])
            info, timeline = frames.clone(Probe).load(), frames.load()
            with folder.drafting() as drafts:
                spans = [match.span(timeline, said)]
                video.export_video(match.video, info, timeline, spans, drafts / name)
                folder.publish(drafts, {name: keys[name]}, Readers.of([match.video]), Receipt())

    def _transcript(self, path: Path) -> Transcribe:
        """Only a video that gives a clip is listened to, so that the clip breaks no sentence."""
        content, sidecars = self._videos[path].frames.content, Sidecars().with_hashes(str(path))
        return self.clone(Transcribe, video=str(path), content=content, sidecars=sidecars)

    def _entry(self, videos: dict[Path, EmbeddedVideo]) -> Entry:
        embedders = [embedded.embedder for embedded in videos.values()]
        inputs = self.key_of([clean_query(self.query), self._finder, self.top, embedders])
        return Entry(
            Path(self.cache), "matches", make_key(moments.VERSION, ranking.VERSION, inputs)
        )

    def _page(self, found: list[Match]) -> str:
        pictures: list[str] = []
        for match in found:
            frames = self._videos[match.video].frames
            aspect_ratio = frames.clone(Probe).load().aspect_ratio
            middle = int(SAMPLES_PER_SECOND * (match.start_seconds + match.end_seconds) / 2)
            pictures += map(stills.data_url, stills.stills(frames.entry, [middle], aspect_ratio))
        return pages.render(
            "matches.html", query=self.query, matches=list(zip(found, pictures, strict=True))
        )

    def _clip_folder(self) -> ResultFolder:
        return ResultFolder(Path(self.clips), Path(self.clips))

    def _clip_keys(self, found: list[Match]) -> dict[str, str]:
        return {
            match.clip_name: make_key(
                video.VERSION,
                self._videos[match.video].frames.entry.key,
                self._transcript(match.video).entry.key,
                match.start_seconds,
                match.end_seconds,
            )
            for match in found
        }

    def _content(self, path: Path) -> str:
        try:
            if path.is_file():
                return content_hash(path, Path(self.cache))
        except OSError:
            pass
        return make_key("unreadable", str(path))  # its probe says why, and the rest go on

    @cached_property
    def _failures(self) -> dict[Path, Exception]:
        return {}

    @cached_property
    def _finder(self) -> MomentCheckpoint:
        return choose_finder(self, self.checkpoint)

    @cached_property
    def _videos(self) -> dict[Path, EmbeddedVideo]:
        framing, place = self._finder.features["framing"], Path(self.video)
        paths = find_videos(place) if place.is_dir() else [place]
        if not paths:
            raise InputError(f"there are no videos in {self.video!r}; check the path")
        if not place.is_dir():
            check_readable(place)
        frames = (self.clone(SampleFrames, video=str(p), content=self._content(p)) for p in paths)
        return {Path(stage.video): EmbeddedVideo.of(stage, framing) for stage in frames}
