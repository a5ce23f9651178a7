"""One video and its timelines from unlike sources, and the limit on size."""

import json
import re
import subprocess
from fractions import Fraction
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import opentimelineio as otio
import pytest

from tests.media.clock import numbers_in, words
from tests.support import ffmpeg, frames_of, sound_of, streams_of
from videograph.pipeline.exports import timelines
from videograph.pipeline.exports.excerpts import Excerpt, PictureFormat
from videograph.pipeline.exports.video import export_excerpts
from videograph.pipeline.media.probe import probe
from videograph.pipeline.progress import no_progress


@pytest.fixture
def excerpt(read):
    def of(path, *spans):
        recording = read(path)
        return Excerpt(path, recording.info, recording.timeline, spans)

    return of


def generated(path, picture, sound="", options=""):
    inputs = [
        word for source in (picture, sound) if source for word in ("-f", "lavfi", "-i", source)
    ]
    ffmpeg(*inputs, "-t", 2, *words(f"-c:v ffv1 -c:a pcm_f32le {options}"), path)
    return path


def loudness(path, start, seconds):
    command = ["ffmpeg", "-ss", str(start), "-t", str(seconds), "-i", path, "-af", "ebur128"]
    log = subprocess.run([*command, "-f", "null", "-"], capture_output=True, text=True).stderr
    return float(re.findall(r"I: +(\S+) LUFS", log)[-1])


def test_the_picture_follows_most_of_the_footage(record, excerpt, tmp_path):
    small = record("small.mkv", "-t 3 -vf scale=80:48,fps=50 -c:v ffv1 -an")
    upright = record("upright.mkv", "-t 3 -vf scale=96:160,setsar=1 -c:v ffv1 -an")
    usual = record("usual.mp4", "-t 4 H264 -an")
    parts = [excerpt(small, (1, 2)), excerpt(upright, (1, 1.4)), excerpt(usual, (0, 1), (2, 3))]
    export_excerpts(parts, target := tmp_path / "reel.mp4")

    streams, frames = streams_of(target), frames_of(target, 160, 96)
    shape = [streams["video"][key] for key in ("width", "height", "r_frame_rate")]
    assert shape == [160, 96, "25/1"] and "audio" not in streams
    assert np.abs(np.subtract(numbers_in(frames[:25]), range(25, 50))).max() <= 1
    assert frames[25:35, :, :48].max() < 20 and frames[25:35, :, 112:].max() < 20  # the bars
    assert numbers_in(frames[25:35, :, 51:109]) == list(range(25, 35))
    assert numbers_in(frames[35:]) == [*range(25), *range(50, 75)]


def test_one_colour_stays_one_colour_whatever_its_tags(excerpt, tmp_path):
    def tagged(matrix, tag, levels):
        convert = f"scale=out_color_matrix={matrix}:out_range={levels},format=yuv420p"
        options = f"-vf {convert} -colorspace {tag} -color_range {levels}"
        return generated(tmp_path / f"{matrix}{levels}.mkv", picture, options=options)

    picture = "color=0x30b050:s=96x54:r=25,format=rgb24"
    kinds = ("bt601", "smpte170m", "tv"), ("bt709", "bt709", "tv"), ("bt601", "bt470bg", "pc")
    sources = [tagged(*kind) for kind in kinds]
    for transfer in ("smpte2084", "arib-std-b67"):
        tags = f"setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc={transfer}"
        grey = f"color=0x606060:s=96x54:r=25,format=yuv420p10le,{tags}"
        options = f"-colorspace bt2020nc -color_primaries bt2020 -color_trc {transfer}"
        sources.append(generated(tmp_path / f"{transfer}.mkv", grey, options=options))
    parts = [excerpt(source, (0, 0.4)) for source in sources]
    export_excerpts(parts, target := tmp_path / "reel.mp4")

    colours = frames_of(target)[5::10, 18, 32].astype(int)
    assert np.abs(colours[:3] - (0x30, 0xB0, 0x50)).max() <= 6
    for part, colour in zip(parts[3:], colours[3:], strict=True):
        export_excerpts([part], alone := tmp_path / f"{part.source.stem}.mp4")
        assert part.info.hdr and np.abs(frames_of(alone)[5, 18, 32] - colour).max() <= 3
    names = "color_space", "color_transfer", "color_primaries", "color_range", "chroma_location"
    entries = "frame=" + ",".join(names)
    listing = ["ffprobe", "-v", "error", "-of", "json", "-show_entries", entries, target]
    frames = json.loads(subprocess.check_output(listing))["frames"]
    headers = {tuple(frame[name] for name in names) for frame in frames}
    assert headers == {("bt709", "bt709", "bt709", "tv", "left")}


def test_loudness_is_even_and_hiss_is_not_raised(excerpt, tmp_path):
    sounds = [
        "sine=300,volume=15dB",
        "anoisesrc=c=pink:r=44100:seed=1,volume=-28dB,pan=stereo|c0=c0|c1=c0",
        "",
        "anoisesrc=c=pink:seed=2,volume=-56dB",
        "sine=500,volume='if(lt(t,1),0.1,0.4)':eval=frame",
    ]
    picture = "testsrc2=s=64x36:r=25"
    paths = [generated(tmp_path / f"{n}.mkv", picture, sound) for n, sound in enumerate(sounds)]
    export_excerpts([excerpt(path, (0, 2)) for path in paths], target := tmp_path / "reel.mp4")

    assert loudness(paths[0], 0, 2) - loudness(paths[1], 0, 2) > 25
    assert [loudness(target, start, 2) for start in (0, 2, 8)] == pytest.approx([-23] * 3, abs=1)
    seconds = sound_of(target)[:480_000].reshape(10, -1)[:, 4800:-4800].std(axis=1)
    assert seconds[4:6].max() < 1e-5 < seconds[6] < 2 * sound_of(paths[3]).std()
    assert seconds[9] / seconds[8] == pytest.approx(4, rel=0.05)  # its own dynamics stay


@pytest.mark.parametrize(
    ("size", "limit", "expected"),
    [("160:96", 48, (80, 48)), ("96:160", 49, (48, 80)), ("160:96", 720, (160, 96))],
)
def test_a_size_limits_the_short_side(record, excerpt, tmp_path, size, limit, expected):
    part = excerpt(record("a.mkv", f"-t 1 -vf scale={size},setsar=1 -c:v ffv1"), (0.2, 0.6))
    export_excerpts([part], target := tmp_path / "small.mp4", short_side=limit)
    picture = streams_of(target)["video"]
    assert (picture["width"], picture["height"]) == expected
    assert numbers_in(frames_of(target, 160, 96)) == list(range(5, 15))


def test_one_small_clip_does_not_set_the_size():
    def lasting(seconds, width, height):
        info = SimpleNamespace(height=height, aspect_ratio=width / height, frame_rate="25")
        return Excerpt(None, info, None, [(0, seconds)])

    clips = [(5, 320, 240), (4, 1920, 1080), (3, 1280, 720), (6, 1080, 1920)]
    picture = PictureFormat.of([lasting(*clip) for clip in clips])
    assert (picture.width, picture.height) == (1920, 1080)


def test_a_size_counts_pixels_as_they_are_shown():
    widescreen_dvd = PictureFormat(720, 576, Fraction(64, 45), Fraction(25))
    assert widescreen_dvd.limited_to(288).aspect_ratio == pytest.approx(16 / 9)
    assert widescreen_dvd.limited_to(288).height == 288


def test_timelines_keep_each_sources_rate_and_timecode(tmp_path):
    cameras = [("25", "10:00:00:00", "anullsrc"), ("30000/1001", "01:00:00;00", ""), ("50", "", "")]
    excerpts = []
    for number, (rate, timecode, sound) in enumerate(cameras):
        options = f"-c:v mjpeg {'-timecode' if timecode else ''} {timecode}"
        path = generated(tmp_path / f"{number}.mov", f"color=s=64x36:r={rate}", sound, options)
        spans = [(2, 4), (6, 8)] if number != 1 else [(1.001, 3.003)]
        excerpts.append(Excerpt(path, probe(path), SimpleNamespace(duration_seconds=9), spans))
    excerpts[2] = Excerpt(excerpts[2].source, excerpts[2].info, excerpts[2].timeline, [(1, 3)])
    for kind in ("otio", "edl", "fcpxml"):
        cut = SimpleNamespace(title="Reel", excerpts=excerpts)
        getattr(timelines, f"write_{kind}")(cut, tmp_path / f"reel.{kind}", no_progress)
    names = ["0.mov", "0.mov", "1.mov", "2.mov"]
    starts = [36002, 36006, (107_892 + 30) * 1.001 / 30, 1]

    picture, sound = otio.adapters.read_from_file(str(tmp_path / "reel.otio")).tracks
    assert [clip.media_reference.target_url for clip in picture] == [
        f"{tmp_path}/{n}" for n in names
    ]
    assert [clip.source_range.start_time.to_seconds() for clip in picture] == pytest.approx(starts)
    assert [round(clip.duration().rate) for clip in picture] == [25, 25, 30, 50]
    assert [item.schema_name() for item in sound] == ["Clip", "Clip", "Gap", "Gap"]
    assert sound.duration() == picture.duration()

    clips = otio.adapters.read_from_file(str(tmp_path / "reel.edl"), rate=25).tracks[0]
    assert [(clip.name, clip.duration().value) for clip in clips] == [(n, 50) for n in names]
    assert [clip.source_range.start_time.to_seconds() for clip in clips] == [36002, 36006, 3601, 1]

    root = ElementTree.parse(tmp_path / "reel.fcpxml")
    resources = {element.get("id"): element for element in root.find("resources")}
    clips = root.findall(".//asset-clip")

    def seconds(name):
        return [float(Fraction(clip.get(name)[:-1])) for clip in clips]

    assert [resources[clip.get("ref")][0].get("src").rpartition("/")[2] for clip in clips] == names
    assert seconds("start") == pytest.approx(starts) and seconds("offset") == [0, 2, 4, 6]
    frame_lengths = [resources[clip.get("format")].get("frameDuration") for clip in clips]
    assert frame_lengths == ["1/25s", "1/25s", "1001/30000s", "1/50s"]


@pytest.mark.parametrize(
    ("name", "tag", "expected"),
    [
        ("a.mp4", "2024-05-01T10:00:00Z", 1714557600),
        ("a.mkv", "2024-05-01T10:00:00Z", 1714557600),
        ("a.mkv", "1970-01-01T00:00:09Z", None),
        ("a.mp4", "", None),
    ],
)
def test_the_time_of_recording(record, name, tag, expected):
    assert (
        probe(record(name, f"-t 0.2 H264 -an -metadata creation_time={tag}")).recorded_at
        == expected
    )
