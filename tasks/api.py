"""The Python API. It runs the same tasks as the commands, from the caller's process."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, Unpack

from videograph.data.results.cuts import read_cut
from videograph.data.results.receipt import read_receipt
from videograph.pipeline.exports.matches import Match
from videograph.pipeline.option_types import AnyPath, options_of, task_values
from videograph.pipeline.options import (
    ClipPaths,
    FindArguments,
    IndexArguments,
    IndexedPath,
    Query,
    ReelArguments,
    SearchedPath,
    SummarizeArguments,
    VideoPath,
)
from videograph.tasks.catalogue import make_request, with_lone_query
from videograph.tasks.progress import showing_progress
from videograph.tasks.requests.folder_run import VideosFailedError
from videograph.tasks.requests.summarize_folder import SummarizeFolder
from videograph.tasks.running import build_here, fresh_tasks
from videograph.tasks.settings import applicable, read_settings

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Shot:
    start_seconds: float
    end_seconds: float
    score: float


@dataclass(frozen=True)
class SummaryResult:
    video: Path
    duration_seconds: float  # of the source
    query: str | None
    keywords: list[str]
    shots: list[Shot]  # in time order; empty only if the query has no match
    scores: list[float]  # two a second
    damage: str | None
    files: dict[str, Path]  # by the format's name
    notices: list[str]  # the corrections that applied, and the edited files that were kept


@dataclass(frozen=True)
class FolderVideo:
    video: Path
    status: str  # done, unchanged or failed
    results: Path | None  # the folder with its files
    cause: str | None  # of its failure


@dataclass(frozen=True)
class FolderResult:
    folder: Path
    videos: list[FolderVideo]
    index: Path  # index.html, with index.json beside it
    notices: list[str]

    @property
    def failed(self) -> list[FolderVideo]:
        return [video for video in self.videos if video.status == "failed"]


@dataclass(frozen=True)
class ReelShot(Shot):
    video: Path


@dataclass(frozen=True)
class ReelResult:
    shots: list[ReelShot]  # in the order of recording; empty only if the query has no match
    failed: dict[Path, str]  # the cause, for each file that could not be used
    files: dict[str, Path]  # by the format's name
    notices: list[str]


@dataclass(frozen=True)
class IndexedVideo:
    video: Path
    status: str  # done, moved, removed, unchanged or failed
    cause: str | None  # of its failure


@dataclass(frozen=True)
class IndexResult:
    library: Path
    videos: list[IndexedVideo]

    @property
    def failed(self) -> list[IndexedVideo]:
        return [video for video in self.videos if video.status == "failed"]


@dataclass(frozen=True)
class DryRun:
    would_do: list[str]  # the videos, or one video's stages, and then any formats


def _documenting(arguments: type) -> Callable[[Function], Function]:
    """Shows each option to `help` and `inspect.signature`, as type checkers already see them."""

    def document(function: Function) -> Function:
        options, signature = options_of(arguments).values(), inspect.signature(function)
        *positional, _ = signature.parameters.values()
        keywords = [
            inspect.Parameter(option.name, inspect.Parameter.KEYWORD_ONLY, default=None)
            for option in options
        ]
        function.__signature__ = signature.replace(parameters=positional + keywords)  # type: ignore[attr-defined]
        lines = [f"{option.name}: {option.description}" for option in options]
        function.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), *lines])
        return function

    return document


@_documenting(SummarizeArguments)
@fresh_tasks()
def summarize(video: AnyPath, **options: Unpack[SummarizeArguments]) -> SummaryResult | Any:
    """Summarizes a video or a folder, as `videograph summarize` does.

    Gives a `SummaryResult` for a video, a `FolderResult` for a folder, and a `DryRun` for a dry
    run. Raises `InputError` for a bad file or option, and `ModelError` for a model or device. In a
    folder, a bad file is listed in the result instead.

    video: the path of a video, or of a folder of them
    """
    request = _run("SummarizeVideo", (VideoPath, SummarizeArguments), {"video": video, **options})
    if isinstance(request, SummarizeFolder):
        return DryRun(list(request.stale)) if request.dry_run else _folder_result(request)
    if request.dry_run:
        return DryRun(request.would_make())
    request.mention_earlier_work()
    summary = request.work().summary()
    return SummaryResult(
        summary.source,
        summary.timeline.duration_seconds,
        summary.query,
        summary.keywords,
        [Shot(*shot) for shot in summary.shots],
        summary.scores.values.tolist(),
        summary.timeline.damage or None,
        request.files(),
        request.notices,
    )


@_documenting(ReelArguments)
@fresh_tasks()
def reel(paths: AnyPath | Sequence[AnyPath], **options: Unpack[ReelArguments]) -> ReelResult | Any:
    """Cuts one reel from many clips, as `videograph reel` does.

    Gives a `ReelResult`, or a `DryRun` for a dry run. Raises as `summarize` does. A bad file is
    listed in the result instead, unless every file is bad.

    paths: a video or a folder of them, or a list of those
    """
    request = _run("MakeReel", (ClipPaths, ReelArguments), {"paths": paths, **options})
    if request.dry_run:
        return DryRun(request.would_make())
    request.mention_earlier_work()
    contents = read_receipt(folder := request.folder()).details["clips"]
    videos = {content: Path(path) for path, content in reversed(contents.items())}
    shots = [
        ReelShot(piece.start_seconds, piece.end_seconds, piece.score, videos[piece.source])
        for piece in read_cut(folder).cut.pieces
    ]
    return ReelResult(shots, request.failures, request.files(), request.notices)


@_documenting(FindArguments)
@fresh_tasks()
def find(
    path: AnyPath | None = None, query: str | None = None, **options: Unpack[FindArguments]
) -> list[Match]:
    """Gives the best moments, best first, as `videograph find` does. No match is an empty list.

    `find(query)` searches the library, and gives each as a `LibraryMatch`. Raises as `summarize`
    does, also for an unreadable video in a folder.

    path: a video, or a folder of them
    query: what is seen, in English, or what is said
    """
    given = with_lone_query({"video": path, "query": query, **options})
    return _run("FindMoments", (SearchedPath, Query, FindArguments), given).matches()


@_documenting(IndexArguments)
@fresh_tasks()
def index(path: AnyPath, **options: Unpack[IndexArguments]) -> IndexResult:
    """Brings the library up to date with a folder, as `videograph index` does.

    Raises as `summarize` does. A bad file is listed in the result instead.

    path: a folder of videos, or one video
    """
    request = _run("IndexFolder", (IndexedPath, IndexArguments), {"folder": path, **options})
    videos = [IndexedVideo(*status) for status in request.statuses()]
    return IndexResult(Path(request.library), videos)


def _run(task_name: str, groups: tuple[type, ...], given: Mapping[str, Any]) -> Any:
    options = options_of(*groups)
    values = task_values(options, given)
    values["is_length_given"] = "length" in values  # as opposed to one in the settings
    if config := values.get("config"):
        settings = applicable(read_settings(Path(config)), list(options.values()))
        values = task_values(options, settings) | values
    request = make_request(task_name, values)
    if not request.complete():
        request.plan()  # so that a wrong option is raised before any work
        display = nullcontext() if values.get("quiet", True) else showing_progress(request)
        with display, suppress(VideosFailedError):
            build_here([request])
        request.trim_cache()
    if request.json:
        print(request.outcome())
    return request


def _folder_result(request: SummarizeFolder) -> FolderResult:
    videos = [
        FolderVideo(
            Path(request.folder, state.name),
            request.verdict(state),
            Path(request.out, state.results) if state.results else None,
            state.details.get("cause"),
        )
        for state in request.states()
    ]
    return FolderResult(Path(request.folder), videos, request.index_page, request.notices)
