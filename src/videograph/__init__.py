"""The Luigi graph, the `videograph` command, and the Python API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from videograph.data.errors import InputError
from videograph.models.errors import ModelError
from videograph.tasks.defaults import apply_under_luigi_command

if TYPE_CHECKING:
    from videograph.pipeline.exports.matches import Match
    from videograph.tasks.api import Shot, SummaryResult, find, summarize

__all__ = ["InputError", "Match", "ModelError", "Shot", "SummaryResult", "find", "summarize"]

_TASKS = {
    "SummarizeVideo": "videograph.tasks.requests.summarize_video",
    "SummarizeFolder": "videograph.tasks.requests.summarize_folder",
    "FindMoments": "videograph.tasks.requests.find_moments",
    "TrainSummary": "videograph.tasks.research.train_summary",
    "EvaluateSummary": "videograph.tasks.research.evaluate_summary",
    "TrainMoments": "videograph.tasks.research.train_moments",
    "EvaluateMoments": "videograph.tasks.research.evaluate_moments",
}


def __getattr__(name: str) -> Any:
    """Imports the tasks and the API on first use, which keeps `videograph --help` quick."""
    if name not in (*_TASKS, *__all__):
        raise AttributeError(f"module 'videograph' has no attribute {name!r}")
    return getattr(import_module(_TASKS.get(name, "videograph.tasks.api")), name)


if apply_under_luigi_command():
    for _module in _TASKS.values():
        import_module(_module)
