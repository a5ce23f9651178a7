"""FindMoments: the best matches for a sentence in a video or a folder."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from videograph.data.access import Readers
from videograph.data.cache.content import content_hash
from videograph.data.cache.entries import Entry, make_key
from videograph.data.errors import InputError
from videograph.data.records.search import Ranking
from videograph.data.records.video import SAMPLES_PER_SECOND
from videograph.data.videos import video_names
from videograph.pipeline.exports import stills
from videograph.pipeline.exports.matches import Match
from videograph.pipeline.exports.matches_page import MatchCard
from videograph.pipeline.media.probe import check_readable, recorded_at
from videograph.pipeline.media.toolchain import check_toolchain
from videograph.pipeline.options import VideoPath
from videograph.pipeline.search import alike, moments, ranking
from videograph.pipeline.search.clips import clean_query
from videograph.pipeline.search.folder import CachedVideos, as_ranking
from videograph.pipeline.search.spoken import hits as spoken
from videograph.tasks.errors import MACHINE_FAULTS, USER_ERRORS, describe
from videograph.tasks.parameters import with_options
from videograph.tasks.requests.search import Search
from videograph.tasks.running import announce, build_here
from videograph.tasks.stages.base import Stage, stages_behind, stages_in
from videograph.tasks.stages.matching import EmbeddedVideo
from videograph.tasks.stages.passages import EmbedSpeech
from videograph.tasks.stages.vision import Probe, SampleFrames

Value = TypeVar("Value")


@dataclass(frozen=True)
class _Video:
    """The stages that a search reads. A kind that is not searched has none."""

    frames: SampleFrames
    picture: EmbeddedVideo | None
    speech: EmbedSpeech | None


@with_options(VideoPath)
class FindMoments(Search):
    def plan(self) -> list[Any]:
        """Luigi gives up on a task when one of its inputs fails, so a folder's are run here."""
        self.check()
        stages = [] if self._entry().exists() else stages_in(list(self._videos.values()))
        missing = [stage for stage in stages if not stage.complete()]
        if missing or self.clips:
            check_toolchain(needs_encoder=bool(self.clips))
        return [] if Path(self.video).is_dir() else missing

    def upstream(self) -> list[Stage[Any]]:
        return stages_behind(list(stages_in(list(self._videos.values()))))

    def is_done(self) -> bool:
        return not self._failures and self._entry().exists() and self.has_its_files()

    def finish(self) -> None:
        if not self._entry().exists():
            self._analyse()
        if self._usable():
            self.listed()
            self.write_files()
            self.has_partial_outcome = True  # one bad file does not hide the matches in the rest
        if self._failures:
            *others, last = self._failures.values()
            for error in others:
                self.say(describe(error))
            raise last

    def listed(self) -> tuple[list[Match], bool]:
        entry, paths = self._entry(), list(self._usable())
        if not entry.exists():
            entry.for_readers(Readers.of(paths)).save(self._search())
        ranked = entry.load(Ranking)
        found = [Match(**vars(hit), video=paths[number]) for number, hit in ranked.hits()]
        return found, ranked.has_more

    def still(self, match: Match) -> str:
        frames = self._videos[match.video].frames
        aspect_ratio = frames.clone(Probe).load().aspect_ratio
        sample = int(SAMPLES_PER_SECOND * match.best_seconds)
        return stills.data_url(*stills.stills(frames.entry, [sample], aspect_ratio))

    def card(self, match: Match) -> MatchCard:
        timeline = self._videos[match.video].frames.load()
        return replace(super().card(match), origin_seconds=timeline.origin_seconds)

    def page_context(self) -> tuple[dict[Path, str], Path]:
        return {path: describe(error) for path, error in self._failures.items()}, Path(self.video)

    def _search(self) -> Ranking:
        videos = list(self._usable().values())

        def loader(read: Callable[[Any], Value]) -> Callable[[int], Value]:
            """Repairs one video's entries, so that an eviction does not start the search over."""
            return lambda number: self.with_repairs(
                lambda: read(videos[number]), list(stages_in(videos[number]))
            )

        collection = CachedVideos(
            range(len(videos)),
            clips=loader(lambda video: video.picture.clips()),
            passages=loader(lambda video: video.speech.load()),
        )
        has_speech = self.listens and any(map(len, map(collection.passages, collection.numbers)))
        speech = self.spoken_query() if has_speech else None
        found = ranking.search(collection, self.sight(), speech, self.top, self.min_score)
        return as_ranking(found)

    def _analyse(self) -> None:
        announce(stages_in(list(self._videos.values())))
        for path, video in self._usable().items():
            try:
                build_here(stages_in(video))
            except MACHINE_FAULTS:
                raise
            except USER_ERRORS as error:
                self._failures[path] = error
            self.trim_cache_when_due()

    def _entry(self) -> Entry:
        asked = [self._sought, self.finder, self.top, self.min_score]
        inputs = self.key_of([*asked, list(self._usable().values())])
        key = make_key(moments.VERSION, spoken.VERSION, ranking.VERSION, inputs)
        return Entry(Path(self.cache), "matches", key)

    @cached_property
    def _sought(self) -> object:
        """The query or the example, for a key."""
        if not self.like:
            return clean_query(self.query)
        check_readable(self.example.path)
        content = content_hash(self.example.path, Path(self.cache))
        return [alike.VERSION, content, self.example.seconds]

    def _usable(self) -> dict[Path, _Video]:
        return {path: video for path, video in self._videos.items() if path not in self._failures}

    def _stages_of(self, path: Path) -> _Video:
        frames = self.clone(SampleFrames, video=str(path), content=self._content(path))
        picture = EmbeddedVideo.of(frames, self.finder.features["framing"]) if self.looks else None
        if not self.listens:
            return _Video(frames, picture, None)
        return _Video(frames, picture, self.transcript_of(path, frames.content).clone(EmbedSpeech))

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
    def _videos(self) -> dict[Path, _Video]:
        place = Path(self.video)
        if not place.is_dir():
            check_readable(place)
            paths = [place]
        elif not (paths := [place / n for n in video_names(place, self.include, self.exclude)]):
            remedy = "the path and the patterns" if self.include or self.exclude else "the path"
            raise InputError(f"there are no videos in {self.video!r}; check {remedy}")
        if self.filters.has_dates and not (paths := list(filter(self._is_of_its_dates, paths))):
            raise InputError(f"nothing in {self.video!r} was recorded then; check the dates")
        return {path: self._stages_of(path) for path in paths}

    def _is_of_its_dates(self, path: Path) -> bool:
        """Only its headers are read. One that cannot be read stays, so that it is reported."""
        try:
            return self.filters.passes_date(recorded_at(path), path.stat().st_mtime)
        except MACHINE_FAULTS:
            raise
        except USER_ERRORS:
            return True
