"""What reading a video gives: its headers, and the times of its frames and cuts.

Shapes:  F: frames of the source    T: samples, at 2 fps
"""

from dataclasses import dataclass, replace

import numpy as np

from videograph.data.errors import InputError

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
