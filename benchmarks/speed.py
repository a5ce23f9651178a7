"""Times VideoGraph and its baselines as whole processes, in turn, from empty caches.

python -m benchmarks.speed VIDEO_OR_FOLDER [--only summarize,googlenet] [--runs 3]
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks.timing import LUIGI, VIDEOGRAPH, measure

_COMPARISONS = (
    ("summarize", "googlenet"),
    ("summarize", "plain"),
    ("summarize-command", "googlenet"),
    ("find", "lighthouse"),
    ("find-command", "lighthouse"),
)


def commands(path: Path, out: Path) -> dict[str, list[object]]:
    task = ["SummarizeFolder", "--folder"] if path.is_dir() else ["SummarizeVideo", "--video"]
    summarize = [*LUIGI, *task, path, "--cache", out / "a", "--out", out / "summaries"]
    baseline = [sys.executable, "-m", "benchmarks.baselines"]
    find = [*LUIGI, "FindMoments", "--video", path, "--cache", out / "b", "--query"]
    return {
        "summarize": summarize,
        "summarize-again": summarize,
        "summarize-command": [VIDEOGRAPH, "summarize", path, "--cache", out / "c", "--out", out],
        "googlenet": [*baseline, "googlenet", path, out],
        "plain": [*baseline, "plain", path, out],
        "find": [*find, "a person walks"],
        "find-cached": [VIDEOGRAPH, "find", path, "a tall tree", "--cache", out / "b"],
        "find-command": [VIDEOGRAPH, "find", path, "a person walks", "--cache", out / "d"],
        "lighthouse": [*baseline, "lighthouse", path, out],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--only", default="", help="names of the rows to run, with commas")
    parser.add_argument("--runs", type=int, default=1, help="rounds, whose medians are compared")
    flags = parser.parse_args()
    seconds = defaultdict(list)
    for _ in range(flags.runs):
        with tempfile.TemporaryDirectory() as scratch:
            rows = commands(flags.path, Path(scratch))
            for name in flags.only.split(",") if flags.only else rows:
                timing = measure(rows[name])
                seconds[name].append(timing.seconds)
                print(f"{name:34}{timing}", flush=True)
    for ours, theirs in _COMPARISONS:
        if {ours, theirs} <= seconds.keys():
            own, other = median(seconds[ours]), median(seconds[theirs])
            print(f"{ours} ({own:.1f} s) is {other / own:.2f}x as fast as {theirs} ({other:.1f} s)")


if __name__ == "__main__":
    main()
