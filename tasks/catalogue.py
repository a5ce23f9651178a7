"""The tasks that users name. Each is imported on first use, which keeps `--help` quick."""

from importlib import import_module
from pathlib import Path
from typing import Any

TASK_MODULES = {
    "SummarizeVideo": "requests.summarize_video",
    "SummarizeFolder": "requests.summarize_folder",
    "MakeReel": "requests.make_reel",
    "FindMoments": "requests.find_moments",
    "TrainSummary": "research.train_summary",
    "EvaluateSummary": "research.evaluate_summary",
    "TrainTalks": "research.train_talks",
    "EvaluateTalks": "research.evaluate_talks",
    "TrainMoments": "research.train_moments",
    "EvaluateMoments": "research.evaluate_moments",
}
_FOR_TALKS = {"TrainSummary": "TrainTalks", "EvaluateSummary": "EvaluateTalks"}


def task_class(name: str) -> Any:
    return getattr(import_module(f"{__package__}.{TASK_MODULES[name]}"), name)


def make_request(name: str, values: dict[str, Any]) -> Any:
    """A summary's path may be a folder, and its training data may be talks.

    The options for folders mean nothing to one video.
    """
    if name in _FOR_TALKS:
        from videograph.data.datasets.talks import holds_talks

        if any(holds_talks(Path(path)) for path in values.get("data", ())):
            name = _FOR_TALKS[name]
    if name == "SummarizeVideo" and values["video"] and Path(values["video"]).is_dir():
        name, values = "SummarizeFolder", values | {"folder": values["video"]}
    kind = task_class(name)
    return kind(**{name: values[name] for name, _ in kind.get_params() if name in values})
