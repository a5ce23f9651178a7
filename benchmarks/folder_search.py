"""How long a new query takes on a folder of many hours, all of them in the cache.

python -m benchmarks.folder_search VIDEOS... [--hours 100] [--minutes 10]
"""

import argparse
import statistics
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.timing import VIDEOGRAPH, measure
from videograph.data.cache.content import content_hash
from videograph.data.records.video import SAMPLES_PER_SECOND, Timeline
from videograph.data.records.vision import FrameEmbeddings
from videograph.data.videos import find_videos
from videograph.pipeline.media.probe import probe
from videograph.pipeline.options import DEFAULT_CACHE
from videograph.tasks.running import build_here
from videograph.tasks.stages.matching import EmbeddedVideo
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
        flags = "--in", "picture", "--cache", cache
        timings = [measure([VIDEOGRAPH, "find", videos, query, *flags]) for query in _QUERIES]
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="+", help="folders, embedded if not yet cached")
    parser.add_argument("--hours", type=int, default=100)
    parser.add_argument("--minutes", type=int, default=10, help="of each video")
    flags = parser.parse_args()
    real = [
        embedder(v, Path(DEFAULT_CACHE)) for folder in flags.videos for v in find_videos(folder)
    ]
    for task in real:
        build_here([task])
    speed(real, flags.hours, flags.minutes)


if __name__ == "__main__":
    main()
