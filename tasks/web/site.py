"""What one run of the server works on. Every handler is given it."""

from dataclasses import dataclass, field
from pathlib import Path

from videograph.data.results.history import History
from videograph.tasks.web.jobs import Jobs
from videograph.tasks.web.videos import Videos


@dataclass(frozen=True)
class Site:
    path: Path | None  # the video or folder that `serve` was asked to index
    library: Path
    cache: Path
    out: Path  # the folder for summaries and reels
    videos: Videos
    jobs: Jobs
    history: History = field(default_factory=History)  # of the edits, for undo
