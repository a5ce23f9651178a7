"""The routes that give the page a video to play, by its id."""

import threading
from collections.abc import Callable
from typing import Any

import anyio
from starlette.responses import FileResponse, Response
from starlette.types import Message, Receive, Scope, Send

from videograph.pipeline import preview
from videograph.pipeline.exports.video_picture import Piece
from videograph.tasks.errors import USER_ERRORS
from videograph.tasks.web.errors import NotFoundError
from videograph.tasks.web.routing import Call, error_response, route

Converter = Callable[[Piece, preview.Emit, threading.Event], None]


def describe_playback(call: Call) -> Any:
    playable = call.site.videos.playable(call.path["id"])
    tracks = {"picture": preview.PICTURE_TYPE}
    if playable.info.sound:
        tracks["sound"] = preview.SOUND_TYPE
    return {"duration": playable.clock.duration_seconds, "tracks": tracks}


def send_file(call: Call) -> Response:
    playable = call.site.videos.playable(call.path["id"])
    if playable.browser_type is None:
        return Response(status_code=204)  # the player then turns to the conversion
    return FileResponse(playable.source, media_type=playable.browser_type)


def send_picture(call: Call) -> Response:
    return _Conversion(preview.convert_picture, _piece(call), "video/mp4")


def send_frame(call: Call) -> Response:
    """Sharper than the library's still, and of exactly that time."""
    piece = call.site.videos.playable(call.path["id"]).piece(call.number("at"), call.number("at"))
    return _Conversion(preview.convert_frame, piece, "image/bmp")


def send_sound(call: Call) -> Response:
    piece = _piece(call)
    if not piece.excerpt.info.sound:
        raise NotFoundError("that video has no sound; reload the page")
    return _Conversion(preview.convert_sound, piece, "audio/mp4")


def _piece(call: Call) -> Piece:
    playable = call.site.videos.playable(call.path["id"])
    return playable.piece(call.number("start"), call.number("end"))


class _Conversion(Response):
    """Streams FFmpeg's output, and stops FFmpeg when the page stops listening.

    One thread runs it from start to end, since on Linux FFmpeg dies with the thread that began it.
    """

    def __init__(self, convert: Converter, piece: Piece, media_type: str) -> None:
        self._convert, self._piece, self._type = convert, piece, media_type
        self._has_begun = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        cancel = threading.Event()

        async def cancel_on_disconnect() -> None:
            try:
                while (await receive())["type"] != "http.disconnect":
                    pass
            finally:
                cancel.set()

        async with anyio.create_task_group() as group:
            group.start_soon(cancel_on_disconnect)
            try:
                await anyio.to_thread.run_sync(self._stream, send, cancel)
            except USER_ERRORS as error:
                if not self._has_begun:
                    await error_response(error)(scope, receive, send)
            if self._has_begun:  # after an error too: the page asks for the rest, and is told why
                await send({"type": "http.response.body"})
            group.cancel_scope.cancel()

    def _stream(self, send: Send, cancel: threading.Event) -> None:
        async def send_block(block: bytes) -> None:
            if not self._has_begun:
                self._has_begun = True
                await send(self._opening())
            await send({"type": "http.response.body", "body": block, "more_body": True})

        self._convert(self._piece, lambda block: anyio.from_thread.run(send_block, block), cancel)

    def _opening(self) -> Message:
        start = f"{self._piece.stretch.start_seconds:.6f}".encode()
        headers = [(b"content-type", self._type.encode()), (b"start-seconds", start)]
        return {"type": "http.response.start", "status": 200, "headers": headers}


ROUTES = [
    route("GET", "/api/videos/{id}/playback", describe_playback),
    route("GET", "/api/videos/{id}/file", send_file),
    route("GET", "/api/videos/{id}/frame", send_frame),
    route("GET", "/api/videos/{id}/picture", send_picture),
    route("GET", "/api/videos/{id}/sound", send_sound),
]
