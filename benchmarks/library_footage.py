"""Any number of hours of varied footage and speech, as vectors, made from a few real ones.

A made-up video is a row of stretches of real videos, with their real cuts. Each shot keeps its own
movement about its mean, exactly. That mean is blended with a frame of another real video, by
weights whose squares add up to 1. So no two shots are the same, and they spread as real ones do.

Its speech is six minutes of a real meeting. Once all of those are used up, they come again, with
each sentence's vector blended in the same way.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from videograph.data.cache.content import content_hash
from videograph.data.cache.entries import Entry, make_key
from videograph.data.datasets.talks import holds_talks, read_talks
from videograph.data.records.passages import Passages
from videograph.data.records.speech import Transcript
from videograph.data.videos import find_videos
from videograph.models.sentences.encoder import sentence_encoder_on
from videograph.pipeline.search.clips import Clips
from videograph.pipeline.search.spoken import passages
from videograph.pipeline.vision.encoders import backend_for
from videograph.tasks.running import build_here
from videograph.tasks.stages.matching import EmbeddedVideo
from videograph.tasks.stages.vision import EmbedGlances, SampleFrames

VIDEO_SECONDS = 360
_EDITED_SHARE = 2 / 3  # of the time. The rest is Charades: one take, from a camera in a room.
_BLEND_DEGREES = 30, 60


@dataclass(frozen=True)
class Footage:
    real: list[Clips]
    chances: np.ndarray  # of drawing each
    talks: list[Passages]

    @classmethod
    def of(cls, data: Path, cache: Path) -> "Footage":
        edited = [_embedded(video, cache) for video in find_videos(data / "tvsum" / "videos")]
        takes = list(map(_take, sorted((data / "charades_sta" / "clip_features").iterdir())))
        chances = np.concatenate(
            [
                np.full(len(group), share / sum(map(len, group)))
                for group, share in ((edited, _EDITED_SHARE), (takes, 1 - _EDITED_SHARE))
            ]
        )
        return cls(edited + takes, chances / chances.sum(), list(_talk_parts(data, cache)))

    def clips(self, number: int) -> Clips:
        """The same for the same number."""
        random = np.random.default_rng(number)
        shots: list[np.ndarray] = []
        while sum(map(len, shots)) < VIDEO_SECONDS:
            video, other = (self.real[n] for n in random.choice(len(self.real), 2, p=self.chances))
            start, other_start = random.integers(len(video) // 2), random.integers(len(other))
            cuts = np.unique(video.cut_seconds.round().astype(int))
            edges = np.r_[start, cuts[(cuts > start) & (cuts < len(video))], len(video)]
            angle = np.radians(random.uniform(*_BLEND_DEGREES))
            for first, stop in pairwise(edges):
                rows = video.features[first:stop].astype(np.float32)
                partner = other.features[(other_start + first) % len(other)].astype(np.float32)
                mean = rows.mean(axis=0)
                shots.append(rows - mean + _blend(mean, partner, self._mean_picture, angle))
        vectors = _unit(np.concatenate(shots)[:VIDEO_SECONDS]).astype(np.float16)
        cut_seconds = np.cumsum(list(map(len, shots[:-1])), dtype=float)
        return Clips(vectors.astype(np.float32), 1.0, VIDEO_SECONDS, cut_seconds)

    def passages(self, number: int) -> Passages:
        talk = self.talks[number % len(self.talks)]
        if number < len(self.talks):
            return talk
        random = np.random.default_rng(number)
        others = self.talks[random.integers(len(self.talks))].unit_vectors()
        partners, angle = np.resize(others, talk.vectors.shape), np.radians(_BLEND_DEGREES[0])
        vectors = _unit(_blend(talk.unit_vectors(), partners, others.mean(axis=0), angle))
        scales = np.abs(vectors).max(axis=1) / 127
        codes = np.round(vectors / scales[:, None]).astype(np.int8)
        return replace(talk, vectors=codes, vector_scales=scales.astype(np.float32))

    @cached_property
    def _mean_picture(self) -> np.ndarray:
        means = [video.features.mean(axis=0, dtype=np.float32) for video in self.real]
        return np.average(means, axis=0, weights=self.chances * list(map(len, self.real)))


def _blend(first: np.ndarray, second: np.ndarray, centre: np.ndarray, angle: float) -> np.ndarray:
    return centre + np.cos(angle) * (first - centre) + np.sin(angle) * (second - centre)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def _embedded(video: Path, cache: Path) -> Clips:
    glances = EmbedGlances(video=str(video), content=content_hash(video, cache), cache=str(cache))
    build_here([glances])
    return EmbeddedVideo(glances.clone(SampleFrames), glances).clips()


def _take(path: Path) -> Clips:
    rows = np.load(path)["features"]
    return Clips(rows, 1.0, len(rows), np.zeros(0))


def _talk_parts(data: Path, cache: Path) -> Iterator[Passages]:
    encoder = sentence_encoder_on(backend_for("cpu", "auto"))
    for folder in filter(holds_talks, sorted((data / "talks").iterdir())):
        for talk in read_talks(folder):
            said = talk.transcript
            for start in range(0, int(talk.duration_seconds) - VIDEO_SECONDS, VIDEO_SECONDS):
                first, stop = said.start_seconds.searchsorted([start, start + VIDEO_SECONDS])
                if first == stop:
                    continue
                times = said.start_seconds[first:stop] - start, said.end_seconds[first:stop] - start
                part = Transcript(said.sentences[first:stop], *times, np.zeros((0, 2)), "en")
                key = make_key(passages.VERSION, list(Passages.__annotations__), talk.name, start)
                entry = Entry(cache, "benchmark_passages", key)
                if not entry.exists():
                    entry.save(passages.prepare_passages(part, encoder))
                yield entry.load(Passages)
