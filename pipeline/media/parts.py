"""Dividing a video at its keyframes, so that each core can decode a part of its own.

One FFmpeg with several threads spends about a third more, and leaves cores idle.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from videograph.data.errors import UnreadableError
from videograph.data.records.video import SAMPLES_PER_SECOND, VideoInfo
from videograph.pipeline.media.probe import keyframes_before
from videograph.pipeline.media.process import INDEXED_CONTAINERS

MOST_DECODERS = 8  # each holds its own reference frames
_LEAST_PIXELS = 1280 * 720 * 30 * 12  # in a part; a smaller one does not repay its start
_MOST_PARTS_A_DECODER = 3  # several, because some footage decodes much faster than the rest
_SEEK_MARGIN_SECONDS = 0.2  # FFmpeg may seek 3/23 s before the time that it is given


@dataclass(frozen=True)
class Part:
    """By default the whole video, with as many threads as FFmpeg likes."""

    first_sample: int = 0
    stop_sample: int | None = None
    origin_seconds: float = 0  # the timestamp of the video's first frame, by its headers
    threads: int = 0
    segment: int = 0
    segment_start_seconds: float = 0  # on the mended clock

    @property
    def start_seconds(self) -> float:
        return self.origin_seconds + self.first_sample / SAMPLES_PER_SECOND

    @property
    def end_seconds(self) -> float:
        """Just past the next part's start, so that the two always share a frame."""
        assert self.stop_sample
        return self.origin_seconds + self.stop_sample / SAMPLES_PER_SECOND + 0.01


def plan_parts(video: Path, info: VideoInfo, cores: int) -> list[Part]:
    seconds = info.declared_seconds or 0
    pixels = info.width * info.height * Fraction(info.frame_rate) * seconds
    decoders = min(cores, MOST_DECODERS)
    count = min(int(pixels / _LEAST_PIXELS), _MOST_PARTS_A_DECODER * decoders)
    count -= count % decoders if count > decoders else 0
    if min(count, cores) < 2 or info.container not in INDEXED_CONTAINERS:
        return [Part()]
    # Each round of parts is half as long as the last, so that no core waits long at the end.
    ends = np.cumsum(0.5 ** (np.arange(count) // decoders))
    try:
        origin, keyframes = keyframes_before(video, info, seconds * ends[:-1] / ends[-1])
    except UnreadableError:
        return [Part()]
    offsets = (stamp - origin for stamp in keyframes if origin < stamp < origin + seconds - 1)
    seams = sorted(
        {math.ceil((offset + _SEEK_MARGIN_SECONDS) * SAMPLES_PER_SECOND) for offset in offsets}
    )
    if not seams:
        return [Part()]
    threads = math.ceil(cores / min(decoders, len(seams) + 1))
    ranges = zip([0, *seams], [*seams, None], strict=True)
    return [Part(first, stop, origin, threads) for first, stop in ranges]
