"""The routes that list and search the library's videos, and give their stills."""

import threading
import time
from contextlib import suppress
from datetime import date
from fractions import Fraction
from typing import Any

from starlette.responses import Response

from videograph.data.errors import InputError
from videograph.data.filters import Filters
from videograph.data.library.contents import LibraryVideo
from videograph.data.records.search import MATCH_THRESHOLD, PICTURE, SPEECH
from videograph.pipeline.library.search import LibraryMatches
from videograph.tasks.errors import USER_ERRORS
from videograph.tasks.web.errors import NotFoundError
from videograph.tasks.web.routing import KEEP_IN_BROWSER, Call, route
from videograph.tasks.web.site import Site
from videograph.tasks.web.videos import UNKNOWN

_MOST_AT_ONCE = 600  # videos or hits in one answer
_FIRST_VIDEO_POLL_SECONDS = 2
_TURN_POLL_SECONDS = 0.05  # how often a waiting search asks whether it is still wanted
_ONE_AT_A_TIME = threading.Lock()  # so that a burst of keystrokes does not crowd the last one


def list_videos(call: Call) -> Any:
    offset, limit = int(call.number("offset", 0)), _count(call, "limit")
    edition = _edition(call.site)
    videos, total = call.site.videos.library.videos(offset, limit, _filters(call))
    return {
        "videos": list(map(_described, videos)),
        "total": total,
        "next": offset + limit,
        "has_more": offset + limit < total,
        "edition": edition,
    }


def search(call: Call) -> Any:
    site, like = call.site, call.query.get("like")
    example = _described(site.videos.get(like)) if like else None
    while not _ONE_AT_A_TIME.acquire(timeout=_TURN_POLL_SECONDS):
        if call.is_abandoned():
            return None
    try:
        edition, found = _edition(site), _matches(call)
    finally:
        _ONE_AT_A_TIME.release()
    with site.videos.library.reading() as contents:
        rows = {match.content: contents.id_of(match.content) for match in found.matches}
        known = (contents.video(row) for row in rows.values() if row)
        videos = {video.content: _described(video) for video in known if video}
    hits = [
        {
            "video": videos[match.content],
            "start": match.start_seconds,  # not rounded, since it is the time of a frame
            "end": match.end_seconds,
            "best_frame": match.best_seconds,
            "score": match.score,
            "kind": match.kind,
            "words": match.words,
        }
        for match in found.matches
        if match.content in videos
    ]
    return {"hits": hits, "has_more": found.has_more, "example": example, "edition": edition}


def send_still(call: Call) -> Response:
    if still := call.site.videos.library.still(call.path["id"], call.number("at")):
        return Response(still, media_type="image/webp", headers=KEEP_IN_BROWSER)
    raise NotFoundError(UNKNOWN)


def warm_up(site: Site) -> None:
    """Loads the models and the library's index, which the first query would have to wait for."""
    with suppress(*USER_ERRORS):  # a real query will tell of the error
        while not site.videos.library.videos(0, 1)[1]:
            time.sleep(_FIRST_VIDEO_POLL_SECONDS)
        with _ONE_AT_A_TIME:
            site.searcher.find("a person", top=1)


def _edition(site: Site) -> str:
    """It changes when the library does, so the page can tell that an answer is out of date."""
    with site.videos.library.reading() as contents:
        return str(contents.edition())


def _matches(call: Call) -> LibraryMatches:
    searcher, filters, top = call.site.searcher, _filters(call), _count(call, "top")
    min_score = call.number("min_score", MATCH_THRESHOLD)
    if like := call.query.get("like"):
        seconds = min(call.number("at", 0), call.site.videos.get(like).duration_seconds)
        return searcher.like(like, seconds, filters, top, min_score)
    if (kind := call.query.get("in", "")) not in ("", PICTURE, SPEECH):
        raise InputError(f"there is no {kind!r} to search in; choose {PICTURE} or {SPEECH}")
    return searcher.find(call.query.get("q", ""), filters, kind, top, min_score)


def _count(call: Call, name: str) -> int:
    return max(1, min(int(call.number(name, 10)), _MOST_AT_ONCE))


def _filters(call: Call) -> Filters:
    include, exclude = (_patterns(call.query.get(name, "")) for name in ("include", "exclude"))
    try:
        dates = call.query.get("since", ""), call.query.get("until", "")
        return Filters.parse(include, exclude, *dates)
    except InputError as error:  # the page has fields, and no flags
        message = str(error).replace("--since", "the start").replace("--until", "the end")
        raise InputError(message) from None


def _patterns(typed: str) -> list[str]:
    """Plain text may be any part of a path. With * or ?, it is a pattern as for --include."""
    if "*" in typed or "?" in typed:
        return [typed]
    return [f"*{typed.replace('[', '[[]')}*"] if typed else []


def _described(video: LibraryVideo) -> dict[str, Any]:
    place, info = video.places[0], video.info
    return {
        "id": video.content,
        "name": place.path.name,
        "folder": place.path.parent.name,
        "offline": place.offline,
        "drive": place.drive,
        "places": [place.as_document() for place in video.places],
        "duration": video.duration_seconds,
        "recorded": date.fromtimestamp(video.recorded_at).isoformat(),
        "size": [info.width, info.height],
        "frame_rate": float(Fraction(info.frame_rate)),
    }


ROUTES = [
    route("GET", "/api/videos", list_videos),
    route("GET", "/api/videos/{id}/still", send_still),
    route("GET", "/api/search", search),
]
