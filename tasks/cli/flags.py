"""The flags of the `videograph` command. One that is left out takes the task's default."""

import argparse
from typing import Any, NoReturn


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(argument_default=argparse.SUPPRESS, formatter_class=formatter, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"videograph: {message}; see '{self.prog} --help'\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *unused: Any) -> None:
        from importlib.metadata import version

        print(f"videograph {version('videograph')}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="videograph", description="Turns videos into short, watchable summaries.")
    parser.epilog = (
        "examples:\n"
        "  videograph summarize talk.mp4 --length 30s\n"
        "  videograph summarize archive/ --out summaries\n"
        '  videograph find holiday/ "a dog jumps into the lake"'
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    _add_summarize(commands.add_parser("summarize", help="summarize a video or a folder"))
    _add_find(commands.add_parser("find", help="find moments from a sentence"))
    for name, purpose, add_summary, add_moments in (
        ("train", "train a model", _add_train, _add_train_moments),
        ("evaluate", "measure a model against labels", _add_evaluate, _add_evaluate_moments),
    ):
        models = commands.add_parser(name, help=purpose).add_subparsers(
            required=True, metavar="MODEL"
        )
        add_summary(models.add_parser("summary", help="VideoGraph, which scores frames"))
        add_moments(models.add_parser("moments", help="QD-DETR, which finds moments"))
    _add_cache(commands.add_parser("cache", help="show or prune the cache"))
    return parser


def _add_cache(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(task="cache")
    parser.epilog = "example:\n  videograph cache --older-than 30d --max-size 5GB"
    add = parser.add_argument
    add("--max-size", metavar="SIZE", help="prune to this size, such as 5GB; 0 empties it")
    add("--older-than", metavar="AGE", help="prune what was last used before, such as 30d")
    _add_places(add)


def _add_places(add: Any) -> None:
    add("--cache", metavar="DIR", help="folder for stage results (default: your cache folder)")
    add("--config", metavar="FILE", help="a TOML file of settings; flags override it")


def _add_summarize(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(task="SummarizeVideo")
    parser.epilog = (
        "examples:\n"
        "  videograph summarize talk.mp4 --length 30s --formats all\n"
        "  videograph summarize talk.mp4 --keep 1:05-1:20 --drop 0-12\n"
        '  videograph summarize holiday.mp4 --query "children on the beach"'
    )
    add = parser.add_argument
    add("video", metavar="PATH", help="a video, or a folder of them")
    add("--query", type=sentence, help="summarize only what this English sentence describes")
    add("--length", help="15%% (the default), 30s, 2m or 1:30")
    add(
        "--formats",
        help="with commas, or all: summary.mp4, summary.json and report.html (the defaults), "
        "storyboard.jpg, summary.otio, summary.edl, summary.fcpxml, chapters.vtt, clips",
    )
    add("--keep", action="append", metavar="RANGE", help="such as 1:05-1:20; may repeat")
    add("--drop", action="append", metavar="RANGE", help="leave this out; may repeat")
    add("--audio-track", type=count, metavar="N", help="which sound to use, counting from 1")
    add("--json", action="store_true", help="print the result as JSON")
    add("--out", metavar="DIR", help="folder for the results (default: summaries)")
    add("--guide", help="none, words (the default), or sentences from the captioner")
    add("--title", help="guide the summary by the video's title")
    add("--captions", metavar="FILE", help="guide it by a text, SRT or VTT file")
    add("--checkpoint", metavar="FILE", help="weights from 'videograph train summary'")
    add("--moment-checkpoint", metavar="FILE", help="the QD-DETR weights for --query")
    add("--force", action="store_true", help="redo every stage, even if it is cached")
    add("--dry-run", action="store_true", help="say what would be done, and do nothing")
    add = parser.add_argument_group("folders").add_argument
    add("--include", action="append", metavar="PATTERN", help="only videos that match; may repeat")
    add("--exclude", action="append", metavar="PATTERN", help="leave out what matches; may repeat")
    add(
        "--workers",
        dest="processes",
        type=count,
        metavar="N",
        help="videos at once (default: 1 or 2)",
    )
    _add_analysis(parser)
    _add_detector(parser)


def _add_find(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(task="FindMoments")
    parser.epilog = 'example:\n  videograph find holiday/ "a dog jumps into the lake"'
    add = parser.add_argument
    add("video", metavar="PATH", help="a video, or a folder of them")
    add("query", metavar="QUERY", help="what to find, in English")
    add("--top", type=count, metavar="N", help="how many moments to list (default: 10)")
    add("--json", action="store_true", help="print JSON")
    add("--clips", metavar="DIR", help="also write each moment as a video")
    add("--page", metavar="FILE", help="also write a page of the matches")
    add("--checkpoint", metavar="FILE", help="from 'videograph train moments', or published")
    _add_analysis(parser)


def _add_train_moments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(task="TrainMoments")
    parser.epilog = (
        "example:\n  videograph train moments --annotations train.jsonl --videos videos/"
    )
    add = parser.add_argument
    add("--annotations", action="append", metavar="FILE", help="queries to train on; may repeat")
    add("--validation", action="append", metavar="FILE", help="choose the epoch and threshold")
    add("--clips", metavar="DIR", help="captioned clips to splice into training videos")
    _add_moment_data(parser)
    add("--preset", help="default, qvhighlights, charades or tvsum")
    add("--set", action="append", metavar="NAME=VALUE", help="change one setting; may repeat")
    add("--out", metavar="FILE", help="default: moments.safetensors")
    add("--seed", type=count, help="default: 0")
    _add_analysis(parser)


def _add_evaluate_moments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(task="EvaluateMoments")
    parser.epilog = (
        "example:\n  videograph evaluate moments --annotations val.jsonl --videos videos/"
    )
    add = parser.add_argument
    add("--annotations", required=True, metavar="FILE", help="the queries")
    _add_moment_data(parser)
    add("--checkpoint", metavar="FILE", help="from 'videograph train moments', or published")
    add("--predictions", metavar="FILE", help="write QVHighlights' submission format")
    add("--submission", metavar="FILE", help="measure these predictions, and run no model")
    add("--report", dest="report_file", metavar="FILE", help="write the figures as JSON")
    _add_analysis(parser)


def _add_moment_data(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--videos", action="append", metavar="DIR", help="videos named by their vid; may repeat")
    add("--features", action="append", metavar="DIR", help="a stream of features; may repeat")
    add("--query-features", metavar="DIR", help="published features of the queries")
    add("--domain", help="use only the annotations of this TVSum domain")


def _add_train(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(task="TrainSummary")
    parser.epilog = "example:\n  videograph train summary --data videos/ --objective unsupervised"
    _add_recipe(parser)
    parser.add_argument("--out", metavar="FILE", help="default: summary.safetensors")
    parser.add_argument("--seed", type=count, help="default: 0")
    _add_analysis(parser)


def _add_evaluate(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(task="EvaluateSummary")
    parser.epilog = "example:\n  videograph evaluate summary --data tvsum/ --baselines --seeds 3"
    _add_recipe(parser)
    add = parser.add_argument
    add("--splits", metavar="FILE", help="JSON or YAML folds (default: five random ones)")
    add("--setting", help="standard (the default), augmented or transfer")
    add("--fold", type=count, help="run only this fold, counting from 1")
    add("--seeds", type=count, help="how many times to train each fold (default: 1)")
    add("--checkpoint", metavar="FILE", help="test these weights instead of training")
    add("--baselines", action="store_true", help="add random, position, ridge and people")
    add("--report", dest="report_file", metavar="FILE", help="write the figures as JSON")
    add("--scores", dest="scores_file", metavar="FILE", help="write the test videos' scores")
    _add_analysis(parser)


def _add_recipe(parser: argparse.ArgumentParser) -> None:
    _add_detector(parser)
    add = parser.add_argument
    add("--data", action="append", required=True, metavar="PATH", help="a data set; may repeat")
    add("--preset", help="default or paper")
    add("--guide", help="none, words (the default), sentences, title or query")
    add("--objective", help="scores (the default), binary or unsupervised")
    add("--set", action="append", metavar="NAME=VALUE", help="change one setting; may repeat")


def _add_analysis(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    add = parser.add_argument_group("analysis").add_argument
    _add_places(add)
    add("--cache-limit", metavar="SIZE", help="the cache's cap (default: 20GB)")
    add("--device", help="auto (the default), cpu or cuda")
    add("--precision", help="auto (the fastest, and the default) or fp32")
    add("--every-frame", action="store_true", help="run both encoders on every sample")


def _add_detector(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("detector").add_argument
    add("--regions", type=count, metavar="N", help="objects kept a frame (default: 16, up to 36)")
    add("--detector", help="owlvit (the default), or bottom-up, which needs detectron2")
    add("--detector-weights", metavar="FILE", help="bottom-up's checkpoint")
    add("--detector-classes", metavar="FILE", help="its class names, one on each line")
    add("--detector-config", metavar="FILE", help="a detectron2 C4 config, for other weights")
    add("--detector-proposals", type=count, metavar="N", help="regions classified (default: 300)")


def sentence(text: str) -> str:
    return text or " "  # to a task, an empty query would mean that none was given


def count(text: str) -> int:
    if int(text) < 0:
        raise ValueError(text)
    return int(text)
