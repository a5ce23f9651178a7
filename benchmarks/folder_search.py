"""New queries on many cached hours: how long they take, and what CLIP's shortlist loses.

python -m benchmarks.library speed VIDEOS... [--hours 100] [--minutes 10]
python -m benchmarks.library shortlist VIDEOS... --queries QUERIES.jsonl
"""

import argparse
import statistics
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.timing import VIDEOGRAPH, measure
from videograph.data.cache.content import content_hash
from videograph.data.datasets.moments import read_annotations
from videograph.data.records.search import Ranking
from videograph.data.records.video import SAMPLES_PER_SECOND, Timeline
from videograph.data.records.vision import FrameEmbeddings
from videograph.data.videos import find_videos
from videograph.models.qd_detr.checkpoint import MomentCheckpoint
from videograph.pipeline.media.probe import probe
from videograph.pipeline.options import DEFAULT_CACHE
from videograph.pipeline.search.ranking import search_library
from videograph.pipeline.vision.encoders import clip_on
from videograph.tasks.running import build_here
from videograph.tasks.stages.matching import EmbeddedVideo, encoded_query
from videograph.tasks.stages.vision import EmbedGlances, Probe, SampleFrames

_QUERIES = ("a dog jumps", "a man cooks pasta", "a red car", "people dancing", "a snowy mountain")
_FRAME_RATE = 30


def embedder(video: Path, cache: Path) -> EmbedGlances:
    return EmbedGlances(video=str(video), content=content_hash(video, cache), cache=str(cache))


def searchable(task: EmbedGlances) -> EmbeddedVideo:
    return EmbeddedVideo(task.clone(SampleFrames), task)


def speed(real: Sequence[EmbedGlances], hours: int, minutes: int) -> None:
    """The files are stand-ins. Their cache entries are the real videos', shuffled and joined."""
    footage = [searchable(task).clips(1).features for task in real]
    info, random = probe(Path(real[0].video)), np.random.default_rng(0)
    with TemporaryDirectory() as scratch:
        videos, cache = Path(scratch, "videos"), Path(scratch, "cache")
        videos.mkdir()
        paths = [videos / f"{number}.mp4" for number in range(60 * hours // minutes)]
        for path in paths:
            path.write_text(path.name)
        time.sleep(2.5)  # the hash of a file that was just written is not remembered
        for path in paths:
            task = embedder(path, cache)
            task.clone(Probe).entry.save(info)
            _cache_footage(task, footage, 60 * minutes, random)
        timings = [measure([VIDEOGRAPH, "find", videos, q, "--cache", cache]) for q in _QUERIES]
    seconds = [timing.seconds for timing in timings]
    print(
        f"{len(paths)} videos of {minutes} minutes: {statistics.median(seconds):.1f} s a query, "
        f"{max(seconds):.1f} s at most, {max(timing.gigabytes for timing in timings):.2f} GB"
    )


def _cache_footage(
    task: EmbedGlances, footage: list[np.ndarray], seconds: int, random: np.random.Generator
) -> None:
    pieces: list[np.ndarray] = []
    while sum(map(len, pieces)) < seconds:
        pieces.append(footage[random.integers(len(footage))])
    samples = np.arange(seconds * SAMPLES_PER_SECOND)
    frames = np.arange(seconds * _FRAME_RATE) / _FRAME_RATE
    cuts = np.cumsum([len(piece) for piece in pieces[:-1]], dtype=float)
    changed, flatness = samples >= 0, np.zeros(len(samples), np.float32)
    timeline = Timeline(
        seconds, 0, frames, np.zeros(len(frames), np.float32), cuts, changed, flatness
    )
    task.clone(SampleFrames).entry.save(timeline)
    task.entry.save(
        FrameEmbeddings(samples // SAMPLES_PER_SECOND, np.concatenate(pieces)[:seconds])
    )


def shortlist(real: Sequence[EmbedGlances], queries: Path, count: int, sizes: list[int]) -> None:
    checkpoint, videos = MomentCheckpoint.choose(""), list(map(searchable, real))
    run, annotations = checkpoint.runner(real[0].backend.device), read_annotations(queries)
    typical = checkpoint.typical_query()
    kept: dict[int, list[list[bool]]] = {size: [] for size in sizes}
    for index in np.random.default_rng(0).permutation(len(annotations))[:count]:
        query = encoded_query(clip_on(real[0].backend), annotations[index].query)
        everything, *shortened = (
            _named(search_library(run, checkpoint.config, videos, query, typical, 10, size))
            for size in (sys.maxsize, *sizes)
        )
        for size, found in zip(sizes, shortened, strict=True):
            kept[size].append([match in found for match in everything])
    for size, rows in kept.items():
        best, ten = [row[0] for row in rows if row], [mark for row in rows for mark in row]
        print(f"{size} windows: {np.mean(best):.0%} of the best, {np.mean(ten):.0%} of the top ten")


def _named(ranking: Ranking) -> list[tuple[int, float, float]]:
    return list(zip(ranking.videos, ranking.start_seconds, ranking.end_seconds, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["speed", "shortlist"])
    parser.add_argument("videos", type=Path, nargs="+", help="folders, embedded if not yet cached")
    parser.add_argument("--hours", type=int, default=100)
    parser.add_argument("--minutes", type=int, default=10, help="of each video")
    parser.add_argument("--queries", type=Path)
    parser.add_argument("--count", type=int, default=20, help="of queries, drawn at random")
    parser.add_argument("--windows", type=int, nargs="+", default=[32, 300])
    flags = parser.parse_args()
    real = [
        embedder(v, Path(DEFAULT_CACHE)) for folder in flags.videos for v in find_videos(folder)
    ]
    for task in real:
        build_here([task])
    if flags.part == "speed":
        speed(real, flags.hours, flags.minutes)
    else:
        shortlist(real, flags.queries, flags.count, flags.windows)


if __name__ == "__main__":
    main()
