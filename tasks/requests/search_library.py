"""SearchLibrary: the best matches in all that has been indexed."""

import io
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from videograph.data.errors import InputError
from videograph.data.library.store import Library
from videograph.data.records.speech import Transcript
from videograph.pipeline.exports import stills
from videograph.pipeline.exports.matches import Match
from videograph.pipeline.exports.matches_page import MatchCard
from videograph.pipeline.library.search import (
    LibraryMatch,
    LibraryMatches,
    likeness_in,
    search_library,
)
from videograph.pipeline.media.toolchain import check_toolchain
from videograph.pipeline.options import LibraryOptions
from videograph.pipeline.search.alike import Likeness
from videograph.tasks.parameters import with_options
from videograph.tasks.requests.search import Search
from videograph.tasks.stages.speech import Transcribe


@with_options(LibraryOptions)
class SearchLibrary(Search):
    activity = ""  # it is over before progress could be read

    def plan(self) -> list[Any]:
        self.check()
        if not self._library.exists():
            raise InputError(
                f"there is no library in {self.library!r}; add videos with 'videograph index PATH'"
                ", or search a path with 'videograph find PATH QUERY'"
            )
        if self.checkpoint and self.finder.features["framing"] != "whole":
            raise InputError(
                "that checkpoint looks at the middle of each frame, and the library has whole "
                "frames; give a PATH to search, or another checkpoint"
            )
        if self.clips:
            check_toolchain(needs_encoder=True)
        return []

    def is_done(self) -> bool:
        return self.has_run

    def finish(self) -> None:
        self.listed()
        self.write_files()

    def listed(self) -> tuple[list[LibraryMatch], bool]:
        return self._found.matches, self._found.has_more

    def still(self, match: Match) -> str:
        assert isinstance(match, LibraryMatch)
        webp = self._library.still(match.content, match.best_seconds)
        return stills.data_url(Image.open(io.BytesIO(webp))) if webp else ""

    def card(self, match: Match) -> MatchCard:
        assert isinstance(match, LibraryMatch)
        video = self._library.video(match.content)
        return replace(
            super().card(match),
            origin_seconds=video.outline.origin_seconds if video else 0,
            offline_drive=match.drive if match.offline else None,
        )

    def transcript_of(self, path: Path, content: str) -> Transcribe:
        """An empty one, since the library has the sentences."""
        return self.clone(Transcribe, video=str(path), content=content, ignore_speech=True)

    def said_around(self, match: Match, transcribed: Transcript) -> Transcript:
        assert isinstance(match, LibraryMatch)
        said = self._library.passages(match.content) if self.listens else None
        if said is None:
            return transcribed
        return Transcript(said.sentences, said.start_seconds, said.end_seconds, np.zeros((0, 2)))

    def likeness(self) -> Likeness:
        """A library video need not be read, nor even be plugged in."""
        example = self.example
        if example.seconds is not None and (video := self._library.video_at(example.path)):
            return likeness_in(self._library, video.content, example.seconds)
        return super().likeness()

    def trim_cache(self) -> None:
        if self.clips or self.like:  # nothing else adds to it
            super().trim_cache()

    @cached_property
    def _found(self) -> LibraryMatches:
        speech = self.spoken_query if self.listens else None
        wanted = self.filters, self.top, self.min_score
        return search_library(self._library, self.sight, speech, *wanted)

    @cached_property
    def _library(self) -> Library:
        return Library(Path(self.library))
