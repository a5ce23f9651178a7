"""The page of a search: a card for each match, which plays exactly its span."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from videograph.pipeline.exports import locations, pages
from videograph.pipeline.exports.matches import Match


@dataclass(frozen=True)
class MatchCard:
    match: Match
    still: str  # its best frame, as a data URL; it may be empty
    origin_seconds: float = 0  # the timestamp of the video's first frame, which browsers count from
    clip: Path | None = None  # an MP4 of the match, which is played in place of the video
    offline_drive: str | None = None  # if the video is out of reach, its drive's name or ""


def render_matches(
    page: Path,
    query: str,
    cards: Sequence[MatchCard],
    has_more: bool = False,
    failures: Mapping[Path, str] | None = None,
    folder: Path | None = None,
) -> dict[Path, str]:
    """The text of each file to write. `failures` are causes, and `folder` is what was searched.

    The page holds no absolute path. If it needs any, they are in a hidden script beside it, which
    stays behind when the page is sent to someone.
    """
    failures = failures or {}
    names = locations.distinct_names([*(card.match.video for card in cards), *failures], folder)
    shown, distant_urls = [], {}
    for number, card in enumerate(cards):
        span, file = None, card.clip or card.match.video
        if card.clip or card.offline_drive is None:
            url = locations.relative_url(file, page.parent)
            span = _span(card) | {"src": url, "name": names[card.match.video]}
            if url is None:
                distant_urls[number] = file.absolute().as_uri()
        shown.append(vars(card) | {"name": names[card.match.video], "span": span})

    script = page.with_name(f".{page.name}.locations.js")
    text = pages.render(
        "matches.html",
        query=query,
        cards=shown,
        has_more=has_more,
        failures=locations.failure_lines(failures, names),
        locations_script=distant_urls and script.name,
    )
    hidden = {script: f"window.locations = {json.dumps(distant_urls)};\n"} if distant_urls else {}
    return hidden | {page: text}


def _span(card: MatchCard) -> dict[str, Any]:
    start, end = card.match.start_seconds, card.match.end_seconds
    if card.clip:  # it may be longer than the match, so that it breaks no sentence
        return {"start": 0, "end": round(end - start, 6), "toEnd": True}
    return {
        "start": round(card.origin_seconds + start, 6),
        "end": round(card.origin_seconds + end, 6),
    }
