"""Looking for the shots that look like a picture."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from videograph.data.cache.entries import Entry
from videograph.data.cache.pictures import read_pictures
from videograph.data.errors import InputError
from videograph.data.records.search import Hit
from videograph.data.records.video import Timeline, sample_times
from videograph.data.times import format_time, parse_time
from videograph.models.qd_detr.checkpoint import MomentCheckpoint
from videograph.models.runtime.encoder import Encoder
from videograph.pipeline.search.clips import Clips

VERSION = 2
# A distance is 1 - the cosine of two pictures, once the typical picture is taken from both. Without
# that, a blurred or plain frame is near to everything.
_DISTANCE_AT_THRESHOLD = 0.5  # scores 0.5
_DISTANCE_A_LOGIT = 0.1
_GROWTH_DISTANCE = 0.2  # a hit takes in the seconds around it that are no further off than this
_MOST_HITS = 100  # in one video


@dataclass(frozen=True)
class Example:
    """What --like names: a picture, or a video and a time."""

    path: Path
    seconds: float | None

    @classmethod
    def parse(cls, text: str) -> "Example":
        video, _, time = text.rpartition("@")
        if not video or Path(text).exists() or (seconds := parse_time(time)) is None:
            return cls(Path(text), None)
        return cls(Path(video), seconds)


@dataclass(frozen=True)
class Likeness:
    example: np.ndarray  # its unit vector

    @cached_property
    def direction(self) -> np.ndarray:
        particular = self.example - _typical_picture()
        return particular / np.linalg.norm(particular)

    @classmethod
    def of_file(cls, path: Path, encoder: Encoder) -> "Likeness":
        """Like a frame, the picture is laid on black and squashed to a square."""
        try:
            with Image.open(path) as stored:
                picture = ImageOps.exif_transpose(stored).convert("RGBA")
        except (UnidentifiedImageError, Image.DecompressionBombError):
            raise InputError(
                f"--like cannot read {str(path)!r} as a picture; give a JPEG or PNG, "
                "or a video and a time, such as clip.mp4@1:05"
            ) from None
        opaque = Image.alpha_composite(Image.new("RGBA", picture.size, "black"), picture)
        square = opaque.convert("RGB").resize((encoder.side,) * 2, Image.Resampling.BICUBIC)
        return cls._of_pixels(np.asarray(square), encoder)

    @classmethod
    def of_frame(cls, frames: Entry, seconds: float, encoder: Encoder) -> "Likeness":
        """Of a video that has been sampled."""
        timeline = frames.load(Timeline)
        times = sample_times(timeline.sample_count)
        sample = _nearest(times, seconds, timeline.cut_seconds, timeline.duration_seconds)
        (pixels,) = read_pictures(frames, np.array([sample]), encoder.side)
        return cls._of_pixels(pixels, encoder)

    @classmethod
    def of_moment(cls, video: Clips, seconds: float) -> "Likeness":
        """Of a video that has been embedded."""
        clip = _nearest(_glance_times(video), seconds, video.cut_seconds, video.duration_seconds)
        return cls(video.features[clip].astype(np.float32))

    @classmethod
    def _of_pixels(cls, pixels: np.ndarray, encoder: Encoder) -> "Likeness":
        return cls(encoder.encode(pixels[None])["rows"][0].astype(np.float32))

    def best_score(self, video: Clips) -> float:
        return _score(self._distances(video).min())

    def seen_in(self, video: Clips) -> list[Hit]:
        """At most one hit for each shot: its likest second, and those around it that are near."""
        distances, times = self._distances(video), _glance_times(video)
        edges = np.r_[0, video.cut_seconds, video.duration_seconds]
        shots, firsts = np.unique(video.cut_seconds.searchsorted(times, "right"), return_index=True)
        stops = np.r_[firsts[1:], len(times)]
        hits = []
        for index in np.argsort(np.minimum.reduceat(distances, firsts))[:_MOST_HITS]:
            first, stop, shot = firsts[index], stops[index], shots[index]
            best = first + distances[first:stop].argmin()
            far = first + np.flatnonzero(distances[first:stop] > distances[best] + _GROWTH_DISTANCE)
            before, after = far[far < best], far[far > best]
            start = (before[-1] + 1) * video.clip_seconds if len(before) else edges[shot]
            end = after[0] * video.clip_seconds if len(after) else edges[shot + 1]
            score = _score(distances[best])
            hits.append(Hit(float(start), float(end), score, float(times[best])))
        return hits

    def _distances(self, video: Clips) -> np.ndarray:
        particular = video.features - _typical_picture()
        lengths = np.sqrt(np.vecdot(particular, particular))
        return 1 - np.vecdot(particular, self.direction) / lengths


@cache
def _typical_picture() -> np.ndarray:
    return MomentCheckpoint.choose("").ranker.picture_bank.mean(axis=0, dtype=np.float32)


def _score(distance: float) -> float:
    return float(1 / (1 + np.exp((float(distance) - _DISTANCE_AT_THRESHOLD) / _DISTANCE_A_LOGIT)))


def _nearest(times: np.ndarray, seconds: float, cuts: np.ndarray, duration_seconds: float) -> int:
    """The index of the nearest time, in the same shot if one is within a second."""
    if not 0 <= seconds <= duration_seconds:
        raise InputError(
            f"--like asks for {format_time(seconds)}, and the video ends at "
            f"{format_time(duration_seconds)}; give an earlier time"
        )
    is_other_shot = cuts.searchsorted(times, "right") != cuts.searchsorted(seconds, "right")
    return int((np.abs(times - seconds) + is_other_shot).argmin())


def _glance_times(video: Clips) -> np.ndarray:
    """The middle of each clip or, if the last is too short to have one, its start."""
    starts = np.arange(len(video)) * video.clip_seconds
    middles = starts + video.clip_seconds / 2
    return np.where(middles < video.duration_seconds, middles, starts)
