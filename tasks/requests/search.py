"""What every search shares: its options, its query, and its list, page and clips."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from videograph.data.access import Readers
from videograph.data.cache.content import content_hash
from videograph.data.cache.entries import make_key
from videograph.data.errors import InputError
from videograph.data.files import check_replaceable, check_writable, write_text
from videograph.data.filters import Filters
from videograph.data.records.search import PICTURE, SPEECH
from videograph.data.records.speech import Transcript
from videograph.data.results.folder import ResultFolder
from videograph.data.results.receipt import Receipt
from videograph.data.sidecars import Sidecars
from videograph.models.qd_detr.checkpoint import MomentCheckpoint
from videograph.models.sentences.encoder import sentence_encoder_on
from videograph.pipeline.exports import matches, pages, video
from videograph.pipeline.exports.matches import Match
from videograph.pipeline.exports.matches_page import MatchCard, render_matches
from videograph.pipeline.media.probe import check_readable
from videograph.pipeline.media.toolchain import check_toolchain
from videograph.pipeline.options import PatternOptions, Query, SearchOptions, SpeechOptions
from videograph.pipeline.search.alike import Example, Likeness
from videograph.pipeline.search.clips import clean_query
from videograph.pipeline.search.ranking import Sight
from videograph.pipeline.search.seen import Description
from videograph.pipeline.search.spoken.hits import SpokenQuery
from videograph.tasks.parameters import with_options
from videograph.tasks.requests.base import Request
from videograph.tasks.running import build_here
from videograph.tasks.stages.matching import choose_finder
from videograph.tasks.stages.speech import Transcribe
from videograph.tasks.stages.vision import Probe, SampleFrames


@with_options(Query, SearchOptions, PatternOptions, SpeechOptions)
class Search(Request):
    activity, cost = "Searching", 3

    def listed(self) -> tuple[Sequence[Match], bool]:
        """The matches, best first, and whether --top left others off."""
        raise NotImplementedError

    def still(self, match: Match) -> str:
        """Its best frame, as a data URL."""
        raise NotImplementedError

    def card(self, match: Match) -> MatchCard:
        """What the page shows of it. A subclass adds what else it knows of the video."""
        clip = Path(self.clips, match.clip_name)
        return MatchCard(
            match, self.still(match), clip=clip if self.clips and clip.exists() else None
        )

    def page_context(self) -> tuple[Mapping[Path, str], Path | None]:
        """The cause for each video that could not be searched, and the folder that was."""
        return {}, None

    def check(self) -> None:
        self.check_settings()
        _ = self.filters
        if self.like:
            self._check_example()
        else:
            clean_query(self.query)
        if self.top < 1:
            raise InputError("--top is too small; give 1 or more")
        if (kind := getattr(self, "in")) not in ("", PICTURE, SPEECH):
            raise InputError(f"--in {kind!r} is unknown; use {PICTURE} or {SPEECH}")
        if not (self.looks or self.listens):
            raise InputError("--in speech and --ignore-speech leave nothing to search; drop one")
        if self.clips:
            check_writable(Path(self.clips), "--clips")
        check_replaceable(self.page, "--page", pages.MARK)

    @property
    def looks(self) -> bool:
        return getattr(self, "in") != SPEECH

    @property
    def listens(self) -> bool:
        return getattr(self, "in") != PICTURE and not (self.ignore_speech or self.like)

    @property
    def asked(self) -> str:
        """What was asked for, to show beside the matches."""
        return self.query or f"like {Path(self.like).name}"

    @cached_property
    def example(self) -> Example:
        return Example.parse(self.like)

    @cached_property
    def filters(self) -> Filters:
        return Filters.parse(self.include, self.exclude, self.since, self.until)

    @cached_property
    def finder(self) -> MomentCheckpoint:
        return choose_finder(self, self.checkpoint)

    def sight(self) -> Sight | None:
        if self.like:
            return self.likeness()
        return Description.of(self.query, self.finder, self.clip) if self.looks else None

    def likeness(self) -> Likeness:
        path, seconds = self.example.path, self.example.seconds
        check_readable(path)
        if seconds is None:
            return Likeness.of_file(path, self.frame_encoder)
        check_toolchain(needs_encoder=False)
        content = content_hash(path, Path(self.cache))
        frames = self.clone(SampleFrames, video=str(path), content=content)
        build_here([frames])
        return self.with_repairs(
            lambda: Likeness.of_frame(frames.entry, seconds, self.frame_encoder), [frames]
        )

    def spoken_query(self) -> SpokenQuery:
        """Loads the sentence encoder, so ask for it only if there is speech to search."""
        return SpokenQuery.of(clean_query(self.query), sentence_encoder_on(self.backend))

    def matches(self) -> list[Match]:
        found, has_more = self.with_repairs(self.listed)
        if has_more and not self.json:
            self.say(matches.more_matches(self.top))
        return list(found)

    def outcome(self) -> str:
        clips = Path(self.clips) if self.clips else None
        if not self.json:
            return matches.as_text(self.asked, self.matches(), clips)
        found, has_more = self.with_repairs(self.listed)
        return json.dumps(matches.as_document(self.asked, found, clips, has_more))

    def has_its_files(self) -> bool:
        if not all(
            path.exists() and path.read_bytes() == text.encode(errors="replace")
            for path, text in self._page_files().items()
        ):
            return False
        return not (self.clips and self._stale_clips())

    def write_files(self) -> None:
        try:
            for match in self._stale_clips() if self.clips else ():
                self._write_clip(match)
        finally:  # the page plays the clips that were written
            for path, text in self._page_files().items():
                write_text(path, text, readers=Readers.of(m.video for m in self.listed()[0]))

    def transcript_of(self, path: Path, content: str) -> Transcribe:
        """It is empty, and costs nothing, unless the search listens."""
        sidecars = self._sidecars.with_hashes(str(path)) if self.listens else ()
        source = {"video": str(path), "content": content, "sidecars": sidecars}
        return self.clone(Transcribe, ignore_speech=not self.listens, **source)

    def said_around(self, match: Match, transcribed: Transcript) -> Transcript:
        """The sentences that the match's clip must not break."""
        return transcribed

    def _page_files(self) -> dict[Path, str]:
        if not self.page:
            return {}
        found, has_more = self.listed()
        cards = list(map(self.card, found))
        return render_matches(Path(self.page), self.asked, cards, has_more, *self.page_context())

    def _check_example(self) -> None:
        if self.query:
            raise InputError("--like stands in for a query; give only one of them")
        if not self.looks:
            raise InputError("--like looks at the picture; leave out --in speech")

    def _stale_clips(self) -> list[Match]:
        found = [match for match in self.listed()[0] if not match.offline]
        keys = {match.clip_name: self._clip_key(match) for match in found}
        stale = self._clip_folder.stale_names(keys)
        return [match for match in found if match.clip_name in stale]

    def _write_clip(self, match: Match) -> None:
        name, folder, transcript = match.clip_name, self._clip_folder, self._transcript(match)
        folder.check_spares(match.video, [name])
        stages: list[Any] = [transcript.clone(Probe), transcript.clone(SampleFrames), transcript]
        build_here(stages)
        info, timeline, said = self.with_repairs(lambda: [s.load() for s in stages], stages)
        with folder.drafting() as drafts:
            spans = [match.span(timeline, self.said_around(match, said))]
            video.export_video(match.video, info, timeline, spans, drafts / name)
            keys = {name: self._clip_key(match)}
            folder.publish(drafts, keys, Readers.of([match.video]), Receipt())

    def _clip_key(self, match: Match) -> str:
        transcript = self._transcript(match)
        stages = transcript.clone(SampleFrames).entry.key, transcript.entry.key
        return make_key(video.VERSION, *stages, match.start_seconds, match.end_seconds)

    def _transcript(self, match: Match) -> Transcribe:
        return self.transcript_of(match.video, content_hash(match.video, Path(self.cache)))

    @property
    def _clip_folder(self) -> ResultFolder:
        return ResultFolder(Path(self.clips), Path(self.clips))

    @cached_property
    def _sidecars(self) -> Sidecars:
        return Sidecars()
