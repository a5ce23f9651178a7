"""Times VideoGraph and its baselines as whole processes, in turn, from empty caches.

python -m benchmarks.speed VIDEO_OR_FOLDER [--only summarize,googlenet]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import LUIGI, VIDEOGRAPH, measure

_COMPARISONS = (("summarize", "googlenet"), ("summarize", "plain"), ("find", "lighthouse"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--only", default="", help="names of the rows to run, with commas")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        path, out = flags.path, Path(scratch)
        task = ["SummarizeFolder", "--folder"] if path.is_dir() else ["SummarizeVideo", "--video"]
        summarize = [*LUIGI, *task, path, "--cache", out / "a", "--out", out / "summaries"]
        baseline = [sys.executable, "-m", "benchmarks.baselines"]
        find = [*LUIGI, "FindMoments", "--video", path, "--cache", out / "b", "--query"]
        commands: dict[str, list[object]] = {
            "summarize": summarize,
            "summarize-again": summarize,
            "googlenet": [*baseline, "googlenet", path, out],
            "plain": [*baseline, "plain", path, out],
            "find": [*find, "a person walks"],
            "find-cached": [VIDEOGRAPH, "find", path, "a tall tree", "--cache", out / "b"],
            "lighthouse": [*baseline, "lighthouse", path, out],
        }
        seconds = {}
        for name in filter(None, flags.only.split(",")) if flags.only else commands:
            timing = measure(commands[name])
            seconds[name] = timing.seconds
            print(f"{name:34}{timing}", flush=True)
    for ours, theirs in _COMPARISONS:
        if {ours, theirs} <= seconds.keys():
            print(f"{ours} is {seconds[theirs] / seconds[ours]:.2f} times as fast as {theirs}")


if __name__ == "__main__":
    main()
