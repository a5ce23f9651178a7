"""Turning a plain function into a route, and its errors into answers that the page can show."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from anyio import from_thread
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from videograph.data.errors import InputError
from videograph.tasks.errors import USER_ERRORS, describe
from videograph.tasks.web.errors import Refusal
from videograph.tasks.web.site import Site

KEEP_IN_BROWSER = {"Cache-Control": "private, max-age=3600"}  # any other answer is never stored


@dataclass(frozen=True)
class Call:
    """What a request gives its handler."""

    site: Site
    path: Mapping[str, Any]  # the route's {parts}
    query: Mapping[str, str]
    body: dict[str, Any]  # the JSON object that was sent, if any
    is_abandoned: Callable[[], bool]  # whether the page has stopped waiting for the answer

    def number(self, name: str, default: float | None = None) -> float:
        """A finite number, 0 or more, from the query. With no default, it must be there."""
        if name not in self.query and default is not None:
            return default
        try:
            value = float(self.query.get(name, ""))
        except ValueError:
            value = math.nan
        if not 0 <= value < math.inf:
            raise InputError(f"{name} is not a number of 0 or more; reload the page")
        return value


def route(method: str, path: str, handler: Callable[[Call], Any]) -> Route:
    """The handler runs in a thread, so it may block. It gives a `Response`, or values for JSON."""

    async def endpoint(request: Request) -> Response:
        try:
            body = _json_object(await request.body())
            given = request.path_params, request.query_params, body
            is_abandoned = partial(from_thread.run, request.is_disconnected)
            call = Call(request.app.state.site, *given, is_abandoned)
            result = await run_in_threadpool(handler, call)
        except ClientDisconnect:
            return Response(status_code=400)  # which nobody reads
        except USER_ERRORS as error:
            return error_response(error)
        return result if isinstance(result, Response) else json_response(result)

    return Route(path, endpoint, methods=[method])


def json_response(content: Any, status: int = 200) -> Response:
    """In ASCII, which can also carry a file name that is not UTF-8."""
    return Response(json.dumps(content, allow_nan=False), status, media_type="application/json")


def error_response(error: BaseException) -> Response:
    status = error.status if isinstance(error, Refusal) else 400
    return json_response({"error": describe(error)}, status)


def _json_object(content: bytes) -> dict[str, Any]:
    try:
        body = json.loads(content or b"{}")
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise InputError("the request is not a JSON object; reload the page")
    return body
