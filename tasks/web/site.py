"""What one run of the server works on. Every handler is given it."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from videograph.data.errors import InputError
from videograph.data.library.store import Library
from videograph.data.results.history import History
from videograph.pipeline.library.search import Searcher, check_encoders
from videograph.pipeline.options import DEFAULT_CACHE, DEFAULT_LIBRARY, DEFAULT_OUT
from videograph.pipeline.vision.encoders import backend_for
from videograph.tasks.settings import command_settings
from videograph.tasks.web.jobs import Jobs
from videograph.tasks.web.videos import Videos


@dataclass(frozen=True)
class Site:
    path: Path | None  # the video or folder that `serve` was asked to index
    library: Path
    cache: Path
    out: Path  # the folder for summaries and reels
    videos: Videos
    searcher: Searcher
    jobs: Jobs
    history: History = field(default_factory=History)  # of the edits, for undo


def open_site(path: str = "", library: str = "", cache: str = "", out: str = "") -> Site:
    """Takes the command's options. Raises if the page could not work with them."""
    if path and not Path(path).exists():
        raise InputError(f"{path!r} does not exist; check the path and its drive")
    folders = library or DEFAULT_LIBRARY, cache or DEFAULT_CACHE, out or DEFAULT_OUT
    library_folder, cache_folder, out_folder = (Path(folder).absolute() for folder in folders)
    store = Library(library_folder)
    check_encoders(store)
    if path:
        store.check_writable()
    backend = backend_for(*(command_settings.get(name, "auto") for name in ("device", "precision")))
    return Site(
        Path(os.path.abspath(path)) if path else None,  # noqa: PTH100 (it has a name, unlike "..")
        library_folder,
        cache_folder,
        out_folder,
        Videos(store),
        Searcher(store, backend),
        Jobs(),
    )
