"""The routes that collect hits in a reel, reorder them and export them."""

from collections.abc import Callable
from typing import Any

from starlette.responses import Response

from videograph.data.errors import InputError
from videograph.data.records.cut import Piece
from videograph.pipeline.exports.collected import COLLECTED_FORMATS
from videograph.tasks.requests.collect_hits import ExportCollection, OpenCollection
from videograph.tasks.web.editing import children
from videograph.tasks.web.editing.common import (
    Fields,
    apply_edit,
    as_seen,
    described,
    download,
    task_values,
)
from videograph.tasks.web.errors import Refusal
from videograph.tasks.web.routing import Call, route

_FORMATS = tuple(COLLECTED_FORMATS)
_EXPORT_KEY = "export reel"
_LONGEST_LABEL = 200  # characters

_ACTIONS: dict[str, Callable[[OpenCollection, Fields], None]] = {
    "move": lambda reel, given: reel.move(given.of_type("piece", int), given.of_type("to", int)),
    "remove": lambda reel, given: reel.remove(given.of_type("piece", int)),
    "clear": lambda reel, _: reel.clear(),
}


def show_reel(call: Call) -> Any:
    return _reel(call, _open(call))


def add_hit(call: Call) -> Any:
    reel, given = _open(call), Fields(call)
    video_id, (start, end) = given.of_type("video", str), given.span()
    video = call.site.videos.get(video_id)
    end = min(end, video.duration_seconds)
    if start >= end:
        raise InputError("that hit is after the end of its video; search again")
    label = " ".join(given.of_type("label", str).split())[:_LONGEST_LABEL]
    before = reel.stored.revision
    reel.add(Piece(video_id, start, end, 0, label, video.places[0].path.name))
    return _reel(call, reel) | {"was_added": reel.stored.revision != before}


def edit_reel(call: Call) -> Any:
    apply_edit(call, reel := _open(call), _ACTIONS)
    return _reel(call, reel)


def export_reel(call: Call) -> Any:
    reel, given, site = _open(call), Fields(call), call.site
    with as_seen(reel, given.of_type("revision", str)):
        if not reel.pieces:
            raise InputError("the reel is empty; add some hits from a search")
    values = task_values(
        ExportCollection,
        format=given.one_of("format", _FORMATS),
        revision=reel.stored.revision,
        videos={piece.source: str(site.videos.path(piece.source)) for piece in reel.pieces},
        out=site.out,
        cache=site.cache,
    )
    job = site.jobs.start("Exporting the reel", _EXPORT_KEY, children.export_collection, **values)
    return {"job": job.as_document(), "cut": _reel(call, reel)}


def send_export(call: Call) -> Response:
    return download(call, _open(call), _FORMATS, "collected")


def _open(call: Call) -> OpenCollection:
    return OpenCollection(call.site.out, call.site.history)


def _reel(call: Call, reel: OpenCollection) -> dict[str, Any]:
    pieces = [
        {"video": p.source, "start": p.start_seconds, "end": p.end_seconds, "label": p.label}
        for p in reel.pieces
    ]
    names = {piece.source: piece.file_name for piece in reel.pieces}
    videos = {source: _video(call, source, name) for source, name in names.items()}
    return described(reel, _FORMATS) | {
        "export_key": _EXPORT_KEY,
        "pieces": pieces,
        "videos": videos,
    }


def _video(call: Call, video_id: str, name: str) -> dict[str, str]:
    """A piece names its video by content, so it follows a file that has moved."""
    try:
        name = call.site.videos.get(video_id).places[0].path.name
        call.site.videos.path(video_id)
    except Refusal as error:
        return {"name": name, "problem": str(error)}
    return {"name": name, "problem": ""}


ROUTES = [
    route("GET", "/api/reel", show_reel),
    route("POST", "/api/reel/add", add_hit),
    route("POST", "/api/reel/edit", edit_reel),
    route("POST", "/api/reel/export", export_reel),
    route("GET", "/api/reel/exports/{format}", send_export),
]
