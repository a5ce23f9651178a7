"""Every option, declared once.

The flag, the Luigi parameter, the key in the settings file and the Python argument all come from
these declarations.
"""

from functools import partial
from typing import Annotated, TypedDict

from platformdirs import user_cache_path, user_data_path

from videograph.data.length import DEFAULT_LENGTH
from videograph.data.records.search import MATCH_THRESHOLD
from videograph.pipeline.option_types import (
    ClipRanges,
    Count,
    FilePath,
    FilePaths,
    Names,
    Option,
    Ranges,
    Sentence,
    Share,
    Switch,
    Text,
    Texts,
)

DEFAULT_CACHE = str(user_cache_path("videograph") / "results")
DEFAULT_OUT = "summaries"
DEFAULT_LIBRARY = str(user_data_path("videograph") / "library")
COMMAND_CACHE_LIMIT = "20GB"  # a program that imports us prunes only when it gives a limit

Setting = partial(Option, in_settings=True)
Positional = partial(Option, required=True, positional=True)


class VideoPath(TypedDict):
    video: Annotated[FilePath, Positional("a video, or a folder of them", "PATH")]


class FolderPath(TypedDict):
    folder: Annotated[FilePath, Positional("a folder of videos, with its subfolders", "PATH")]


class IndexedPath(TypedDict):
    folder: Annotated[FilePath, Positional("a folder of videos, or one video", "PATH")]


class SearchedPath(TypedDict, total=False):
    video: Annotated[
        FilePath, Option("a video or a folder (default: the library)", "PATH", positional=True)
    ]


class ClipPaths(TypedDict):
    paths: Annotated[FilePaths, Positional("videos, and folders of them", "PATH")]


class Query(TypedDict):
    query: Annotated[
        Sentence, Option("what is seen, in English, or what is said", "QUERY", positional=True)
    ]


class ConfigOptions(TypedDict, total=False):
    config: Annotated[
        FilePath, Option("a TOML file of settings; other options override it", "FILE")
    ]


class FrontEndOptions(ConfigOptions, total=False):
    """These shape no result, so no task has them."""

    quiet: Annotated[Switch, Option("show no progress, as is the default in Python")]


class CacheOptions(TypedDict, total=False):
    cache: Annotated[FilePath, Setting("the folder for stage results", "DIR", DEFAULT_CACHE)]


class LibraryOptions(TypedDict, total=False):
    library: Annotated[FilePath, Setting("the library's folder", "DIR", DEFAULT_LIBRARY)]


class LimitOptions(TypedDict, total=False):
    cache_limit: Annotated[
        Text,
        Setting(
            f"prune the cache to this size after work (commands: {COMMAND_CACHE_LIMIT}; "
            "Python: no pruning)",
            "SIZE",
        ),
    ]


class AnalysisOptions(CacheOptions, total=False):
    device: Annotated[Text, Setting("auto, cpu or cuda", default="auto")]
    precision: Annotated[Text, Setting("auto, which is the fastest, or fp32", default="auto")]
    every_frame: Annotated[Switch, Setting("run the encoders on every sample, as the paper does")]


class DetectorOptions(TypedDict, total=False):
    regions: Annotated[Count, Setting("objects kept in each frame, up to 36", "N", 16)]
    detector: Annotated[
        Text, Setting("auto (the checkpoint's), patches, owlvit or bottom-up", default="auto")
    ]
    detector_weights: Annotated[FilePath, Setting("bottom-up's checkpoint", "FILE")]
    detector_classes: Annotated[FilePath, Setting("its class names, one on each line", "FILE")]
    detector_config: Annotated[FilePath, Setting("a detectron2 C4 config for it", "FILE")]
    detector_proposals: Annotated[Count, Setting("regions that it classifies", "N", 300)]


class SpeechOptions(TypedDict, total=False):
    language: Annotated[Text, Setting("what is spoken, such as en (default: detected)", "CODE")]
    speech_model: Annotated[Text, Setting("Whisper's size: tiny, base or small", "SIZE", "base")]
    ignore_speech: Annotated[Switch, Setting("go by the picture alone, and cut anywhere")]


class OutputOptions(TypedDict, total=False):
    json: Annotated[Switch, Option("print the result as JSON")]


class CutOptions(OutputOptions, total=False):
    """Those of a summary and a reel alike."""

    out: Annotated[FilePath, Setting("the folder for the results", "DIR", DEFAULT_OUT)]
    size: Annotated[Text, Setting("limit the video's short side, such as 720p")]
    guide: Annotated[Text, Setting("none, words (the default), or sentences from the captioner")]
    checkpoint: Annotated[FilePath, Setting("weights from 'videograph train summary'", "FILE")]
    moment_checkpoint: Annotated[FilePath, Option("the QD-DETR weights for a query", "FILE")]
    force: Annotated[Switch, Option("redo every stage, even if it is cached")]
    dry_run: Annotated[Switch, Option("say what would be done, and do nothing")]


class SummaryOptions(CutOptions, total=False):
    length: Annotated[
        Text, Setting("15%, 30s, 2m or 1:30; or auto, to drop only dead time", None, DEFAULT_LENGTH)
    ]
    formats: Annotated[
        Names,
        Setting(
            "with commas, or all: summary.mp4, summary.json and report.html (the defaults), "
            "storyboard.jpg, summary.otio, summary.edl, summary.fcpxml, chapters.vtt, "
            "summary.vtt, transcript.vtt, notes.md, clips"
        ),
    ]
    query: Annotated[Sentence, Option("summarize only what this English sentence describes")]
    title: Annotated[Text, Option("guide the summary by the video's title")]
    captions: Annotated[FilePath, Option("guide it by a file of text or subtitles", "FILE")]


class ReelOptions(CutOptions, total=False):
    """The settings file's length and formats are a summary's, so they do not apply."""

    length: Annotated[Text, Option("30s, 2m or 1:30; 15% of all the clips; or auto", None, "1m")]
    formats: Annotated[
        Names,
        Option(
            "with commas, or all: reel.mp4, reel.json and report.html (the defaults), "
            "reel.otio, reel.edl, reel.fcpxml"
        ),
    ]
    query: Annotated[Sentence, Option("take only what this English sentence describes")]


class ResetOptions(TypedDict, total=False):
    reset: Annotated[Switch, Option("forget the earlier corrections")]


class ClipCorrectionOptions(ResetOptions, total=False):
    keep: Annotated[
        ClipRanges,
        Option("a clip that must be in, or a range, as in a.mp4@0:03-0:08", "FILE@RANGE"),
    ]
    drop: Annotated[ClipRanges, Option("a clip, or a range of one, to leave out", "FILE@RANGE")]


class CorrectionOptions(ResetOptions, total=False):
    keep: Annotated[
        Ranges, Option("a range that must be in, such as 1:05-1:20, or 3:25- to the end", "RANGE")
    ]
    drop: Annotated[Ranges, Option("a range that must be left out", "RANGE")]
    audio_track: Annotated[Count, Option("which sound to use, counting from 1", "N")]


class PatternOptions(TypedDict, total=False):
    include: Annotated[Texts, Setting("take only the videos that match", "PATTERN")]
    exclude: Annotated[Texts, Setting("leave out what matches", "PATTERN")]


class FolderOptions(PatternOptions, total=False):
    workers: Annotated[
        Count, Setting("videos at once (default: 1 or 2)", "N", luigi_name="processes")
    ]


class MomentModelOptions(TypedDict, total=False):
    checkpoint: Annotated[FilePath, Option("from 'videograph train moments', or published", "FILE")]


class SearchOptions(OutputOptions, MomentModelOptions, total=False):
    in_: Annotated[Text, Option("search only the picture, or only speech", "KIND", luigi_name="in")]
    min_score: Annotated[Share, Option("the least score of a match", "S", MATCH_THRESHOLD)]
    like: Annotated[
        FilePath, Option("in place of a query, a picture or VIDEO@TIME to find the like of", "FILE")
    ]
    since: Annotated[Text, Option("only what was recorded from this year, month or day", "DATE")]
    until: Annotated[Text, Option("and up to the end of this one, such as 2019-07", "DATE")]
    top: Annotated[Count, Option("how many moments to list", "N", 10)]
    clips: Annotated[FilePath, Option("also write each moment as a video, here", "DIR")]
    page: Annotated[FilePath, Option("also write a page of the matches", "FILE")]


class IndexOptions(OutputOptions, total=False):
    analyse_only: Annotated[
        Switch, Option("fill a shared cache for the machine that has the library")
    ]


class IndexArguments(
    LibraryOptions,
    IndexOptions,
    FolderOptions,
    SpeechOptions,
    AnalysisOptions,
    LimitOptions,
    FrontEndOptions,
    total=False,
):
    """The keyword arguments of `videograph.index`."""


class SummarizeArguments(
    SummaryOptions,
    CorrectionOptions,
    SpeechOptions,
    FolderOptions,
    AnalysisOptions,
    DetectorOptions,
    LimitOptions,
    FrontEndOptions,
    total=False,
):
    """The keyword arguments of `videograph.summarize`."""


class ReelArguments(
    ReelOptions,
    ClipCorrectionOptions,
    SpeechOptions,
    AnalysisOptions,
    DetectorOptions,
    LimitOptions,
    FrontEndOptions,
    total=False,
):
    """The keyword arguments of `videograph.reel`."""


class FindArguments(
    SearchOptions,
    LibraryOptions,
    PatternOptions,
    SpeechOptions,
    AnalysisOptions,
    LimitOptions,
    FrontEndOptions,
    total=False,
):
    """The keyword arguments of `videograph.find`."""


class ServeOptions(TypedDict, total=False):
    path: Annotated[
        FilePath, Option("a folder or a video to index meanwhile", "PATH", positional=True)
    ]
    port: Annotated[Count, Option("the port on 127.0.0.1 (default: a free one)", "N")]
    no_browser: Annotated[Switch, Option("only print the address")]
    out: Annotated[FilePath, Setting("the folder for summaries and reels", "DIR", DEFAULT_OUT)]


class ForgetOptions(TypedDict, total=False):
    action: Annotated[Text, Option("remove a place from it", "forget", positional=True)]
    path: Annotated[FilePath, Option("a folder, a video or a drive", "PATH", positional=True)]


class PruneOptions(TypedDict, total=False):
    max_size: Annotated[Text, Option("prune to this size, such as 5GB; 0 empties it", "SIZE")]
    older_than: Annotated[Text, Option("prune what was not used for this long, such as 30d", "AGE")]


# Training and evaluation


class NetworkSettings(TypedDict, total=False):
    set: Annotated[Texts, Option("change one setting", "NAME=VALUE")]


class SeedOptions(TypedDict, total=False):
    seed: Annotated[Count, Option("of the random numbers (default: 0)")]


class ReportOptions(TypedDict, total=False):
    report: Annotated[
        FilePath, Option("write the figures as JSON", "FILE", luigi_name="report_file")
    ]


class SummaryDataOptions(NetworkSettings, total=False):
    data: Annotated[FilePaths, Option("a data set, videos or talks", "PATH", required=True)]
    preset: Annotated[Text, Option("default or paper", default="default")]
    guide: Annotated[Text, Option("none, words (the default), sentences, title or query")]
    objective: Annotated[Text, Option("scores, binary or unsupervised", default="scores")]


class TrainSummaryOptions(TypedDict, total=False):
    out: Annotated[FilePath, Option("the checkpoint to write", "FILE", "summary.safetensors")]


class ScorerOptions(TypedDict, total=False):
    checkpoint: Annotated[FilePath, Option("test these weights instead of training", "FILE")]
    baselines: Annotated[Switch, Option("add random, position, ridge and people")]


class FoldOptions(ReportOptions, total=False):
    splits: Annotated[FilePath, Option("JSON or YAML folds (default: five random ones)", "FILE")]
    setting: Annotated[Text, Option("standard, augmented or transfer", default="standard")]
    fold: Annotated[Count, Option("run only this fold, counting from 1")]
    seeds: Annotated[Count, Option("how many times to train each fold", default=1)]
    scores: Annotated[
        FilePath, Option("write the test videos' scores", "FILE", luigi_name="scores_file")
    ]


class MomentDataOptions(TypedDict, total=False):
    videos: Annotated[FilePaths, Option("a folder of videos, named by their vid", "DIR")]
    features: Annotated[FilePaths, Option("a folder with one stream of features", "DIR")]
    query_features: Annotated[FilePath, Option("published features of the queries", "DIR")]
    domain: Annotated[Text, Option("use only the annotations of this TVSum domain")]


class TrainMomentsOptions(NetworkSettings, total=False):
    annotations: Annotated[FilePaths, Option("queries to train on", "FILE")]
    validation: Annotated[FilePaths, Option("queries that choose the epoch and threshold", "FILE")]
    clips: Annotated[FilePath, Option("captioned clips to splice into training videos", "DIR")]
    keywords: Annotated[FilePath, Option("things that each training video shows", "FILE")]
    preset: Annotated[
        Text,
        Option("default, windows, qvhighlights, charades or tvsum", default="default"),
    ]
    out: Annotated[FilePath, Option("the checkpoint to write", "FILE", "moments.safetensors")]


class EvaluateMomentsOptions(MomentModelOptions, ReportOptions, total=False):
    annotations: Annotated[FilePath, Option("the queries", "FILE", required=True)]
    predictions: Annotated[FilePath, Option("write QVHighlights' submission format", "FILE")]
    submission: Annotated[FilePath, Option("measure these predictions, and run no model", "FILE")]
