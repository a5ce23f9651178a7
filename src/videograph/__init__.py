"""Turns videos into short, watchable summaries, and finds moments in them from a sentence.

The API and the Luigi tasks are imported on first use, which keeps `videograph --help` quick.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

from videograph.data.errors import InputError
from videograph.models.errors import ModelError
from videograph.tasks.catalogue import TASK_MODULES, task_class

__all__ = [
    "DryRun",
    "EvaluateMoments",
    "EvaluateSummary",
    "EvaluateTalks",
    "FindMoments",
    "FolderResult",
    "FolderVideo",
    "IndexFolder",
    "IndexResult",
    "IndexedVideo",
    "InputError",
    "LibraryMatch",
    "MakeReel",
    "Match",
    "ModelError",
    "ReelResult",
    "ReelShot",
    "SearchLibrary",
    "Shot",
    "SummarizeFolder",
    "SummarizeVideo",
    "SummaryResult",
    "TrainMoments",
    "TrainSummary",
    "TrainTalks",
    "find",
    "index",
    "reel",
    "summarize",
]

if TYPE_CHECKING:
    from videograph.pipeline.exports.matches import Match
    from videograph.pipeline.library.search import LibraryMatch
    from videograph.tasks.api import (
        DryRun,
        FolderResult,
        FolderVideo,
        IndexedVideo,
        IndexResult,
        ReelResult,
        ReelShot,
        Shot,
        SummaryResult,
        find,
        index,
        reel,
        summarize,
    )
    from videograph.tasks.requests.find_moments import FindMoments
    from videograph.tasks.requests.index_folder import IndexFolder
    from videograph.tasks.requests.make_reel import MakeReel
    from videograph.tasks.requests.search_library import SearchLibrary
    from videograph.tasks.requests.summarize_folder import SummarizeFolder
    from videograph.tasks.requests.summarize_video import SummarizeVideo
    from videograph.tasks.research.evaluate_moments import EvaluateMoments
    from videograph.tasks.research.evaluate_summary import EvaluateSummary
    from videograph.tasks.research.evaluate_talks import EvaluateTalks
    from videograph.tasks.research.train_moments import TrainMoments
    from videograph.tasks.research.train_summary import TrainSummary
    from videograph.tasks.research.train_talks import TrainTalks
else:

    def __getattr__(name: str) -> object:
        if name in TASK_MODULES:
            return task_class(name)
        if name == "LibraryMatch":
            return import_module("videograph.pipeline.library.search").LibraryMatch
        if name in __all__:
            return getattr(import_module("videograph.tasks.api"), name)
        raise AttributeError(f"module 'videograph' has no attribute {name!r}")


if "luigi.cmdline" in sys.modules:
    from videograph.tasks.cli.luigi_command import apply_if_named

    if apply_if_named():
        for _name in TASK_MODULES:
            task_class(_name)
