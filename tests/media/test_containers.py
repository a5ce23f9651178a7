"""Sampling and export through real FFmpeg, on files whose every frame and sample is known."""

from fractions import Fraction

import numpy as np
import pytest

from tests.media.clock import RATE, assert_shows, frames_in, numbers_in, numbers_shown
from tests.support import ffmpeg, streams_of
from videograph.data.cache.pictures import read_pictures
from videograph.data.errors import InputError
from videograph.pipeline.media.probe import probe

VP8 = "-c:v libvpx -deadline realtime -b:v 400k -g 40 -c:a opus -strict -2"
FORMS = {
    "it's 100%: é, -x.mkv": "H264 -c:a flac",
    "latin-1 caf\udce9, late.ts": "H264 -c:a aac -output_ts_offset 1000",
    "late start.mp4": "H264 -output_ts_offset 7",
    "no duration.webm": f"{VP8} -live 1",
    "mpeg2.mpg": "-c:v mpeg2video -q 2 -bf 2 -s 320x192 -c:a mp2",
    "mpeg4.avi": "-c:v mpeg4 -q 3 -bf 2 -c:a pcm_s16le",
    "long groups.flv": "-c:v flv -q 3 -g 200 -c:a aac",
    "surround.mov": "H264 -ac 6 -ar 44100",
    "odd 444.mkv": "-c:v ffv1 -vf scale=161:97,setsar=1 -pix_fmt yuv444p -c:a flac",
    "anamorphic.mp4": "H264 -vf scale=80:96,setsar=2",
    "windows.wmv": "-c:v wmv2 -q 3 -c:a wmav2",
    "rgb.mov": "-c:v qtrle -pix_fmt rgb24 -c:a pcm_s16le",
}
SPANS = [(0, 20), (85, 110), (110, 123), (271, 300)]  # in frames


@pytest.mark.parametrize("name", FORMS, ids=ascii)
def test_samples_cuts_and_sound_are_exact(record, read, name):
    video = read(record(name, FORMS[name]))
    assert video.timeline.duration_seconds == pytest.approx(12, abs=0.002)
    assert not video.timeline.damage
    samples = np.arange(video.timeline.sample_count)
    pictures = np.stack(list(read_pictures(video.entry, samples, 160)))
    assert numbers_in(pictures) == [int(RATE * sample / 2) for sample in range(24)]

    target = video.export(SPANS)
    assert_shows(target, frames_in(SPANS), slack_seconds=0.012 if "wmv" in name else 0.003)
    ours, theirs = streams_of(target), streams_of(video.path)["video"]
    picture, sound = ours["video"], ours["audio"]
    assert (picture["codec_name"], picture["pix_fmt"]) == ("h264", "yuv420p")
    assert sound["codec_name"] == "aac" and sound["channels"] <= 2
    assert all(0 <= picture[side] - theirs[side] <= 1 for side in ("width", "height"))
    assert float(sound["duration"]) == pytest.approx(float(picture["duration"]), abs=0.005)
    assert picture["sample_aspect_ratio"] == ("2:1" if name == "anamorphic.mp4" else "1:1")
    content = target.read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")  # it plays before it has loaded


@pytest.mark.parametrize("name", ["variable rate.mp4", "still picture.ts"])
def test_a_held_frame_can_be_cut_part_way(record, read, name):
    video = read(record(name, "-vf select='not(between(n,101,249))' VFR H264 -c:a aac"))
    target = video.export([(150, 170), (240, 270)])
    assert numbers_shown(target) == [100] * 30 + list(range(250, 270))


def test_ntsc_frames_in_an_avi_are_each_shown_once(record, read):
    rate = Fraction(30000, 1001)
    video = read(record("a.avi", f"-vf settb=1/30000,setpts=N*1001 -r {rate} -c:v mpeg4 -q 3 -an"))
    spans = [(31, 91), (103, 109), (200, 231)]
    target = video.export(spans, rate)
    assert numbers_shown(target) == frames_in(spans) and "audio" not in streams_of(target)


def test_a_piece_may_be_shorter_than_a_slow_frame(record, read):
    video = read(record("a.avi", "-vf setpts=N/TB -r 1 -frames:v 3 -c:v mpeg4 -q 3 -an"))
    target = video.export([(1, 3), (8, 12), (16, 19), (27, 30)], rate=10)
    assert numbers_shown(target) == [0, 0, 0, 0, 1, 1, 1, 1, 1, 2, 2, 2]


@pytest.mark.parametrize("name", ["a.ts", "a.nut"])
def test_keyframes_may_be_far_apart(record, read, name):
    slow = "-vf setpts=N/5/TB -r 5 -an -c:v mpeg2video -q 3 -g 250 -sc_threshold 1000000000"
    spans = [(200, 205), (248, 253)]
    target = read(record(name, slow)).export(spans, rate=5)
    assert numbers_shown(target) == np.repeat(frames_in(spans), 2).tolist()


def test_the_largest_rendition_is_used(record, read):
    both = "-map 0:v -map 0:v -map 0:a -filter:v:0 scale=80:48 H264 -c:a aac -t 3"
    video = read(record("a.ts", both))
    assert streams_of(video.export([(10, 30)]))["video"]["width"] == 160
    assert not video.timeline.damage


@pytest.mark.parametrize("rate", ["24000/1001", "60000/1001", "120000/1001", "2999/100"])
def test_rates_that_matroska_rounds_are_exact(record, rate):
    assert probe(record("a.mkv", f"-r {rate} -t 1 -c:v mpeg4 -an")).frame_rate == rate


@pytest.mark.parametrize(("name", "codec"), [("a.mpg", "-c:v mpeg1video -q 2"), ("a.h264", "H264")])
def test_fields_are_not_counted_as_frames(record, name, codec):
    assert probe(record(name, f"{codec} -t 3 -an")).frame_rate == "25"


@pytest.mark.parametrize(
    ("source", "limit"),
    [("color=s=8200x8200:r=1:d=1", "8192 x 8192"), ("color=s=16x16:r=1/9000:d=99000", "24 hours")],
)
def test_limits(tmp_path, source, limit):
    ffmpeg("-f", "lavfi", "-i", source, "-c:v", "mjpeg", tmp_path / "huge.mkv")
    with pytest.raises(InputError, match=limit):
        probe(tmp_path / "huge.mkv")


def test_a_playlist_is_not_followed(record, tmp_path):
    record("private.ts", "-t 1")
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile private.ts\n")
    with pytest.raises(InputError, match="not a video"):
        probe(tmp_path / "a.mp4")


def test_cover_art_is_not_a_video(record):
    art = f"-i {record('cover.png', '-frames:v 1')} -map 0:a -map 1 -c:v copy -t 1"
    with pytest.raises(InputError, match="not an audio file"):
        probe(record("song.flac", f"{art} -disposition:v attached_pic"))
