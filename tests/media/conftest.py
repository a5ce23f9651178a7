import numpy as np
import pytest

from tests.media.clock import RATE, words, write_clock
from tests.support import ffmpeg
from videograph.data.cache.entries import Entry
from videograph.data.records.video import Timeline, VideoInfo
from videograph.pipeline.exports.video import export_video
from videograph.pipeline.media.frames import sample_frames
from videograph.pipeline.media.probe import probe


@pytest.fixture(scope="session")
def clock(tmp_path_factory):
    return write_clock(tmp_path_factory.mktemp("clock"))


@pytest.fixture
def record(clock, tmp_path):
    """Writes the clock with FFmpeg options."""

    def write(name, options):
        ffmpeg("-i", clock, *words(options), f"file:{tmp_path / name}")
        return tmp_path / name

    return write


class Recording:
    """A video after the probe and frames stages, with both results read back from the cache."""

    def __init__(self, path):
        self.path, cache = path, path.parent / "cache"
        headers, self.entry = Entry(cache, "probe", "test"), Entry(cache, "frames", "test")
        headers.save(probe(path))
        self.info = headers.load(VideoInfo)
        with self.entry.writing() as writer:
            sample_frames(path, self.info, (160, 160), writer)
        self.timeline = self.entry.load(Timeline)

    def export(self, spans, rate=RATE, track=0):
        """Spans are in frames. As in a selection, an edge near a frame is that frame's time."""
        edges = np.append(self.timeline.frame_seconds, self.timeline.duration_seconds)
        seconds = np.array(spans) / float(rate)
        nearest = edges[np.abs(edges - seconds[..., None]).argmin(axis=-1)]
        seconds = np.where(np.abs(nearest - seconds) < 0.01, nearest, seconds)
        target, info = self.path.parent / "summary.mp4", self.info.with_audio_track(track)
        export_video(self.path, info, self.timeline, seconds.tolist(), target)
        return target


@pytest.fixture
def read():
    return Recording
