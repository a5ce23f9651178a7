"""How much of a query's summary lies inside the queried clip, with and without each model.

python -m benchmarks.query_summaries QUERIES.jsonl VIDEOS_FOLDER
"""

import argparse
from pathlib import Path

import luigi
import numpy as np

from videograph.data.cache.content import content_hash
from videograph.data.datasets.moments import read_annotations
from videograph.data.records.cut import Corrections
from videograph.data.videos import videos_by_stem
from videograph.tasks.requests.summarize_video import SummarizeVideo


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotations", type=Path)
    parser.add_argument("videos", type=Path)
    flags = parser.parse_args()
    videos = videos_by_stem(flags.videos)
    rows: dict[str, list[tuple[float, float, bool]]] = {}
    for annotation in read_annotations(flags.annotations):
        video = videos[annotation.vid]
        plain = SummarizeVideo(video=video, length="10s")
        source = str(video.absolute()), content_hash(video, Path(plain.cache)), Corrections()
        full = plain.clone(query=annotation.query).chooser(*source)
        variants = {
            "no query": plain.chooser(*source),
            "query guide": full.clone(query=""),
            "both": full,
        }
        if not luigi.build(variants.values(), local_scheduler=True, log_level="ERROR"):
            raise SystemExit(1)
        windows = np.reshape(annotation.windows, (-1, 2))  # type: ignore[arg-type]
        for name, task in variants.items():
            chosen = task.load()
            ends = np.minimum(chosen.end_seconds, windows[:, 1:])
            inside = (ends - np.maximum(chosen.start_seconds, windows[:, :1])).clip(min=0).sum()
            rows.setdefault(name, []).append((inside, chosen.duration_seconds, len(windows) > 0))
    print("| | time inside | present, given a summary | absent, given none |\n|---|---|---|---|")
    for name, results in rows.items():
        inside, seconds, marks = np.array(results).T
        present = marks > 0
        shares = (
            inside.sum() / seconds[present].sum(),
            (seconds[present] > 0).mean(),
            (seconds[~present] == 0).mean(),
        )
        print(f"| {name} | " + " | ".join(f"{share:.0%}" for share in shares) + " |")


if __name__ == "__main__":
    main()
