"""The `videograph` command's parser, built from the declared options."""

import argparse
from dataclasses import dataclass
from typing import Any, NoReturn

from videograph.data.errors import InputError
from videograph.pipeline import options as declared
from videograph.pipeline.option_types import COUNT, SHARE, SWITCH, Option, options_of

_COMMON = declared.AnalysisOptions, declared.LimitOptions, declared.FrontEndOptions
_HEADINGS = {
    declared.CorrectionOptions: "corrections, which last until --reset",
    declared.ClipCorrectionOptions: "corrections, which last until --reset",
    declared.SpeechOptions: "speech",
    declared.FolderOptions: "folders",
    declared.AnalysisOptions: "analysis",
    declared.DetectorOptions: "detector",
}


@dataclass(frozen=True)
class Command:
    purpose: str
    task: str  # the Luigi task that it runs, if any
    groups: tuple[type, ...]
    examples: tuple[str, ...]
    function: str = ""  # or else this runs it, from the module of the same name in this folder
    usage: str = ""  # its arguments, if some may be left out


COMMANDS = {
    "summarize": Command(
        "summarize a video or a folder",
        "SummarizeVideo",
        (
            *(declared.VideoPath, declared.SummaryOptions, declared.CorrectionOptions),
            *(declared.SpeechOptions, declared.FolderOptions, *_COMMON, declared.DetectorOptions),
        ),
        (
            "talk.mp4 --length 30s --formats all",
            "talk.mp4 --keep 1:05-1:20 --drop 0-12",
            "archive/ --out summaries",
            'holiday.mp4 --query "children on the beach"',
        ),
    ),
    "reel": Command(
        "cut one reel from many clips",
        "MakeReel",
        (
            *(declared.ClipPaths, declared.ReelOptions, declared.ClipCorrectionOptions),
            *(declared.SpeechOptions, *_COMMON, declared.DetectorOptions),
        ),
        ("holiday/ --size 720p", "holiday/ --keep beach.mp4@0:03-0:08 --drop taxi.mp4"),
    ),
    "find": Command(
        "find moments from a sentence",
        "FindMoments",
        (
            declared.SearchedPath,
            declared.Query,
            declared.SearchOptions,
            declared.LibraryOptions,
            declared.PatternOptions,
            declared.SpeechOptions,
            *_COMMON,
        ),
        (
            'holiday/ "a dog jumps into the lake"',
            '"fireworks over a bridge" --since 2019',
            "--like party.mp4@1:05",
        ),
        usage="[PATH] (QUERY | --like FILE)",
    ),
    "index": Command(
        "add a folder to the library, which 'find' searches",
        "IndexFolder",
        (
            *(declared.IndexedPath, declared.LibraryOptions, declared.IndexOptions),
            *(declared.SpeechOptions, declared.FolderOptions, *_COMMON),
        ),
        ("/media/drive --exclude proxies",),
    ),
    "library": Command(
        "show the library, or forget a place",
        "",
        (
            *(declared.ForgetOptions, declared.LibraryOptions),
            *(declared.OutputOptions, declared.ConfigOptions),
        ),
        ("--json", "forget /media/drive"),
        function="library_command",
        usage="[forget PATH]",
    ),
    "serve": Command(
        "open a page to search, watch and correct in",
        "",
        (
            declared.ServeOptions,
            declared.LibraryOptions,
            declared.CacheOptions,
            declared.ConfigOptions,
        ),
        ("holiday/",),
        function="serve_command",
        usage="[PATH]",
    ),
    "train summary": Command(
        "VideoGraph, which scores frames or sentences",
        "TrainSummary",
        (
            *(declared.SummaryDataOptions, declared.TrainSummaryOptions, declared.SeedOptions),
            *(*_COMMON, declared.DetectorOptions),
        ),
        ("--data videos/ --objective unsupervised", "--data talks/ --out talks.safetensors"),
    ),
    "train moments": Command(
        "QD-DETR, which finds moments",
        "TrainMoments",
        (declared.TrainMomentsOptions, declared.MomentDataOptions, declared.SeedOptions, *_COMMON),
        ("--annotations train.jsonl --videos videos/",),
    ),
    "evaluate summary": Command(
        "VideoGraph, which scores frames or sentences",
        "EvaluateSummary",
        (
            *(declared.SummaryDataOptions, declared.ScorerOptions, declared.FoldOptions),
            *(*_COMMON, declared.DetectorOptions),
        ),
        ("--data tvsum/ --baselines --seeds 3",),
    ),
    "evaluate moments": Command(
        "QD-DETR, which finds moments",
        "EvaluateMoments",
        (declared.EvaluateMomentsOptions, declared.MomentDataOptions, *_COMMON),
        ("--annotations val.jsonl --videos videos/",),
    ),
    "cache": Command(
        "show or prune the cache",
        "",
        (declared.PruneOptions, declared.CacheOptions, declared.ConfigOptions),
        ("--older-than 30d --max-size 5GB",),
        function="cache_command",
    ),
}
_FAMILIES = {"train": "train a model", "evaluate": "measure a model against labels"}


class _Parser(argparse.ArgumentParser):
    """A flag that is left out is absent from the result, so that the settings file can give it."""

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
    parser.epilog = _examples("summarize", "reel", "find")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    choosers = {"": parser.add_subparsers(required=True, metavar="COMMAND")}
    for name, command in COMMANDS.items():
        family, _, last_word = name.rpartition(" ")
        if family not in choosers:
            family_parser = choosers[""].add_parser(family, help=_FAMILIES[family])
            choosers[family] = family_parser.add_subparsers(required=True, metavar="MODEL")
        child = choosers[family].add_parser(last_word, help=command.purpose, epilog=_examples(name))
        child.set_defaults(command=command)
        if command.usage:
            child.usage = f"%(prog)s {command.usage} [options]"
        for group in command.groups:
            section = child.add_argument_group(_HEADINGS[group]) if group in _HEADINGS else child
            for option in options_of(group).values():
                _add_flag(section, option)
    return parser


def _add_flag(section: Any, option: Option) -> None:
    text = option.description.replace("%", "%%") + ("; may repeat" if option.kind.repeats else "")
    if option.kind is SWITCH:
        section.add_argument(option.flag, action="store_true", help=text)
    elif option.positional:
        count = {"nargs": "+"} if option.kind.repeats else {}
        argument = section.add_argument(option.name, metavar=option.metavar, help=text, **count)
        argument.required = option.required  # with nargs="?", no flag could stand between two
    else:

        def read_number(typed: str) -> Any:
            try:
                return option.accept(option.parse(typed))
            except InputError:
                raise argparse.ArgumentTypeError(f"{typed!r} is not {option.kind.form}") from None

        section.add_argument(
            option.flag,
            dest=option.name,
            action="append" if option.kind.repeats else "store",
            type=read_number if option.kind in (COUNT, SHARE) else str,
            required=option.required,
            metavar=option.metavar,
            help=text,
        )


def _examples(*names: str) -> str:
    lines = [f"  videograph {name} {rest}" for name in names for rest in COMMANDS[name].examples]
    return "\n".join(["examples:", *lines])
