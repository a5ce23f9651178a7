"""How well a reel chooses among clips, by people's scores. Each TVSum video is divided into clips.

python -m benchmarks.reels TVSUM_FOLDER [--cache DIR] [--checkpoint FILE]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from videograph.data.cache.content import content_hash
from videograph.data.datasets.reading import read_dataset
from videograph.data.length import Length
from videograph.data.records.cut import Corrections, Range
from videograph.data.records.video import SAMPLES_PER_SECOND, Timeline
from videograph.data.records.vision import FrameEmbeddings, Regions, Shots
from videograph.pipeline.options import DEFAULT_CACHE
from videograph.pipeline.reel.levels import Sketch, clip_levels
from videograph.pipeline.reel.selection import Candidate, select_pieces
from videograph.pipeline.summary.material import Material
from videograph.tasks.requests.make_reel import MakeReel
from videograph.tasks.requests.reel_clips import scorer_of
from videograph.tasks.running import build_here
from videograph.tasks.stages.selection import MaterialSources

SHARE = 0.15
CLIP_SECONDS = (5, 20)  # the shortest and the longest


def clips_of(sources: MaterialSources) -> Iterator[tuple[float, Material, Sketch]]:
    """Each with its start. A clip is scored alone, as a file would be, with the video's guide."""
    assert sources.scores
    scored, score = sources.scores.sources, scorer_of(sources.scores)
    timeline, regions, looks = scored.frames.load(), scored.regions.load(), scored.embeddings.load()
    guide, shots = scored.guide.load().rows if scored.guide else None, sources.shots.load()
    edges = np.cumsum(np.random.default_rng(0).integers(*CLIP_SECONDS, 1000, endpoint=True))
    edges = edges[edges < timeline.duration_seconds - CLIP_SECONDS[0]]
    for start, end in pairwise([0, *edges.tolist(), timeline.duration_seconds]):
        samples = slice(SAMPLES_PER_SECOND * start, int(np.ceil(SAMPLES_PER_SECOND * end)))
        first, stop = timeline.frame_seconds.searchsorted([start, end])
        origin = timeline.frame_seconds[first]
        duration = np.append(timeline.frame_seconds, timeline.duration_seconds)[stop] - origin
        cuts, shot_edges = (
            times[(times > origin) & (times < end)] - origin
            for times in (timeline.cut_seconds, shots.edge_seconds)
        )
        frames = timeline.frame_seconds[first:stop] - origin, timeline.frame_differences[first:stop]
        by_sample = timeline.changed[samples], timeline.flatness[samples]
        part = Timeline(duration, 0, *frames, cuts, *by_sample)
        rows, row_of_sample = np.unique(regions.row_of_sample[samples], return_inverse=True)
        arrays = regions.boxes, regions.confidences, regions.labels, regions.features
        boxes, confidences, labels, features = (array[rows] for array in arrays)
        objects = Regions(row_of_sample, boxes, confidences, labels, features, regions.names)
        seen = part, objects, FrameEmbeddings(looks.row_of_sample[samples], looks.rows), guide
        part_shots = Shots(np.array([0, *shot_edges, duration]))
        material = Material.of(part, part_shots, seen[2].per_sample(), score(*seen))
        yield origin, material, Sketch.of(*seen)


def cuts_of(sources: MaterialSources) -> dict[str, list[Range]]:
    starts, materials, sketches = zip(*clips_of(sources), strict=True)
    assert sources.scores
    levels = clip_levels([partial(replace, s) for s in sketches], scorer_of(sources.scores))
    seconds = [material.footage.ticks[-1] for material in materials]

    def reel(levels: np.ndarray) -> list[Range]:
        clips = [
            Candidate(str(start), "", partial(replace, material), level)
            for start, material, level in zip(starts, materials, levels, strict=True)
        ]
        pieces = select_pieces(clips, Length(SHARE))
        return [
            (float(p.source) + p.start_seconds, float(p.source) + p.end_seconds) for p in pieces
        ]

    return {
        "the middle of each clip": [
            (start + length * (1 - SHARE) / 2, start + length * (1 + SHARE) / 2)
            for start, length in zip(starts, seconds, strict=True)
        ],
        "each clip's own scores": reel(0 * levels),
        "the reel": reel(levels),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", default=DEFAULT_CACHE)
    parser.add_argument("--checkpoint", default="")
    parser.add_argument("--videos", type=int, help="use only the last so many")
    flags = parser.parse_args()
    request = MakeReel(paths=[], cache=flags.cache, checkpoint=flags.checkpoint)
    rows: dict[str, list[tuple[float, ...]]] = {}
    for item in read_dataset(flags.data, False)[-(flags.videos or 0) :]:
        assert item.video and item.labels
        content = content_hash(item.video, Path(flags.cache))
        sources = request.chooser(str(item.video.absolute()), content, Corrections()).sources
        assert sources.scores
        build_here([*sources.scores.inputs(), sources.shots])
        people = item.labels.importance
        times = np.arange(len(people)) / item.labels.steps_per_second
        best = np.sort(people)[-round(SHARE * len(people)) :].mean()
        for name, spans in cuts_of(sources).items():
            is_kept = np.any([(times >= start) & (times < end) for start, end in spans], axis=0)
            piece_seconds = np.median(np.diff(spans))
            rows.setdefault(name, []).append(
                (people[is_kept].mean(), people.mean(), best, float(piece_seconds))
            )
    print("| | from chance to the best | typical piece |\n|---|---|---|")
    for name, videos in rows.items():
        kept, chance, best, seconds = np.mean(videos, axis=0)
        print(f"| {name} | {(kept - chance) / (best - chance):.0%} | {seconds:.1f} s |")


if __name__ == "__main__":
    main()
