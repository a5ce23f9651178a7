"""`videograph serve`: the local page."""

from contextlib import suppress
from pathlib import Path

from videograph.data.errors import InputError
from videograph.pipeline.options import DEFAULT_CACHE, DEFAULT_OUT
from videograph.tasks.web.jobs import Jobs
from videograph.tasks.web.server import Server, listening
from videograph.tasks.web.site import Site
from videograph.tasks.web.videos import Videos


def open_site(path: str = "", library: str = "", cache: str = "", out: str = "") -> Site:
    if path and not Path(path).exists():
        raise InputError(f"{path!r} does not exist; check the path")
    folder, cache_folder = Path(path) if path else None, Path(cache or DEFAULT_CACHE)
    results = Path(out or DEFAULT_OUT).absolute()
    return Site(folder, Path(library), cache_folder, results, Videos(folder, cache_folder), Jobs())


def serve_command(port: int = 0, no_browser: bool = False, **places: str) -> None:
    with listening(port) as listener, suppress(KeyboardInterrupt):  # Ctrl-C is how it ends
        server = Server(open_site(**places), listener)
        print(server.guard.address, flush=True)
        if not no_browser:
            server.open_browser()
        server.run()
