"""The Luigi graph, the `videograph` command, and the Python API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from data.errors import InputError
from models.errors import ModelError
from tasks.defaults import apply_under_luigi_command

if TYPE_CHECKING:
    from pipeline.exports.matches import Match
    from tasks.api import Shot, SummaryResult, find, summarize

__all__ = ["InputError", "Match", "ModelError", "Shot", "SummaryResult", "find", "summarize"]

_TASKS = {
    "SummarizeVideo": "tasks.summarize_video",
    "SummarizeFolder": "tasks.summarize_folder",
    "FindMoments": "tasks.find_moments",
    "TrainSummary": "tasks.train_summary",
    "EvaluateSummary": "tasks.evaluate_summary",
    "TrainMoments": "tasks.train_moments",
    "EvaluateMoments": "tasks.evaluate_moments",
}


def __getattr__(name: str) -> Any:
    """Imports the tasks and the API on first use, which keeps `videograph --help` quick."""
    if name not in (*_TASKS, *__all__):
        raise AttributeError(f"module 'tasks' has no attribute {name!r}")
    return getattr(import_module(_TASKS.get(name, "tasks.api")), name)


if apply_under_luigi_command():
    for _module in _TASKS.values():
        import_module(_module)
