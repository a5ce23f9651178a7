"""The Luigi graph and the `videograph` command."""

from importlib import import_module
from typing import Any

from tasks.defaults import apply_under_luigi_command

_HOMES = {
    "SummarizeVideo": "tasks.summarize",
    "TrainSummary": "tasks.train_summary",
    "EvaluateSummary": "tasks.evaluate_summary",
    "SummarizeFolder": "tasks.archive",
    "FindMoments": "tasks.find",
    "TrainMoments": "tasks.train_moments",
    "EvaluateMoments": "tasks.evaluate_moments",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Imports tasks on first use, which keeps `videograph --help` quick."""
    if name not in _HOMES:
        raise AttributeError(f"module 'tasks' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


if apply_under_luigi_command():
    for _module in _HOMES.values():
        import_module(_module)
