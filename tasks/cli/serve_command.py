"""`videograph serve`: the local page."""

import os
import sys
import threading
from contextlib import suppress

from videograph.tasks.web.indexing import start_indexing
from videograph.tasks.web.searching import warm_up
from videograph.tasks.web.server import Server, listening
from videograph.tasks.web.site import open_site


def serve_command(port: int = 0, no_browser: bool = False, **places: str) -> None:
    warming = None
    with suppress(KeyboardInterrupt), listening(port) as listener:  # Ctrl-C is how it ends
        site = open_site(**places)
        server = Server(site, listener)
        print(server.guard.address, flush=True)
        if sys.stderr.isatty():
            print("Anyone with this address can see your videos. Ctrl-C stops.", file=sys.stderr)
        if site.path:
            start_indexing(site)
        if not no_browser:
            server.open_browser()
        warming = threading.Thread(target=warm_up, args=[site], daemon=True)
        warming.start()
        server.run()
    if warming and warming.is_alive():  # Python's own exit would pull its modules from under it
        os._exit(0)
