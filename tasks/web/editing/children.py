"""What the editing routes run in a child process. Each function takes its task's parameters."""

from pathlib import Path
from typing import Any

from videograph.tasks.progress import showing_progress
from videograph.tasks.requests.base import Request
from videograph.tasks.requests.collect_hits import FOLDER_NAME, ExportCollection
from videograph.tasks.requests.edit_summary import PrepareSummary
from videograph.tasks.requests.open_cut import exported_file
from videograph.tasks.requests.summarize_video import SummarizeVideo
from videograph.tasks.running import build_here


def prepare_summary(**values: Any) -> None:
    _run(PrepareSummary(**values))


def export_summary(**values: Any) -> Path:
    _run(request := SummarizeVideo(**values))
    return exported_file(request.folder(), request.formats)


def export_collection(**values: Any) -> Path:
    _run(request := ExportCollection(**values))
    return exported_file(Path(request.out, FOLDER_NAME), request.format)


def _run(request: Request) -> None:
    request.plan()  # so that a wrong option is raised before any work
    with showing_progress(request):
        build_here([request])
    request.trim_cache()
