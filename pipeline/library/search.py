"""Searching the library, for a command or for a process that stays up."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, cast

from threadpoolctl import ThreadpoolController

from videograph.data.errors import InputError
from videograph.data.filters import Filters
from videograph.data.library.contents import Contents
from videograph.data.library.files import Location
from videograph.data.library.store import EVERYTHING, Library
from videograph.data.records.search import MATCH_THRESHOLD, PICTURE, SPEECH, Hit
from videograph.models.embedding.specs import ENCODER
from videograph.models.qd_detr.checkpoint import MomentCheckpoint
from videograph.models.runtime.backend import Backend
from videograph.models.sentences.encoder import SentenceEncoder, sentence_encoder_on
from videograph.pipeline.exports.matches import Match
from videograph.pipeline.library.collection import LibraryCollection, clips_in
from videograph.pipeline.library.seen import RoughJudge
from videograph.pipeline.search import ranking
from videograph.pipeline.search.alike import Likeness
from videograph.pipeline.search.clips import clean_query
from videograph.pipeline.search.ranking import Sight
from videograph.pipeline.search.seen import Description
from videograph.pipeline.search.spoken.hits import SpokenQuery
from videograph.pipeline.vision.encoders import clip_on


@dataclass(frozen=True, kw_only=True)
class LibraryMatch(Match):
    """`video` is the path of its first place."""

    content: str  # the hash of the video's bytes
    places: list[Location]  # one for each copy; those that are online come first

    @property
    def offline(self) -> bool:
        """Whether every copy is out of reach."""
        return self.places[0].offline

    @property
    def drive(self) -> str:
        return self.places[0].drive

    def place_as_text(self) -> str:
        first, *others = (place.as_text() for place in self.places)
        return first + (f" (also {', '.join(others)})" if others else "")

    def as_document(self) -> dict[str, Any]:
        return super().as_document() | {
            "offline": self.offline,
            "drive": self.drive,
            "content": self.content,
            "places": [place.as_document() for place in self.places],
        }


@dataclass(frozen=True)
class LibraryMatches:
    matches: list[LibraryMatch]  # best first
    has_more: bool  # whether others were left off the list


def check_encoders(library: Library) -> None:
    with library.reading() as contents:
        contents.check_encoder(PICTURE, ENCODER.identity)
        contents.check_encoder(SPEECH, SentenceEncoder.source.identity)


def search_library(
    library: Library,
    sight: Callable[[], Sight | None],
    speech: Callable[[], SpokenQuery] | None,
    filters: Filters,
    top: int,
    min_score: float,
) -> LibraryMatches:
    """Picture and speech each take a core, from the making of their queries on.

    `speech` is called only if some video has any, since it loads the sentence encoder.
    """

    def seen() -> list[LibraryMatch]:
        if (sought := sight()) is None:
            return []
        with library.reading() as contents:
            collection = LibraryCollection(library, contents, filters, RoughJudge.of(sought))
            return _placed(ranking.seen_matches(collection, sought, top, min_score), contents)

    def said() -> list[LibraryMatch]:
        with library.reading() as contents:
            if not (speech and contents.has_any_speech()):
                return []
            collection = LibraryCollection(library, contents, filters)
            return _placed(ranking.said_matches(collection, speech(), top, min_score), contents)

    check_encoders(library)
    # NumPy's own threads gain nothing on products this small, and would spin on the other core.
    with _thread_pools().limit(limits=1, user_api="blas"), ThreadPoolExecutor(1) as helper:
        spoken = helper.submit(said)
        matches = seen() + spoken.result()
    found = ranking.best_of([(match.content, match) for match in matches], top)
    return LibraryMatches([cast(LibraryMatch, match) for _, match in found.hits], found.has_more)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _placed(hits: list[tuple[int, Hit]], contents: Contents) -> list[LibraryMatch]:
    return [
        LibraryMatch(
            **vars(hit),
            video=contents.places(video)[0].path,
            content=contents.content_of(video),
            places=contents.places(video),
        )
        for video, hit in hits
    ]


def likeness_in(library: Library, content: str, seconds: float) -> Likeness:
    """Of a moment of a library video, which may be offline."""
    with library.reading() as contents:
        if (video := contents.id_of(content)) is None:
            raise InputError("that video is no longer in the library; index it again")
        return Likeness.of_moment(clips_in(contents, video), seconds)


class Searcher:
    """Keeps the models and the sketches in memory. Any number of threads may use one."""

    def __init__(self, library: Library, backend: Backend) -> None:
        self.library, self._backend = library, backend
        self._finder = MomentCheckpoint.choose("")

    def find(
        self,
        query: str,
        filters: Filters = EVERYTHING,
        kind: str = "",
        top: int = 10,
        min_score: float = MATCH_THRESHOLD,
    ) -> LibraryMatches:
        """`kind` is picture, speech, or empty for both."""
        text, clip = clean_query(query), clip_on(self._backend)

        def speech() -> SpokenQuery:
            return SpokenQuery.of(text, sentence_encoder_on(self._backend))

        def sight() -> Sight | None:
            return Description.of(text, self._finder, clip) if kind != SPEECH else None

        heard = speech if kind != PICTURE else None
        return search_library(self.library, sight, heard, filters, top, min_score)

    def like(
        self,
        content: str,
        seconds: float,
        filters: Filters = EVERYTHING,
        top: int = 10,
        min_score: float = MATCH_THRESHOLD,
    ) -> LibraryMatches:
        sight = partial(likeness_in, self.library, content, seconds)
        return search_library(self.library, sight, None, filters, top, min_score)
