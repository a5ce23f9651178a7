"""What the stages pass to each other.

Every time is in seconds from the video's first frame. Shapes:
    F: frames of the source    T: samples, at 2 fps    D: samples that the detector saw
    N: regions of a sample     C: feature width        W: keywords
"""

from dataclasses import dataclass, replace

import numpy as np

from data.errors import InputError

SAMPLES_PER_SECOND = 2


def sample_times(count: int) -> np.ndarray:
    return np.arange(count) / SAMPLES_PER_SECOND


def glanced_samples(count: int) -> np.ndarray:
    """For each sample, the one that a search looks at in its place: the middle of its second."""
    return (np.arange(count) | 1).clip(max=count - 1)


@dataclass(frozen=True)
class Sound:
    stream: int
    channels: int
    sample_rate: int


@dataclass(frozen=True)
class VideoInfo:
    """What a file's headers say. Sizes are those of the upright picture."""

    container: str
    video_stream: int
    audio_streams: list[list[int]]  # the values of a `Sound` for each track
    audio_track: int  # the one in use, counting from 1
    timecode: str  # of the first frame, or empty
    width: int
    height: int
    aspect_ratio: float  # as it is shown
    frame_rate: str  # a fraction, such as 30000/1001
    declared_seconds: float | None
    pixel_format: str
    hdr: bool
    interlaced: bool

    @property
    def sounds(self) -> list[Sound]:
        return [Sound(*values) for values in self.audio_streams]

    @property
    def sound(self) -> Sound | None:
        return self.sounds[self.audio_track - 1] if self.audio_streams else None

    def with_audio_track(self, number: int) -> "VideoInfo":
        """0 keeps the track that a player would choose."""
        if not 0 <= number <= len(self.audio_streams):
            raise InputError(
                f"there is no sound track {number}: the video has {len(self.audio_streams)}; "
                "give --audio-track one of those, counting from 1"
            )
        return replace(self, audio_track=number or self.audio_track)


@dataclass(frozen=True)
class Timeline:
    """What one pass over every frame shows. The samples' pictures are stored beside it."""

    duration_seconds: float
    origin_seconds: float  # the first frame's timestamp in the file
    frame_seconds: np.ndarray  # (F,)
    frame_differences: np.ndarray  # (F,) what motion does not explain, from the frame before
    cut_seconds: np.ndarray  # the first frame after each hard cut
    changed: np.ndarray  # (T,) whether the sample differs from the last changed one
    flatness: np.ndarray  # (T,) share of the picture that is one colour
    damage: str = ""  # what went wrong in decoding, if anything did

    @property
    def sample_count(self) -> int:
        return len(self.changed)


@dataclass(frozen=True)
class Regions:
    """Detected objects, most confident first. Samples between detections share a row."""

    row_of_sample: np.ndarray  # (T,)
    boxes: np.ndarray  # (D, N, 4) left, top, right, bottom, as shares of the picture
    confidences: np.ndarray  # (D, N)
    labels: np.ndarray  # (D, N) indices into names
    features: np.ndarray  # (D, N, C)
    names: list[str]

    def confidence_by_name(self) -> np.ndarray:
        """(D, len(names)): the most confident sighting of each name, or 0."""
        rows = np.arange(len(self.labels))[:, None]
        confidences = np.zeros((len(rows), len(self.names)), np.float32)
        np.maximum.at(confidences, (rows, self.labels), self.confidences)
        return confidences


@dataclass(frozen=True)
class FrameEmbeddings:
    """CLIP's unit vectors. Samples that did not change share a row."""

    row_of_sample: np.ndarray  # (T,)
    rows: np.ndarray

    def per_sample(self) -> np.ndarray:
        return self.rows[self.row_of_sample].astype(np.float32)


@dataclass(frozen=True)
class Keywords:
    words: list[str]  # most frequent first
    presence: np.ndarray  # (D, names) how surely each detection shows each name, 0 to 1


@dataclass(frozen=True)
class Captions:
    sentences: list[str]  # in time order


@dataclass(frozen=True)
class TextEmbeddings:
    rows: np.ndarray  # (W, C) CLIP's unit vectors


@dataclass(frozen=True)
class Scores:
    by_iteration: np.ndarray  # (T, iterations + 1) importance, 0 to 1, as the graphs are refined
    dominance: np.ndarray  # (T, N) 0 to 1, within each sample

    @property
    def values(self) -> np.ndarray:
        return self.by_iteration[:, -1]


@dataclass(frozen=True)
class Shots:
    edge_seconds: np.ndarray  # rising from 0 to the duration


@dataclass(frozen=True)
class Selection:
    """The chosen shots, in time order. An end is the time of the first frame left out.

    There are none only when a query has no match.
    """

    start_seconds: np.ndarray
    end_seconds: np.ndarray
    scores: np.ndarray

    def __post_init__(self) -> None:
        if (self.end_seconds <= self.start_seconds).any():
            raise ValueError("a shot may not be empty")

    @property
    def duration_seconds(self) -> float:
        return float((self.end_seconds - self.start_seconds).sum())


@dataclass(frozen=True)
class Moments:
    """Where a query may be in one video, best first. Some are under the threshold for a match."""

    start_seconds: np.ndarray
    end_seconds: np.ndarray
    scores: np.ndarray  # calibrated, 0 to 1, and comparable across videos
    saliency: np.ndarray  # (T,) how well each sample shows the query


@dataclass(frozen=True)
class Ranking:
    """The matches of a query among several videos, best first."""

    videos: np.ndarray  # indices
    start_seconds: np.ndarray
    end_seconds: np.ndarray
    scores: np.ndarray
