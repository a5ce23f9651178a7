"""Running the server inside a test, and asking it things."""

import http.client
import json
import subprocess
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

from videograph.tasks.web.server import Server, listening

MARKUP = "<img src=x onerror=\"document.title='broken'\">&amp;#?%41"
SAID = (
    "Welcome to the tour of our house.",
    "The mortgage is due in February.",
    "Nobody typed <script>document.title='broken'</script> on purpose.".replace("<", "&lt;"),
    "Thank you for coming along.",
)


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    content: bytes

    def json(self):
        return json.loads(self.content)


def ask(address, method="GET", body=None, headers=()):
    """Sends the path just as it is given, and follows no redirection."""
    parts = urlsplit(address)
    with closing(http.client.HTTPConnection(parts.netloc, timeout=120)) as connection:
        content = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection.request(method, address.partition(parts.netloc)[2], content, dict(headers))
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read())


class Served:
    def __init__(self, server):
        self.server, self.site, self.address = server, server.site, server.guard.address

    def ask(self, path, method="GET", body=None, **query):
        """`path` is under api/."""
        return ask(f"{self.address}api/{path}?{urlencode(query)}", method, body)

    def id_of(self, name):
        videos = self.ask("videos", limit=100).json()["videos"]
        return next(video["id"] for video in videos if video["name"].startswith(name))


@contextmanager
def serving(site):
    with listening(0) as listener:
        server = Server(site, listener)
        thread = threading.Thread(target=server.run)
        thread.start()
        try:
            yield Served(server)
        finally:
            server.should_exit = True
            thread.join()


def wait_until(is_so, seconds=60):
    deadline = time.monotonic() + seconds
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(pid):
    """A zombie has ended, though nothing may be there to collect it."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")
