"""Cross-validates every row of the tables in docs/benchmarks.md, and prints them.

python -m benchmarks.summary_quality TVSUM_FOLDER SPLITS_FILE
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

OUT_OF_FOLD = Path(__file__).parent / "results" / "tvsum_out_of_fold.json"
ROWS = {
    "words (the default)": ["--baselines", "--scores", str(OUT_OF_FOLD)],
    "title": ["--guide", "title"],
    "unsupervised": ["--objective", "unsupervised"],
    "video only": ["--guide", "none"],
    "sentences": ["--guide", "sentences"],
    "no spatial graph": ["--set", "spatial_graph=false"],
    "no temporal graph": ["--set", "temporal_graph=false"],
    "no refinement": ["--set", "iterations=0"],
    "no linear part": ["--set", "linear_share=0"],
    "no context (objects and words only)": ["--set", "context=false"],
    "binary labels": ["--objective", "binary"],
    "unsupervised, no salience loss": ["--objective", "unsupervised", "--set", "salience=0"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("splits")
    parser.add_argument("--seeds", default="3")
    parser.add_argument("--detector", default="auto")
    flags = parser.parse_args()
    command = [str(Path(sys.executable).with_name("videograph")), "evaluate", "summary"]
    command += ["--data", flags.data, "--splits", flags.splits, "--seeds", flags.seeds]
    command += ["--detector", flags.detector]
    print("| | tau | rho | F |\n|---|---|---|---|")
    for row, extra in ROWS.items():
        if flags.detector != "auto":  # the stored scores are the default's
            extra = [flag for flag in extra if flag not in ("--scores", str(OUT_OF_FOLD))]
        with tempfile.TemporaryDirectory() as scratch:
            report = Path(scratch, "report.json")
            subprocess.run([*command, *extra, "--report", report], check=True, stdout=sys.stderr)
            for scorer, figures in json.loads(report.read_text())["scorers"].items():
                cells = [
                    " ± ".join(
                        f"{figures[measure][part]:.{digits}f}"
                        for part in ("mean", "deviation")
                        if figures[measure][part] is not None
                    )
                    for measure, digits in (("tau", 3), ("rho", 3), ("f_score", 1))
                ]
                name = row if scorer == "VideoGraph" else scorer
                print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
