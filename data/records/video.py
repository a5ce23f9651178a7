"""What reading a video gives: its headers, and the times of its frames and cuts.

Shapes:  F: frames of the source    T: samples, at 2 fps
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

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
    """One sound track."""

    stream: int
    channels: int
    sample_rate: int
    has_layout: bool = True  # whether the file says which speaker each channel is for


@dataclass(frozen=True)
class Run:
    """Packets of one MPEG stream whose timestamps follow on without a leap."""

    stream_id: int  # the PID, in a transport stream
    first_byte: int
    stop_byte: int
    first_stamp: float  # in seconds, on the file's clock
    seconds: float
    seek_points: list[list[float]]  # seconds into the run, and a byte where decoding can start
    shapes: list[list[float]]  # of a picture: seconds into the run, and the aspect ratio from then


@dataclass(frozen=True)
class Segment:
    """A stretch of an MPEG file that has one clock and one picture stream."""

    picture: Run
    sounds: list[tuple[int, Run]]  # each with the number of its track


@dataclass(frozen=True)
class VideoInfo:
    """What a file's headers say. Sizes are those of the upright picture.

    Sound tracks are numbered from 1.
    """

    container: str
    video_stream: int
    audio_streams: list[list[int]]  # the values of a `Sound` for each track
    audio_track: int  # the main one
    timecode: str  # at the start of the file, or empty
    width: int
    height: int
    aspect_ratio: float  # as it is shown
    frame_rate: str  # a fraction, such as 30000/1001
    declared_seconds: float | None
    pixel_format: str
    hdr: bool
    interlaced: bool  # by the headers; frames may also say so themselves
    mixed_tracks: Sequence[int] = ()  # heard together with the main one
    spare_tracks: Sequence[int] = ()  # tried in turn if all of those are silent
    transfer: str = ""  # FFmpeg's names for the colour tags, or empty
    primaries: str = ""
    matrix: str = ""
    has_alpha: bool = False
    alpha_decoder: str = ""  # needed where FFmpeg's usual decoder ignores transparency
    spherical: dict[str, Any] | None = None  # a 360° video's projection, in ffprobe's words
    picture_delay_seconds: float = 0  # from the start of the file to the first frame
    reorder_delay_seconds: float = 0  # how late B-frames make an AVI's pictures seem
    sound_end_stamp: float | None = None  # on the file's clock, if it is well after the picture's
    stored_segments: Sequence[dict[str, Any]] = ()  # each a `Segment`; only MPEG files have them
    recorded_at: float | None = None  # in seconds since 1970, if the file says

    @property
    def sounds(self) -> list[Sound]:
        return [Sound(*values) for values in self.audio_streams]  # type: ignore[arg-type]

    @property
    def sound(self) -> Sound | None:
        return self.sounds[self.audio_track - 1] if self.audio_streams else None

    @property
    def pixel_aspect(self) -> Fraction:
        return Fraction(self.aspect_ratio * self.height / self.width).limit_denominator(1000)

    def segment(self, number: int) -> Segment | None:
        """Counting from 0. None for a file that is read whole."""
        if not self.stored_segments:
            return None
        stored = self.stored_segments[number]
        sounds = [(track, Run(**run)) for track, run in stored["sounds"]]
        return Segment(Run(**stored["picture"]), sounds)

    def with_audio_track(self, number: int) -> "VideoInfo":
        """Only that track is heard. 0 leaves the choice as it is."""
        if not 0 <= number <= len(self.audio_streams):
            raise InputError(
                f"there is no sound track {number}: the video has {len(self.audio_streams)}; "
                "give --audio-track one of those, counting from 1"
            )
        if not number:
            return self
        return replace(self, audio_track=number, mixed_tracks=(), spare_tracks=())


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
    # For each segment after the first: when it starts, and its first frame's timestamp in the file.
    joins: Sequence[Sequence[float]] = ()

    @property
    def sample_count(self) -> int:
        return len(self.changed)
