"""Times VideoGraph and its baselines as whole processes, in turn, from empty caches.

python -m benchmarks.speed VIDEO_OR_FOLDER [--only summarize,googlenet] [--runs 3]
python -m benchmarks.speed VIDEO --small
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks.timing import LUIGI, VIDEOGRAPH, measure, processor

Command = list[object]

_COMPARISONS = (
    ("summarize", "googlenet"),
    ("summarize", "plain"),
    ("summarize-luigi", "googlenet"),
    ("find", "lighthouse"),
    ("find-luigi", "lighthouse"),
)
_QUERY = "a person walks"


def first_runs(path: Path, out: Path) -> dict[str, Command]:
    """Each has an empty cache of its own."""
    task = ["SummarizeFolder", "--folder"] if path.is_dir() else ["SummarizeVideo", "--video"]
    baseline: Command = [sys.executable, "-m", "benchmarks.baselines"]
    finder = [*LUIGI, "FindMoments", "--video", path, "--query", _QUERY]
    return {
        "summarize": [VIDEOGRAPH, "summarize", path, "--cache", out / "a", "--out", out / "one"],
        "summarize-luigi": [*LUIGI, *task, path, "--cache", out / "b", "--out", out / "two"],
        "googlenet": [*baseline, "googlenet", path, out],
        "plain": [*baseline, "plain", path, out],
        "find": [VIDEOGRAPH, "find", path, _QUERY, "--cache", out / "c"],
        "find-luigi": [*finder, "--cache", out / "d"],
        "lighthouse": [*baseline, "lighthouse", path, out],
    }


def small_runs(video: Path, out: Path) -> dict[str, Command]:
    """In this order, and on one cache. Each interface asks for a length and a query of its own."""
    cache = ["--cache", out / "cache"]
    command = [VIDEOGRAPH, "summarize", video, *cache, "--out", out]
    task = [*LUIGI, "SummarizeVideo", "--video", video, *cache, "--out", out]
    finder = [*LUIGI, "FindMoments", "--video", video, *cache, "--query"]

    def python(function: str, *arguments: object, **options: object) -> Command:
        texts = {name: str(value) for name, value in (options | {"cache": cache[1]}).items()}
        call = f"videograph.{function}(*{list(map(str, arguments))}, **{texts})"
        return [sys.executable, "-c", f"import videograph; {call}"]

    return {
        "the first run": command,
        "command: --help": [VIDEOGRAPH, "--help"],
        "luigi: --help": [*LUIGI, "SummarizeVideo", "--help"],
        "python: import": [sys.executable, "-c", "import videograph"],
        "command: nothing to do": command,
        "luigi: nothing to do": task,
        "python: nothing to do": python("summarize", video, out=out),
        "command: another length": [*command, "--length", "14%"],
        "luigi: another length": [*task, "--length", "16%"],
        "python: another length": python("summarize", video, out=out, length="13%"),
        "command: a new query": [VIDEOGRAPH, "find", video, "a tall tree", *cache],
        "luigi: a new query": [*finder, "a red car"],
        "python: a new query": python("find", video, "an old man"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--small", action="store_true", help="time the work on a filled cache")
    parser.add_argument("--only", default="", help="names of the rows to run, with commas")
    parser.add_argument("--runs", type=int, default=1, help="rounds, whose medians are compared")
    flags = parser.parse_args()
    print(processor())
    seconds = defaultdict(list)
    for _ in range(flags.runs):
        with tempfile.TemporaryDirectory() as scratch:
            rows = (small_runs if flags.small else first_runs)(flags.path, Path(scratch))
            for name in flags.only.split(",") if flags.only else rows:
                timing = measure(rows[name])
                seconds[name].append(timing.seconds)
                print(f"{name:34}{timing}", flush=True)
    for ours, theirs in _COMPARISONS:
        if {ours, theirs} <= seconds.keys():
            our_time, their_time = median(seconds[ours]), median(seconds[theirs])
            print(
                f"{ours} ({our_time:.1f} s) is {their_time / our_time:.2f}x as fast as "
                f"{theirs} ({their_time:.1f} s)"
            )


if __name__ == "__main__":
    main()
