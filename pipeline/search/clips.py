"""Videos and queries as the moment models take them.

Shapes:  L: clips    T: tokens    D: feature width
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from videograph.data.errors import EMPTY_QUERY, InputError
from videograph.data.records.video import SAMPLES_PER_SECOND, sample_times
from videograph.data.records.vision import FrameEmbeddings
from videograph.models.embedding.clip import Clip
from videograph.pipeline.search import emptiness

MAX_QUERY_CHARACTERS = 2000


@dataclass(frozen=True)
class Query:
    vector: np.ndarray  # (D,)
    tokens: np.ndarray  # (T, D)
    unwanted: np.ndarray | float = 0.0  # (D,) what counts against a picture, if anything does


@dataclass(frozen=True)
class Clips:
    features: np.ndarray  # (L, D)
    clip_seconds: float
    duration_seconds: float
    cut_seconds: np.ndarray

    def __len__(self) -> int:
        return len(self.features)

    @classmethod
    def pooled(
        cls,
        rows: np.ndarray,
        row_seconds: float,
        clip_seconds: float,
        duration_seconds: float,
        cut_seconds: np.ndarray,
    ) -> "Clips":
        """Averages or repeats rows to fill the model's clips. They keep the rows' norm."""
        count = clip_count(len(rows) * row_seconds, clip_seconds)
        firsts = (np.arange(count) * clip_seconds / row_seconds + 1e-6).astype(int)
        sums = np.add.reduceat(rows, firsts, dtype=np.float32)
        scale = np.linalg.norm(rows[0].astype(np.float32)) / np.linalg.norm(sums, axis=1).clip(1e-6)
        return cls(sums * scale[:, None], clip_seconds, duration_seconds, cut_seconds)

    @classmethod
    def of_samples(
        cls, samples: FrameEmbeddings, clip_seconds: float, duration: float, cut_seconds: np.ndarray
    ) -> "Clips":
        rows = samples.row_of_sample
        if clip_seconds == 1 and (rows[1::2] == rows[:-1:2]).all():  # there is nothing to average
            return cls(samples.rows[rows[::2]], clip_seconds, duration, cut_seconds)
        vectors = samples.per_sample()
        return cls.pooled(vectors, 1 / SAMPLES_PER_SECOND, clip_seconds, duration, cut_seconds)

    @classmethod
    def of_published(cls, rows: np.ndarray, clip_seconds: float, duration: float | None) -> "Clips":
        """Published rows are half, one or two seconds apart, or else spread over the video."""
        step = duration / len(rows) if duration else clip_seconds
        usual = min((0.5, 1.0, 2.0), key=lambda seconds: abs(np.log(seconds / step)))
        step = usual if abs(step - usual) * len(rows) <= 2 * usual else step
        return cls.pooled(rows, step, clip_seconds, duration or step * len(rows), np.zeros(0))

    def resampled(self, clip_seconds: float) -> "Clips":
        if clip_seconds == self.clip_seconds:
            return self
        edges = self.duration_seconds, self.cut_seconds
        return self.pooled(self.features, self.clip_seconds, clip_seconds, *edges)

    def per_sample(self, of_clips: np.ndarray) -> np.ndarray:
        times = sample_times(max(1, int(np.ceil(self.duration_seconds * SAMPLES_PER_SECOND))))
        return of_clips[(times / self.clip_seconds).astype(int).clip(max=len(self) - 1)]

    def window(self, first: int, length: int) -> tuple[np.ndarray, np.ndarray]:
        """The features of some clips, and a mark on each that starts nearest to a cut."""
        features = self.features[first : first + length]
        starts = np.round(self.cut_seconds / self.clip_seconds) - first
        return features, np.isin(np.arange(len(features)), starts)


def clip_count(seconds: float, clip_seconds: float) -> int:
    return max(1, int(np.ceil(seconds / clip_seconds - 1e-6)))


def network_inputs(
    windows: Sequence[tuple[np.ndarray, np.ndarray]], queries: Sequence[Query], length: int
) -> list[np.ndarray]:
    """Pads a batch of windows to `length` clips, and their queries to the longest."""

    def pad(arrays: Sequence[np.ndarray], size: int) -> tuple[np.ndarray, np.ndarray]:
        padded = np.zeros((len(arrays), size, *arrays[0].shape[1:]), np.float32)
        for row, array in zip(padded, arrays, strict=True):
            row[: len(array)] = array
        return padded, np.arange(size) < np.array([len(array) for array in arrays])[:, None]

    clips, clip_mask = pad([features for features, _ in windows], length)
    cuts, _ = pad([marks for _, marks in windows], length)
    tokens = pad([query.tokens for query in queries], max(len(query.tokens) for query in queries))
    vectors = np.stack([query.vector for query in queries], dtype=np.float32)
    return [clips, cuts, clip_mask, *tokens, vectors]


def encode_queries(clip: Clip, texts: Sequence[str], as_typed: bool) -> list[Query]:
    """QD-DETR reads the words as they were typed. The anchor ranker has them put in prompts."""
    if as_typed:
        return list(map(Query, *clip.encode_tokens(texts)))

    def prompted(texts: Sequence[str]) -> tuple[np.ndarray, list[np.ndarray]]:
        forms = clip.spec.query_prompts
        vectors, states = clip.encode_tokens(
            [form.format(text) for text in texts for form in forms]
        )
        sums = vectors.reshape(len(texts), len(forms), -1).sum(axis=1)
        return sums / np.linalg.norm(sums, axis=1)[:, None], states[:: len(forms)]

    def unwanted(text: str) -> np.ndarray | float:
        if not emptiness.ASKS_FOR_NOBODY.search(text):
            return 0.0
        (occupied, empty), _ = prompted(emptiness.WITH_AND_WITHOUT)
        return emptiness.PERSON_WEIGHT * (occupied - empty)

    return list(map(Query, *prompted(texts), map(unwanted, texts)))


def clean_query(text: str) -> str:
    query = " ".join(text.split())
    if not any(character.isalnum() for character in query):
        raise InputError(EMPTY_QUERY)
    if len(query) > MAX_QUERY_CHARACTERS:
        raise InputError(f"the query is past {MAX_QUERY_CHARACTERS} characters; shorten it")
    return query.encode(errors="replace").decode()  # a terminal's stray bytes would stop CLIP
