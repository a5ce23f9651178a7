"""Recordings whose clock or streams change part-way, and pictures that start or end off time."""

import numpy as np
import pytest

from tests.media.clock import (
    RATE,
    assert_in_sync,
    assert_shows,
    frames_in,
    numbers_in,
    numbers_shown,
    words,
)
from tests.support import ffmpeg, frames_of, sound_of
from videograph.data.cache.pictures import read_pictures
from videograph.data.errors import UnreadableError
from videograph.pipeline.media.segments import WRAP_SECONDS

TS = "H264 -bf 0 -c:a ac3 -f mpegts -muxdelay 0 -mpegts_flags +initial_discontinuity"
M2TS = f"{TS} -mpegts_m2ts_mode 1"
VOB = "-c:v mpeg2video -q 3 -bf 2 -c:a ac3 -f vob"
JOIN = 156  # in frames: between two samples, and after a whole number of AC-3 packets
SPANS = [(55, 75), (140, 175), (270, 295)]


def at(seconds):
    return f"-output_ts_offset {seconds}"


STEADY = at(10 + JOIN / RATE)
JOINED = {
    "forward.ts": (f"{TS} {at(10)}", f"{TS} {at(76)}"),
    "a little forward.ts": (f"{TS} {at(10)}", f"{TS} {at(19)}"),
    "hours back.m2ts": (f"{M2TS} {at(20_000)}", f"{M2TS} {at(10)}"),
    "twice from zero.vob": (VOB, VOB),
    "wrapping.ts": (f"{TS} {at(WRAP_SECONDS - 4)}", f"{TS} {at(WRAP_SECONDS - 4 + JOIN / RATE)}"),
    "new streams.ts": (f"{TS} {at(10)}", f"{TS} {STEADY} -mpegts_start_pid 0x200"),
    "to surround.ts": (f"{TS} {at(10)} -ac 2", f"{TS} {STEADY} -ac 6"),
    "new rate and size.ts": (f"{TS} {at(10)}", f"{TS} {STEADY} -ar 32000 -s 320x192"),
}


@pytest.fixture
def join(clock, tmp_path):
    def write(name, first, second):
        halves = (f"-t {JOIN / RATE} {first}", f"-ss {JOIN / RATE} {second}")
        (tmp_path / name).write_bytes(b"".join(ffmpeg("-i", clock, *words(h), "-") for h in halves))
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", JOINED)
def test_joined_recordings_play_straight_through(join, read, name):
    video = read(join(name, *JOINED[name]))
    assert video.timeline.duration_seconds == pytest.approx(12, abs=0.002)
    assert video.timeline.frame_seconds == pytest.approx(np.arange(300) / RATE, abs=0.001)
    assert not video.timeline.damage
    samples = np.arange(video.timeline.sample_count)
    pictures = np.stack(list(read_pictures(video.entry, samples, 160)))
    assert numbers_in(pictures) == [int(RATE * sample / 2) for sample in range(24)]
    assert_shows(video.export(SPANS), frames_in(SPANS))


def test_a_part_in_other_codecs_is_read(join, read):
    video = read(join("a.ts", TS, f"{TS} -c:v mpeg2video -b:v 2M -c:a mp2"))
    assert video.timeline.duration_seconds == pytest.approx(12, abs=0.002)
    assert_shows(video.export([(200, 230)]), list(range(200, 230)))


def test_a_backward_leap_that_cannot_be_mended_is_refused_with_a_remedy(join, read):
    path = join("a.mkv", *["-c:v mpeg4 -q 3 -c:a pcm_s16le -f matroska"] * 2)
    with pytest.raises(UnreadableError, match="jump backwards") as refusal:
        read(path)
    options = str(refusal.value).partition("-i VIDEO ")[2].partition(" mended.mp4")[0]
    ffmpeg("-i", path, *options.split(), path.with_name("mended.mp4"))
    assert read(path.with_name("mended.mp4")).timeline.duration_seconds == pytest.approx(
        12, abs=0.1
    )


@pytest.mark.parametrize("second", [STEADY, f"{STEADY} -s 320x192", at(99)])
def test_each_part_keeps_its_shape(join, read, second):
    video = read(join("a.ts", f"{TS} {at(10)} -aspect 4:3", f"{TS} {second} -aspect 16:9"))
    spans = [(150, 160), (170, 175), (250, 255)]
    grey_rows = (frames_of(video.export(spans), 160, 96)[:, 48:, 80, 1] > 64).sum(axis=1)
    assert grey_rows.tolist() == [48 if frame < JOIN else 36 for frame in frames_in(spans)]


def test_a_track_that_starts_late_in_a_broadcast_is_found(record, read):
    video = read(record("a.ts", f"-af atrim=9 {TS}"))
    sound = sound_of(video.export([(50, 75), (250, 275)]))
    assert not sound[:45_000].any()
    assert_in_sync(sound[48_000:], list(range(250, 275)))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_the_last_frame_is_held_while_the_sound_goes_on(record, read, name):
    video = read(record(name, f"-vf trim=0:5 VFR H264 -c:a {'flac' if name == 'a.mkv' else 'aac'}"))
    assert video.timeline.duration_seconds == pytest.approx(12, abs=0.2 if name == "a.ts" else 0.06)
    assert video.timeline.sample_count in (24, 25) and not video.timeline.damage
    spans = [(115, 135), (250, 275)]
    target = video.export(spans)
    assert numbers_shown(target) == [min(frame, 124) for frame in frames_in(spans)]
    assert_in_sync(sound_of(target), frames_in(spans))


def test_a_file_that_was_cut_short_is_not_held_to_its_declared_end(record, read):
    path = record("a.mkv", "H264 -c:a pcm_s16le")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    timeline = read(path).timeline
    assert timeline.duration_seconds < 7 and "of 12.0 s could be read" in timeline.damage


def test_time_counts_from_a_picture_that_starts_late(record, read):
    video = read(record("a.mp4", "-vf trim=2 VFR H264"))
    assert video.info.picture_delay_seconds == pytest.approx(2)
    assert_shows(video.export([(0, 25), (100, 125)]), frames_in([(50, 75), (150, 175)]))
