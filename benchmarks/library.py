"""The library's figures. DATA has tvsum/, charades_sta/ and talks/.

python -m benchmarks.library DATA speed|recall|size|indexing... --work DIR

What it makes in DIR (3 GB) is used again by later runs. library_footage.py says how it is made.
"""

import argparse
import os
import resource
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import videograph
from benchmarks.library_footage import VIDEO_SECONDS, Footage
from benchmarks.timing import VIDEOGRAPH, measure, processor
from videograph.data.cache.content import hash_file
from videograph.data.datasets.moments import read_annotations
from videograph.data.library.files import Spot, Stamp
from videograph.data.library.store import Library
from videograph.data.records.library import Stills
from videograph.data.records.search import MATCH_THRESHOLD, PICTURE, SPEECH, Hit
from videograph.data.records.video import Timeline, VideoInfo
from videograph.models.qd_detr.checkpoint import MomentCheckpoint
from videograph.models.sentences.encoder import sentence_encoder_on
from videograph.pipeline.library.search import Searcher
from videograph.pipeline.library.storing import stored_pictures, stored_speech
from videograph.pipeline.media.sample import compose
from videograph.pipeline.search import ranking
from videograph.pipeline.search.seen import Description
from videograph.pipeline.search.spoken.hits import SpokenQuery, said_in
from videograph.pipeline.vision.encoders import backend_for, clip_on
from videograph.tasks.requests.index_jobs import PictureAnalysis, SpeechAnalysis
from videograph.tasks.running import fresh_tasks
from videograph.tasks.stages.base import stages_behind

_BACKEND = backend_for("cpu", "auto")
_INFO = VideoInfo("mp4", 0, [], 0, "", 1280, 720, 16 / 9, "25/1", None, "yuv420p", False, False)
_EMPTY = np.zeros(0)
_TIMELINE = Timeline(VIDEO_SECONDS, 0, _EMPTY, _EMPTY, _EMPTY, _EMPTY, _EMPTY)
_NO_STILLS = Stills(np.zeros(VIDEO_SECONDS, int), np.zeros(0, np.uint8), np.zeros(1, int))
_TOP = 10


class Bench:
    def __init__(self, data: Path, work: Path, cache: Path, hours: list[int], count: int) -> None:
        self.data, self.work, self.cache, self.hours = data, work, cache, hours
        self.queries = {
            kind: _drawn([a.query for path in paths for a in read_annotations(data / path)], count)
            for kind, paths in {
                PICTURE: ["tvsum/model_labelled/val.jsonl"],
                SPEECH: ["talks/ami_val/queries.jsonl", "talks/icsi_val/queries.jsonl"],
            }.items()
        }

    @cached_property
    def footage(self) -> Footage:
        return Footage.of(self.data, self.cache)

    def library(self, hours: int) -> Library:
        """Its files are stand-ins, and it has no stills, which no search reads."""
        library = Library(self.work / f"library-{hours}")
        for number in range(library.videos(0, 0)[1], hours * 3600 // VIDEO_SECONDS):
            path = self.work / f"videos-{hours}" / f"{number // 100}" / f"{number}.mp4"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(path.name)
            clips, speech = self.footage.clips(number), stored_speech(self.footage.passages(number))
            timeline = replace(_TIMELINE, cut_seconds=clips.cut_seconds)
            pictures = stored_pictures(_INFO, timeline, clips.features, _NO_STILLS)
            with library.changing() as changes:
                changes.put_pictures(str(number), "", pictures)
                top = changes.put_folder(Spot.of(path.parent.parent))
                changes.put_file(top, Spot.of(path), Stamp.of(path), "", str(number))
                changes.put_speech(changes.id_of(str(number)) or 0, "", "", speech)
        return library

    def speed(self) -> None:
        """Every query is new, and searches both kinds."""
        queries = [query for pair in zip(*self.queries.values(), strict=True) for query in pair]
        for hours in self.hours:
            library = self.library(hours)
            flags = "--library", library.folder, "--cache", self.cache
            runs = [_command([VIDEOGRAPH, "find", query, *flags]) for query in queries[:11]][1:]
            peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
            print(f"{hours} h, the whole command: {_spread(runs)}; {peak:.2f} GB at most")
            searcher = Searcher(library, _BACKEND)
            searcher.find("the first query loads the models")
            runs = [_timed(partial(searcher.find, query)) for query in queries]
            print(f"{hours} h, a process that stays up: {_spread(runs)}", flush=True)

    def recall(self) -> None:
        """Against scoring every video, from vectors that were never stored in the library."""
        for hours in self.hours:
            searcher = Searcher(self.library(hours), _BACKEND)
            for kind, queries in self.queries.items():
                kept = []
                for query, best in zip(queries, self._exhaustive(hours, kind), strict=True):
                    found = searcher.find(query, kind=kind, top=_TOP).matches
                    kept += [
                        any(m.content == str(number) and _is_same(m, hit) for m in found)
                        for number, hit in best
                    ]
                print(f"{hours} h, {kind}: {np.mean(kept):.1%} of {len(kept)} kept", flush=True)

    def size(self) -> None:
        """Of real indexing: TVSum as it is, and with a meeting's transcript beside each video."""
        with TemporaryDirectory(dir=self.work) as scratch:
            videos, library = Path(scratch, "videos"), Library(Path(scratch, "library"))
            shutil.copytree(self.data / "tvsum" / "videos", videos)
            talks = sorted((self.data / "talks" / "icsi_train").glob("*.vtt"))
            for name in ("no speech", "speech throughout"):
                videograph.index(videos, library=library.folder, cache=self.cache, workers=1)
                hours = library.folders()[0].seconds / 3600
                print(f"{hours:.1f} h, {name}: {library.size_bytes() / 1e6 / hours:.2f} MB an hour")
                for number, video in enumerate(videos.glob("*.mp4")):
                    shutil.copy(talks[number % len(talks)], video.with_suffix(".vtt"))

    def indexing(self) -> None:
        """The whole command, on distinct files whose analysis is in the cache."""
        for count in (1000, 10_000):
            with TemporaryDirectory(dir=self.work) as scratch:
                videos, cache = Path(scratch, "videos"), Path(scratch, "cache")
                _analysed_files(videos, cache, count)
                command = [VIDEOGRAPH, "index", videos, "--cache", cache, "--workers", 1]
                command += ["--library", Path(scratch, "library"), "--quiet"]
                print(f"{count} new files:{measure(command)}")
                print(f"{count} unchanged:{measure(command)}")
                command[2] = videos.rename(videos.with_name("renamed"))
                print(f"{count} moved:    {measure(command)}", flush=True)

    def _exhaustive(self, hours: int, kind: str) -> list[list[tuple[int, Hit]]]:
        """The top ten for each query. Each video is made once, and scored for all of them."""
        numbers, queries = range(hours * 3600 // VIDEO_SECONDS), self.queries[kind]
        if kind == SPEECH:
            spoken = [SpokenQuery.of(query, sentence_encoder_on(_BACKEND)) for query in queries]
            said = [
                [said_in(talk, q) for q in spoken] for talk in map(self.footage.passages, numbers)
            ]
            return [_top(enumerate(hits)) for hits in zip(*said, strict=True)]
        finder, clips = MomentCheckpoint.choose(""), self.footage.clips
        sights = [Description.of(query, finder, clip_on(_BACKEND)) for query in queries]
        scores = np.array([[s.best_score(video) for s in sights] for video in map(clips, numbers)])
        return [
            _top((int(n), sight.seen_in(clips(n))) for n in np.argsort(-column)[:_TOP])
            for sight, column in zip(sights, scores.T, strict=True)
        ]


def _top(hits_by_video: Iterable[tuple[int, list[Hit]]]) -> list[tuple[int, Hit]]:
    found = [(n, hit) for n, hits in hits_by_video for hit in hits if hit.score >= MATCH_THRESHOLD]
    return ranking.best_of(found, _TOP).hits


def _analysed_files(videos: Path, cache: Path, count: int) -> None:
    """One clip is analysed. The others are stand-ins, whose entries are links to its entries."""
    clip = videos.with_name("clip.mp4")
    compose(clip, [("coffee", 5), ("chelsea", 5)])
    videograph.index(clip, library=videos.with_name("first"), cache=cache)

    def entries(path: Path) -> list[Path]:
        with fresh_tasks():
            passes = (kind(folder="", cache=cache) for kind in (PictureAnalysis, SpeechAnalysis))
            last = [analysis.last_stage(str(path), hash_file(path)) for analysis in passes]
            return [stage.entry.path for stage in stages_behind(last)]

    originals = entries(clip)
    for number in range(count):
        path = videos / f"{number // 100}" / f"{number}.mp4"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(path.name)
        for original, entry in zip(originals, entries(path), strict=True):
            if not entry.exists():
                entry.parent.mkdir(exist_ok=True)
                entry.hardlink_to(original)


def _drawn(queries: list[str], count: int) -> list[str]:
    distinct = list(dict.fromkeys(queries))
    return np.random.default_rng(0).permutation(distinct)[:count].tolist()


def _is_same(found: Hit, expected: Hit) -> bool:
    return found.start_seconds <= expected.best_seconds <= found.end_seconds


def _command(words: Sequence[object]) -> tuple[float, float]:
    """An install has its bytecode, so the first run may write it."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    command = list(map(str, words))
    return _timed(lambda: subprocess.run(command, env=environment, check=True, capture_output=True))


def _timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU time."""

    def cpu_seconds() -> float:
        children = os.times()
        return time.process_time() + children.children_user + children.children_system

    started, cpu_before = time.perf_counter(), cpu_seconds()
    work()
    return time.perf_counter() - started, cpu_seconds() - cpu_before


def _spread(runs: list[tuple[float, float]]) -> str:
    seconds, cpu_seconds = zip(*runs, strict=True)
    return (
        f"{statistics.median(seconds):.3f} s (the slowest of {len(runs)}: {max(seconds):.3f}), "
        f"{statistics.median(cpu_seconds):.3f} CPU s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="+", choices=["speed", "recall", "size", "indexing"])
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--cache", type=Path, help="default: in --work")
    parser.add_argument("--hours", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--queries", type=int, default=20, help="of each kind")
    flags = parser.parse_args()
    work = flags.work.absolute()
    work.mkdir(parents=True, exist_ok=True)
    bench = Bench(flags.data, work, flags.cache or work / "cache", flags.hours, flags.queries)
    print(processor())
    for part in flags.parts:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
