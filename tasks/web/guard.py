"""The check that every request passes first, and the headers that every answer carries.

The key is the first part of the path, and the page uses relative addresses. It is not a cookie,
because browsers send a cookie to every port of 127.0.0.1, whoever listens there.
"""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
_KEY_BYTES = 24
_CONTENT_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "media-src 'self' blob:",  # a converted video is fed to its element through a blob
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",  # the browser then refuses to turn text into markup
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_CONTENT_POLICY),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}
_REFUSAL = "Open the whole address that 'videograph serve' printed. It changes at each start.\n"


class Guard:
    """Wraps the whole application, so that no route can be left out."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._key = secrets.token_urlsafe(_KEY_BYTES)
        self._ticket = ""
        self._origin = f"http://{HOST}:{port}"
        suffix = "" if port == 80 else f":{port}"  # browsers leave out HTTP's usual port
        self._hosts = {HOST + suffix, "localhost" + suffix}

    @property
    def address(self) -> str:
        return f"{self._origin}/{self._key}/"

    def one_time_address(self) -> str:
        """Leads to the page once. For a browser's command line, which other users can read."""
        self._ticket = secrets.token_urlsafe(_KEY_BYTES)
        return f"{self._origin}/{self._ticket}/"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        answer = self._answer_at_the_door(scope) or self._app
        await answer({**scope, "root_path": f"/{self._key}"}, receive, send_with_headers)

    def _answer_at_the_door(self, scope: Scope) -> Response | None:
        """None lets the request in."""
        given, slash, _ = scope["path"].removeprefix("/").partition("/")
        if self._is_from_our_page(Headers(scope=scope)):
            if _matches(given, self._key):
                return None if slash else RedirectResponse(f"/{self._key}/")
            if self._ticket and _matches(given, self._ticket):
                self._ticket = ""
                return RedirectResponse(f"/{self._key}/")
        return PlainTextResponse(_REFUSAL, 403)

    def _is_from_our_page(self, headers: Headers) -> bool:
        """Another site shows in Origin, or in Host if it has pointed its name at this machine."""
        host = headers.get("host")
        return host in self._hosts and headers.get("origin") in (None, f"http://{host}")


def _matches(given: str, secret: str) -> bool:
    return given.isascii() and secrets.compare_digest(given, secret)
