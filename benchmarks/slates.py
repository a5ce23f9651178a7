"""Fits the slate regression, and counts the pieces that fall on slates in videos held out from it.

python -m benchmarks.slates LABELS.jsonl VIDEOS_FOLDER

Each line of the labels has a video's `vid`, and its `slates` as pairs of seconds.
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from videograph.data.records.video import sample_times
from videograph.data.videos import videos_by_stem
from videograph.pipeline.options import DEFAULT_CACHE
from videograph.pipeline.research.talks.regressions import fit_logistic
from videograph.pipeline.summary.material import Material
from videograph.pipeline.summary.selection import select_shots
from videograph.pipeline.vision import slates
from videograph.tasks.requests.summarize_video import SummarizeVideo
from videograph.tasks.running import build_here
from videograph.tasks.stages.selection import MaterialSources

_FOLDS = 5
_LABEL_SLACK_SECONDS = 0.6  # the labels are right to about a second


@dataclass(frozen=True)
class LabelledVideo:
    sources: MaterialSources
    cues: np.ndarray
    slate_seconds: np.ndarray  # (count, 2)

    def seconds_on_slates(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        first, last = self.slate_seconds.T[:, :, None]
        return (np.minimum(ends, last) - np.maximum(starts, first)).clip(min=0).sum(axis=0)

    def sure_samples(self) -> tuple[np.ndarray, np.ndarray]:
        """The cues and labels of the samples that are well inside a slate, or well outside."""
        times = sample_times(len(self.cues))
        inside = self.seconds_on_slates(times - _LABEL_SLACK_SECONDS, times + _LABEL_SLACK_SECONDS)
        is_sure = (inside == 0) | (inside > 1.6 * _LABEL_SLACK_SECONDS)
        return self.cues[is_sure], inside[is_sure] > 0

    def pieces_on_slates(self, weights: np.ndarray | None, share: float) -> np.ndarray:
        sources, timeline = self.sources, self.sources.frames.load()
        assert sources.scores
        found = (
            None if weights is None else slates.find_slates(timeline, self.cues, weights).is_slate
        )
        picture = sources.shots.load(), sources.embeddings.load().per_sample()
        material = Material.of(timeline, *picture, sources.scores.load().values, found)
        chosen = select_shots(material, share * timeline.duration_seconds)
        return (
            self.seconds_on_slates(chosen.start_seconds, chosen.end_seconds) > _LABEL_SLACK_SECONDS
        )


def fit(videos: list[LabelledVideo]) -> np.ndarray:
    cues, labels = map(
        np.concatenate, zip(*(video.sure_samples() for video in videos), strict=True)
    )
    return fit_logistic(cues, labels, np.ones(len(labels)), np.full(cues.shape[1], 1e-6))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("videos", type=Path)
    parser.add_argument("--cache", default=DEFAULT_CACHE)
    flags = parser.parse_args()
    paths, videos = videos_by_stem(flags.videos), []
    for row in map(json.loads, flags.labels.read_text("utf-8").splitlines()):
        chooser = SummarizeVideo(video=paths[row["vid"]], cache=flags.cache).work().chooser
        build_here(chooser.inputs())
        sources = chooser.sources
        cues = slates.slate_cues(sources.frames.load(), sources.embeddings.load(), chooser.clip)
        videos.append(LabelledVideo(sources, cues, np.reshape(row["slates"], (-1, 2))))
    print("WEIGHTS =", fit(videos).astype(float).round(2).tolist())
    by_fold = [
        fit([v for n, v in enumerate(videos) if n % _FOLDS != fold]) for fold in range(_FOLDS)
    ]
    for share in (0.15, 0.5):
        for name, weights in (("without", [None] * _FOLDS), ("with", by_fold)):
            marks = [v.pieces_on_slates(weights[n % _FOLDS], share) for n, v in enumerate(videos)]
            on_slates, pieces = sum(map(np.sum, marks)), sum(map(len, marks))
            print(f"At {share:.0%}, {name} the slates stage: {on_slates} of {pieces} pieces")


if __name__ == "__main__":
    main()
