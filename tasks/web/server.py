"""Listening on 127.0.0.1, and stopping with nothing left running."""

import errno
import socket
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.applications import Starlette

from videograph.data.errors import InputError
from videograph.tasks.web import assets, editing, indexing, job_routes, playing, searching
from videograph.tasks.web.guard import HOST, Guard
from videograph.tasks.web.site import Site

_LAST_PORT = 65535


class Server(uvicorn.Server):
    """`run` serves until Ctrl-C, SIGTERM or `should_exit`."""

    def __init__(self, site: Site, listener: socket.socket) -> None:
        parts = assets, indexing, job_routes, playing, searching, editing
        self.app = Starlette(routes=[route for part in parts for route in part.ROUTES])
        self.app.state.site = self.site = site
        self.guard = Guard(self.app, listener.getsockname()[1])
        self._listener = listener
        config = uvicorn.Config(
            self.guard,
            access_log=False,  # every path holds the key
            log_config=None,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
        )
        super().__init__(config)

    def run(self, sockets: list[socket.socket] | None = None) -> None:
        super().run([self._listener])

    def open_browser(self) -> None:
        """In a thread, since some browsers' commands return only when their window closes."""
        address = self.guard.one_time_address()
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # A paused video holds its connection open, and uvicorn would wait for it for ever.
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        self.site.jobs.close()
        await super().shutdown(sockets)


@contextmanager
def listening(port: int) -> Iterator[socket.socket]:
    """Port 0 is any free one."""
    if port > _LAST_PORT:
        raise InputError(f"there is no port {port}; give --port a number up to {_LAST_PORT}")
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else "is not open to this user"
        raise InputError(f"port {port} {cause}; leave out --port to take a free one") from None
    with listener:
        yield listener
