"""What the served page is sent to play: the frames and the sound of the pipeline's clock."""

import threading

import pytest
from PIL import Image

from tests.media.clock import RATE, assert_in_sync, numbers_shown, words
from tests.support import ffmpeg, sound_of
from videograph.data.errors import InputError
from videograph.pipeline.preview import Playable, convert_frame, convert_picture, convert_sound

FORMS = {
    "b-frames.avi": "-c:v mpeg4 -q 3 -bf 2 -c:a pcm_s16le",
    "broadcast.mxf": "-c:v mpeg2video -q 2 -bf 2 -g 12 -s 320x192 -c:a pcm_s16le",
    "prores.mov": "-c:v prores -c:a pcm_s16le",
    "late start.mp4": "H264 -output_ts_offset 7",
    "long groups.flv": "-c:v flv -q 3 -g 200 -c:a aac",
    "no index.nut": "-c:v mpeg4 -q 3 -g 100 -c:a pcm_s16le -write_index 0",
}


def playable_of(video):
    clock = video.timeline
    times = clock.duration_seconds, clock.origin_seconds, clock.joins
    return Playable.of(video.path, video.info, *times)


def converted(convert, piece, target):
    with target.open("wb") as file:
        convert(piece, file.write, threading.Event())
    return target


def assert_plays(piece, frames, folder):
    assert numbers_shown(converted(convert_picture, piece, folder / "picture.mp4")) == frames
    assert_in_sync(sound_of(converted(convert_sound, piece, folder / "sound.mp4")), frames)


@pytest.mark.parametrize("name", FORMS)
def test_a_span_has_its_own_frames_and_sound(record, read, name, tmp_path):
    playable = playable_of(read(record(name, FORMS[name])))
    assert playable.browser_type is None
    piece = playable.piece(237.5 / RATE, 13)  # from the middle of a frame, to past the end
    assert piece.stretch.start_seconds == pytest.approx(237 / RATE)
    assert_plays(piece, list(range(237, 300)), tmp_path)


def test_a_span_stops_at_a_join_and_the_next_goes_on(clock, read, tmp_path):
    halves = "-t 6.24 -output_ts_offset 900", "-ss 6.24 -output_ts_offset 10 -s 320x192"
    options = "H264 -bf 0 -c:a ac3 -f mpegts -muxdelay 0 -"
    path = tmp_path / "joined.ts"
    path.write_bytes(b"".join(ffmpeg("-i", clock, *words(f"{h} {options}")) for h in halves))
    playable = playable_of(read(path))
    first = playable.piece(5, 8)
    assert_plays(first, list(range(125, 156)), tmp_path)
    assert_plays(playable.piece(first.stretch.end_seconds, 8), list(range(156, 200)), tmp_path)
    with pytest.raises(InputError, match="past the end"):
        playable.piece(12.5, 14)


def test_a_held_frame_fills_its_time(record, read, tmp_path):
    playable = playable_of(read(record("a.mov", "-vf select='not(between(n,101,249))' VFR H264")))
    for span, frames in {(6, 7): [100] * 25, (9.6, 10.2): [100] * 10 + [*range(250, 255)]}.items():
        picture = converted(convert_picture, playable.piece(*span), tmp_path / "picture.mp4")
        assert numbers_shown(picture) == frames


def test_a_large_anamorphic_frame_is_small_and_in_its_own_shape(record, read, tmp_path):
    playable = playable_of(read(record("a.avi", "-t 0.4 -s 1440x1080 -aspect 16:9 -c:v mpeg4 -an")))
    for seconds, number in {0.21: 5, 0.4: 9}.items():
        frame = converted(convert_frame, playable.piece(seconds, seconds), tmp_path / "a.bmp")
        assert Image.open(frame).size == (960, 540) and numbers_shown(frame) == [number]


@pytest.mark.parametrize(
    ("options", "media_type"),
    [
        ("H264 -c:a aac", "video/mp4"),
        ("H264 -c:a ac3", None),  # a browser would play it, in silence
        ("H264 -map 0:v -map 0:a -map 0:a -c:a aac", None),  # and only one of two microphones
        ("-c:v mpeg4 -c:a aac", None),
    ],
)
def test_only_a_file_that_a_browser_plays_in_full_is_sent_as_it_is(
    record, read, options, media_type
):
    assert playable_of(read(record("a.mp4", f"-t 1 {options}"))).browser_type == media_type
