"""QD-DETR's TVSum experiment: one model for each of the ten domains, tested on its fifth video.

python -m benchmarks.tvsum_highlights ANNOTATIONS_FOLDER UMT_FEATURES_FOLDER --epochs 2000
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean

DOMAINS = ("VT", "VU", "GA", "MS", "PK", "PR", "FM", "BK", "BT", "DS")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotations", type=Path, help="has tvsum_train.jsonl and tvsum_val.jsonl")
    parser.add_argument("features", type=Path, help="has video_features and query_features")
    parser.add_argument("--epochs", default="2000")
    flags = parser.parse_args()
    program = Path(sys.executable).with_name("videograph")
    figures = []
    for domain in DOMAINS:
        with tempfile.TemporaryDirectory() as scratch:
            weights, report = f"{scratch}/model.safetensors", Path(scratch, "report.json")
            common = ["--domain", domain, "--features", flags.features / "video_features"]
            common += ["--query-features", flags.features / "query_features"]
            # The last epoch is used: the test video may not choose one.
            train = ["train", "moments", "--annotations", flags.annotations / "tvsum_train.jsonl"]
            train += ["--preset", "tvsum", "--set", f"epochs={flags.epochs}", "--out", weights]
            test = ["evaluate", "moments", "--annotations", flags.annotations / "tvsum_val.jsonl"]
            test += ["--checkpoint", weights, "--report", report]
            for arguments in (train, test):
                subprocess.run([program, *arguments, *common], check=True, stdout=sys.stderr)
            figures.append(json.loads(report.read_text())["brief"]["top-5-mAP"])
        print(domain, figures[-1], flush=True)
    print(f"mean {mean(figures):.1f}")


if __name__ == "__main__":
    main()
