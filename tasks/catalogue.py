"""The tasks that users name. Each is imported on first use, which keeps `--help` quick."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

from videograph.data.errors import InputError
from videograph.data.videos import VIDEO_SUFFIXES

TASK_MODULES = {
    "SummarizeVideo": "requests.summarize_video",
    "SummarizeFolder": "requests.summarize_folder",
    "MakeReel": "requests.make_reel",
    "FindMoments": "requests.find_moments",
    "IndexFolder": "requests.index_folder",
    "SearchLibrary": "requests.search_library",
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


def with_lone_query(given: dict[str, Any]) -> dict[str, Any]:
    """A search's only argument is its query, unless `like` stands in for that."""
    if given.get("query") is not None or given.get("like") or given.get("video") is None:
        return given
    text = given["video"]
    is_path = not isinstance(text, str) or (
        ("/" in text or text.lower().endswith(VIDEO_SUFFIXES)) and os.path.exists(text)  # noqa: PTH110
    )
    if is_path:
        raise InputError(f"{str(text)!r} is a path; say after it what to find, in quotes")
    return {name: value for name, value in given.items() if name != "video"} | {"query": text}


def make_request(name: str, values: dict[str, Any]) -> Any:
    """A summary's path may be a folder, and its training data may be talks. A search with no
    path is of the library.

    The options for folders mean nothing to one video.
    """
    if name in _FOR_TALKS:
        from videograph.data.datasets.talks import holds_talks

        if any(holds_talks(Path(path)) for path in values.get("data", ())):
            name = _FOR_TALKS[name]
    if name == "SummarizeVideo" and values["video"] and Path(values["video"]).is_dir():
        name, values = "SummarizeFolder", values | {"folder": values["video"]}
    if name == "FindMoments" and "video" not in values:
        name = "SearchLibrary"
    kind = task_class(name)
    return kind(**{name: values[name] for name, _ in kind.get_params() if name in values})
