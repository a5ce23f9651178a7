"""Indexing the served path in the background, and telling the page what the library holds."""

import os
from pathlib import Path
from typing import Any

from videograph.data.library.contents import FolderStatus
from videograph.tasks import api
from videograph.tasks.web.errors import NotFoundError
from videograph.tasks.web.jobs import Job
from videograph.tasks.web.routing import Call, route
from videograph.tasks.web.site import Site

_JOB_KEY = "index"
_NICENESS = 10  # so that searching and playing come first
_FAILURES_LISTED = 200  # for each folder


def start_indexing(site: Site) -> Job:
    if site.path is None:
        raise NotFoundError("there is no folder to index; start with 'videograph serve FOLDER'")
    places = {"path": site.path, "library": site.library, "cache": site.cache}
    return site.jobs.start(f"Indexing {site.path.name}", _JOB_KEY, index_in_child, **places)


def index_in_child(path: str, library: str, cache: str) -> None:
    """A file that fails is no failure of the job. The library lists it."""
    os.nice(_NICENESS)
    api.index(path, library=library, cache=cache, quiet=False)


def describe_library(call: Call) -> Any:
    site, library = call.site, call.site.videos.library
    # Asked first, so that "finished" is never told together with an unfinished library.
    has_job = any(job.key == _JOB_KEY and job.state == "running" for job in site.jobs.all())
    is_indexing = has_job or bool(library.runs())
    with library.reading() as contents:
        edition, folders = contents.edition(), contents.folders()
    return {
        "edition": str(edition),
        "videos": sum(folder.files for folder in folders),
        "failures": sum(len(folder.failures) for folder in folders),
        "offline": [str(f.location.path) for f in folders if f.location.offline],
        "is_indexing": is_indexing,
        "path": site.path and str(site.path),
    }


def list_folders(call: Call) -> Any:
    return {"folders": list(map(_described, call.site.videos.library.folders()))}


def index_again(call: Call) -> Any:
    return start_indexing(call.site).as_document()


def _described(folder: FolderStatus) -> dict[str, Any]:
    def name_of(path: Path) -> str:
        top = folder.location.path
        return str(path.relative_to(top)) if top in path.parents else path.name

    failures = [
        {"name": name_of(path), "cause": cause.replace(repr(str(path)), "it")}
        for path, cause in list(folder.failures.items())[:_FAILURES_LISTED]
    ]
    return folder.as_document() | {"failures": failures, "failure_count": len(folder.failures)}


ROUTES = [
    route("GET", "/api/library", describe_library),
    route("GET", "/api/library/folders", list_folders),
    route("POST", "/api/library/index", index_again),
]
