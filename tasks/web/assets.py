"""The page itself, with its scripts and styles. They are listed once, and served from that list."""

from functools import cache
from pathlib import Path

from starlette.responses import Response

from videograph.pipeline.exports.assets import PLAYER_SCRIPT, STYLESHEET
from videograph.tasks.web.errors import NotFoundError
from videograph.tasks.web.routing import Call, route

_HERE = Path(__file__).parent
_FOLDERS = {"shell": _HERE / "static", "editing": _HERE / "editing" / "static"}
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


@cache
def _files() -> dict[tuple[str, str], Path]:
    shared = {("shared", path.name): path for path in (STYLESHEET, PLAYER_SCRIPT)}
    return shared | {
        (group, path.name): path
        for group, folder in _FOLDERS.items()
        for path in folder.glob("*")
        if path.suffix in _MEDIA_TYPES
    }


def send_page(call: Call) -> Response:
    return Response((_FOLDERS["shell"] / "index.html").read_bytes(), media_type="text/html")


def send_asset(call: Call) -> Response:
    if path := _files().get((call.path["group"], call.path["name"])):
        return Response(path.read_bytes(), media_type=_MEDIA_TYPES[path.suffix])
    raise NotFoundError("the page has no such file; reload it")


ROUTES = [route("GET", "/", send_page), route("GET", "/static/{group}/{name}", send_asset)]
