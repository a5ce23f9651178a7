"""What a user of `find` gets on labelled real footage, beside the rule. "No match" is a miss.

python -m benchmarks.finding QUERIES.jsonl VIDEOS [--folder MORE.jsonl] [--talks TALKS]

The folder has the videos of QUERIES and of MORE. With TALKS, each video is searched again with one
of that folder's transcripts as its subtitles, which have nothing to do with it.
"""

import argparse
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import videograph
from videograph.data.datasets.moments import Annotation, read_annotations
from videograph.data.videos import videos_by_stem
from videograph.models.qd_detr.config import MomentConfig
from videograph.pipeline.options import DEFAULT_CACHE
from videograph.pipeline.research.moments.evaluation import predict_with_rule
from videograph.pipeline.search.anchors.spans import iou
from videograph.tasks.research.moment_data import MomentDataTask

_UNRELATED, _NEAR_MISS = "absent", "near miss"


@dataclass(frozen=True)
class Answer:
    annotation: Annotation
    span: tuple[float, ...] | None  # the first hit, if there is one

    @property
    def fit(self) -> float:
        windows = self.annotation.windows
        if self.span is None or windows is None:
            return 0
        return iou(np.array(self.span), windows).max(initial=0)


def kinds_of(path: Path) -> dict[Any, str]:
    rows = map(json.loads, path.read_text("utf-8").splitlines())
    return {row["qid"]: row.get("kind", "") for row in rows}


def is_present(annotation: Annotation) -> bool:
    return annotation.windows is not None and len(annotation.windows) > 0


def print_figures(name: str, answers: Sequence[Answer], kinds: Mapping[Any, str]) -> None:
    present = [answer for answer in answers if is_present(answer.annotation)]
    fits = np.array([answer.fit for answer in present])
    figures: dict[str, Any] = {
        "R1@0.5": fits >= 0.5,
        "R1@0.7": fits >= 0.7,
        "present, with no match": [answer.span is None for answer in present],
    } | {
        f"{kind} that match": [
            a.span is not None for a in answers if kinds[a.annotation.qid] == kind
        ]
        for kind in (_UNRELATED, _NEAR_MISS)
    }
    print(name, *(_share(*figure) for figure in figures.items() if len(figure[1])), sep="\n  ")


def _share(name: str, marks: Any) -> str:
    return f"{name}: {np.mean(marks):.1%} of {len(marks)}"


def _first_hits(rows: Sequence[Annotation], paths: Mapping[str, Path], cache: str) -> list[Answer]:
    found = (videograph.find(paths[row.vid], row.query, cache=cache)[:1] for row in rows)
    spans = (next(((hit.start_seconds, hit.end_seconds) for hit in hits), None) for hits in found)
    return list(map(Answer, rows, spans))


def _linked(paths: Mapping[str, Path], folder: Path) -> dict[str, Path]:
    links = {name: folder / path.name for name, path in paths.items()}
    for name, link in links.items():
        link.symlink_to(paths[name].absolute())
    return links


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("queries", type=Path)
    parser.add_argument("videos", type=Path)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--talks", type=Path)
    parser.add_argument("--cache", default=DEFAULT_CACHE)
    flags = parser.parse_args()
    rows, kinds = read_annotations(flags.queries), kinds_of(flags.queries)
    everything = videos_by_stem(flags.videos)
    paths = {row.vid: everything[row.vid] for row in rows}
    print_figures("find", _first_hits(rows, paths, flags.cache), kinds)
    loader = MomentDataTask(videos=flags.videos, cache=flags.cache)
    cases = loader.cases(rows, "whole", MomentConfig())
    ruled = [Answer(c.annotation, tuple(predict_with_rule(c).windows[0, :2])) for c in cases]
    print_figures("the rule", ruled, kinds)

    if flags.talks:
        with TemporaryDirectory() as scratch:
            links = _linked(paths, Path(scratch))
            for link, talk in zip(links.values(), sorted(flags.talks.rglob("*.vtt")), strict=False):
                link.with_suffix(".vtt").symlink_to(talk.absolute())
            print_figures("find, with transcripts", _first_hits(rows, links, flags.cache), kinds)

    if flags.folder:
        one_each = {row.vid: row for row in (*rows, *read_annotations(flags.folder))}
        with TemporaryDirectory() as scratch:
            _linked({name: everything[name] for name in one_each}, Path(scratch))
            found = [videograph.find(scratch, row.query, cache=flags.cache) for row in rows]
        videos = loader.cases(list(one_each.values()), "whole", MomentConfig())
        ours, theirs, unrelated = [], [], []
        for case, hits in zip(cases, found, strict=True):
            row = case.annotation
            if kinds[row.qid] == _UNRELATED:
                unrelated.append(bool(hits))
            elif is_present(row):
                spans = [(h.start_seconds, h.end_seconds) for h in hits if h.video.stem == row.vid]
                ours.append(any(Answer(row, span).fit >= 0.5 for span in spans))
                # The rule gives one span for each video, scored by its peak.
                *span, peak = predict_with_rule(case).windows[0]
                peaks = (
                    predict_with_rule(replace(v, query=case.query)).windows[0, 2] for v in videos
                )
                is_listed = sum(other > peak for other in peaks) < 10
                theirs.append(is_listed and Answer(row, tuple(span)).fit >= 0.5)
        print(f"a folder of {len(videos)}")
        print("  " + _share("the right moment is in the top ten", ours))
        print("  " + _share("the same by the rule", theirs))
        print("  " + _share("unrelated queries that match", unrelated))


if __name__ == "__main__":
    main()
