"""The flags of the `videograph` command. One that is left out takes the task's default."""

import argparse
from typing import Any, NoReturn


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(argument_default=argparse.SUPPRESS, formatter_class=formatter, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"videograph: {message}; see '{self.prog} --help'\n")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="videograph", description="Turns videos into short, watchable summaries.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    _add_summarize(commands.add_parser("summarize", help="summarize a video"))
    for name, purpose, add in (
        ("train", "train a model", _add_train),
        ("evaluate", "measure a model against labels", _add_evaluate),
    ):
        models = commands.add_parser(name, help=purpose).add_subparsers(
            required=True, metavar="MODEL"
        )
        add(models.add_parser("summary", help="VideoGraph, which scores frames"))
    return parser


def _add_summarize(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(task="SummarizeVideo")
    parser.epilog = "example:\n  videograph summarize talk.mp4 --length 30s"
    add = parser.add_argument
    add("video", metavar="PATH", help="the video")
    add("--length", help="15%% (the default), 30s, 2m or 1:30")
    add("--formats", help="summary.mp4, summary.json or all, with commas")
    add("--out", metavar="DIR", help="folder for the results (default: summaries)")
    add("--guide", help="none, words (the default), or sentences from the captioner")
    add("--title", help="guide the summary by the video's title")
    add("--captions", metavar="FILE", help="guide it by a text, SRT or VTT file")
    add("--checkpoint", metavar="FILE", help="weights from 'videograph train summary'")
    _add_analysis(parser)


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
    add = parser.add_argument
    add("--data", action="append", required=True, metavar="PATH", help="a data set; may repeat")
    add("--preset", help="default or paper")
    add("--guide", help="none, words (the default), sentences or title")
    add("--objective", help="scores (the default), binary or unsupervised")
    add("--set", action="append", metavar="NAME=VALUE", help="change one setting; may repeat")


def _add_analysis(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("analysis").add_argument
    add("--cache", metavar="DIR", help="folder for stage results (default: your cache folder)")
    add("--device", help="auto (the default), cpu or cuda")
    add("--precision", help="auto (the fastest, and the default) or fp32")
    add("--regions", type=count, help="objects kept in each frame (default: 16, at most 36)")
    add("--every-frame", action="store_true", help="run both encoders on every sample")


def count(text: str) -> int:
    if int(text) < 0:
        raise ValueError(text)
    return int(text)
