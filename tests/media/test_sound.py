"""Which sound reaches the summary, and where."""

import numpy as np
import pytest

from tests.media.clock import SAMPLE_RATE, assert_in_sync, frames_in, noise
from tests.support import ffmpeg, sound_of
from videograph.pipeline.media.sound import mix_sound

SPANS = [(10, 35), (50, 70)]
SHORT = "-t 3 -c:v mpeg4 -q 3"
SILENCE = "-f lavfi -i anullsrc=r=48000:cl=mono -map 0:v"
TONE = "-f lavfi -i sine=5000:r=48000 -map 0:v"
HEARD = {
    "second of two.mkv": f"{SILENCE} -map 1 -map 0:a -c:a flac",
    "seventh of eight.mxf": f"{SILENCE} {'-map 1 ' * 6} -map 0:a -map 1 -c:a pcm_s16le",
    "after a silent track of another kind.ts": f"{SILENCE} -map 1 -map 0:a -c:a:0 mp2 -c:a:1 ac3",
    "fourth of eight channels.mkv": "-af pan=8c|c3=c0 -c:a pcm_s24le",
    "eleventh of sixteen channels.mkv": "-af pan=hexadecagonal|c10=c0 -c:a pcm_s24le",
    "labelled as bass.mov": "-af pan=5.1|LFE=c0 -c:a pcm_s16le",
}


def tone_level(sound):
    return 2 * abs(np.mean(sound * np.exp(2j * np.pi * 5000 / SAMPLE_RATE * np.arange(len(sound)))))


@pytest.mark.parametrize("name", HEARD)
def test_the_microphone_is_heard_wherever_it_is(record, read, name):
    codec = "-c:v mpeg2video" if name.endswith("mxf") else ""
    target = read(record(name, f"{HEARD[name]} {SHORT} {codec}")).export(SPANS)
    assert_in_sync(sound_of(target), frames_in(SPANS))


def test_two_mono_tracks_are_left_and_right_unless_one_is_chosen(record, read):
    video = read(record("a.mov", f"{TONE} -map 1 -map 0:a -c:a pcm_s16le {SHORT}"))
    both = np.frombuffer(ffmpeg("-i", video.export([(10, 60)]), "-f", "f32le", "-"), "<f4")
    left, right = both.reshape(-1, 2).T
    assert tone_level(left) > 0.1 > 100 * tone_level(right)
    assert_in_sync(right, list(range(10, 60)))
    alone = sound_of(video.export([(10, 60)], track=2))
    assert tone_level(alone) < 0.001
    assert_in_sync(alone, list(range(10, 60)))


@pytest.mark.parametrize(
    "tracks",
    [
        "-map 0:a -map 1 -metadata:s:a:0 language=eng -metadata:s:a:1 language=fra",
        "-map 0:a -map 1 -disposition:a:0 default -disposition:a:1 comment",
        "-map 1 -map 0:a -disposition:a:0 0 -disposition:a:1 default",
    ],
)
def test_alternative_tracks_are_not_mixed(record, read, tracks):
    sound = sound_of(read(record("a.mkv", f"{TONE} {tracks} -c:a flac {SHORT}")).export([(10, 60)]))
    assert tone_level(sound) < 0.001
    assert_in_sync(sound, list(range(10, 60)))


def test_loud_tracks_add_up_without_clipping(record, read):
    loud = "-f lavfi -i aevalsrc=0.9*sin(2*PI*110*t):s=48000 -map 0:v -map 1 -map 1 -map 1"
    sound = sound_of(read(record("a.mkv", f"{loud} -c:a flac {SHORT}")).export([(10, 60)]))
    assert 0.9 < sound.max() < 1.02
    assert sound[4800:-4800].std() / sound.max() == pytest.approx(0.5**0.5, abs=0.02)  # a sine's


def test_cuts_do_not_click(record, read):
    hum = "-f lavfi -i aevalsrc=0.8*sin(2*PI*110*t):s=48000 -map 0:v -map 1"
    sound = sound_of(read(record("a.mov", f"{hum} {SHORT}")).export([(3, 21), (34, 52), (61, 73)]))
    assert np.abs(sound).max() > 0.7
    assert np.abs(np.diff(sound)).max() < 2 * 0.8 * 2 * np.pi * 110 / SAMPLE_RATE


def test_every_sample_keeps_its_time_around_gaps(record, read, tmp_path):
    gaps = "-af atrim=2:6,asetpts='PTS+gte(T,4)*2/TB' -c:v mpeg4 -c:a pcm_s16le"
    video = read(record("a.nut", gaps))
    spans = [(1.0, 6 * SAMPLE_RATE), (10.0, SAMPLE_RATE)]
    mix = mix_sound(video.path, video.info, video.timeline, spans, tmp_path / "mix", SAMPLE_RATE)
    seconds, original = mix.samples().reshape(7, SAMPLE_RATE), noise().reshape(-1, SAMPLE_RATE)
    middle = slice(10_000, -10_000)  # the gap opens between two packets
    for row, second in enumerate([None, 2, 3, None, None, 4, None]):
        expected = original[second, middle] if second else 0
        np.testing.assert_allclose(seconds[row, middle], expected, atol=1e-4)
