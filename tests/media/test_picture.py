"""Rotation, interlacing, transparency, HDR and 360° video."""

import struct

import numpy as np
import pytest

from tests.media.clock import assert_shows, numbers_shown, words
from tests.support import ffmpeg, frames_of, streams_of
from videograph.data.cache.pictures import read_pictures


def from_pixels(path, pixels, pixel_format, options, count=5):
    """A video of one raw picture, (height, width, ...) or planar."""
    path.with_suffix(".raw").write_bytes(pixels.tobytes() * count)
    raw = ("-f", "rawvideo", "-pix_fmt", pixel_format, "-s", "160x96")
    ffmpeg(*raw, "-i", path.with_suffix(".raw"), *words(options), path)
    return path


def sample_and_summary(video):
    """The first frame of each, as (96, 160, 3)."""
    sample = next(read_pictures(video.entry, np.array([0]), 160))[np.arange(96) * 160 // 96]
    return sample.astype(int), frames_of(video.export([(0, 3)]), 160, 96)[0].astype(int)


def test_a_rotated_video_comes_out_upright(record, read):
    path = record("phone.mp4", "-t 3 -vf transpose=clock H264")
    content = path.read_bytes()
    at = content.index(b"tkhd") + 44  # the track's matrix, which FFmpeg's flags set by version
    quarter_turn = np.array([0, -65536, 0, 65536, 0, 0, 0, 0, 1 << 30], ">i4").tobytes()
    path.write_bytes(content[:at] + quarter_turn + content[at + 36 :])
    target = read(path).export([(30, 70)])
    assert numbers_shown(target) == list(range(30, 70))
    picture = streams_of(target)["video"]
    assert picture["width"] == 160 and "rotation" not in str(picture)


@pytest.mark.parametrize(
    ("name", "codec"),
    [("dv.avi", "-c:v dvvideo"), ("a.ts", "-c:v mpeg2video -q 2 -flags +ildct+ilme")],
)
def test_interlacing_is_removed(tmp_path, read, name, codec):
    moving = (
        "color=s=720x576:r=50:d=0.4[a];color=white:s=200x576:r=50[b];[a][b]overlay=n*20:shortest=1"
    )
    fields = ("-vf", "field=top,weave=bottom,setfield=bff", "-pix_fmt", "yuv420p", "-r", 25)
    ffmpeg("-f", "lavfi", "-i", moving, *fields, *codec.split(), tmp_path / name)

    def combing(path):
        return np.abs(np.diff(frames_of(path, 720, 576)[2:5].astype(int), axis=1)).mean()

    assert combing(read(tmp_path / name).export([(0, 8)])) < 1 < 10 < combing(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("prores.mov", "-c:v prores_ks -profile:v 4444 -pix_fmt yuva444p10le"),
        ("png.mov", "-c:v png"),
        ("vp9.webm", "-c:v libvpx-vp9 -pix_fmt yuva420p"),
        ("a.gif", "-vf split[a][b];[a]palettegen[p];[b][p]paletteuse"),
    ],
)
def test_transparency_comes_out_on_black(tmp_path, read, name, options):
    pixels = np.full((96, 160, 4), 200, np.uint8)
    pixels[:, :80, 3], pixels[:, 80:, 3] = 255, 0
    pixels[:48, 80:, 3] = 0 if name == "a.gif" else 128
    for picture in sample_and_summary(read(from_pixels(tmp_path / name, pixels, "rgba", options))):
        assert np.abs(picture[:, :70] - 200).max() < 8 and picture[56:, 90:].max() < 8
        assert np.abs(picture[:40, 90:] - (0 if name == "a.gif" else 100)).max() < 8


def hdr_signal(light, transfer):
    """BT.2100's signal for BT.709 light, where 1 is 100 cd/m²."""
    light = light @ np.array(
        [[0.6274, 0.0691, 0.0164], [0.3293, 0.9195, 0.088], [0.0433, 0.0114, 0.8956]]
    )
    if transfer == "smpte2084":
        power = (light / 100) ** 0.1593018
        return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    scene = light / 10 * (light @ [0.2627, 0.678, 0.0593] / 10)[:, None] ** (-0.2 / 1.2)
    curved = 0.17883277 * np.log((12 * scene - 0.28466892).clip(1e-9)) + 0.55991073
    return np.where(scene < 1 / 12, np.sqrt(3 * scene), curved)


@pytest.mark.parametrize("transfer", ["arib-std-b67", "smpte2084"])
@pytest.mark.parametrize("tags", ["", ":color_primaries=bt2020:colorspace=bt2020nc"])
def test_hdr_is_tone_mapped(tmp_path, read, transfer, tags):
    """Colours below the knee come back as they were. Highlights stay apart, up to white."""
    colours = np.array([[40, 40, 40], [140, 60, 50], [60, 130, 70], [60, 70, 145], [150, 120, 90]])
    light = np.concatenate([(colours / 255) ** 2.4, np.repeat([[1], [2.03], [10]], 3, axis=1)])
    red, _, blue = (signal := hdr_signal(light, transfer)).T
    luma = signal @ [0.2627, 0.678, 0.0593]
    planes = [
        64 + 876 * luma,
        512 + 896 * (blue - luma) / 1.8814,
        512 + 896 * (red - luma) / 1.4746,
    ]
    pixels = np.round(planes).astype("<u2").repeat(20, axis=1)[:, None].repeat(96, axis=1)
    options = f"-c:v ffv1 -vf setparams=range=tv:color_trc={transfer}{tags} -color_trc {transfer}"
    video = read(from_pixels(tmp_path / "hdr.mkv", pixels, "yuv444p10le", options))
    for picture in sample_and_summary(video):
        patches = picture[48, 10::20]
        assert np.abs(patches[:5] - colours).max() <= 8
        assert patches[5:, 1] == pytest.approx([214, 235, 255], abs=5)
    picture = streams_of(tmp_path / "summary.mp4")["video"]
    assert {picture[f"color_{tag}"] for tag in ("transfer", "primaries", "space")} == {"bt709"}


def test_a_360_video_keeps_its_projection(record, read):
    path = record("sphere.mp4", "-t 2 H264")
    xml = b"".join(
        b"<GSpherical:%s>%s</GSpherical:%s>" % (name, value, name)
        for name, value in [
            (b"Spherical", b"true"),
            (b"Stitched", b"true"),
            (b"StitchingSoftware", b"a camera"),
            (b"ProjectionType", b"equirectangular"),
            (b"StereoMode", b"top-bottom"),
        ]
    )
    tag = struct.pack(">I", 24 + len(xml)) + b"uuid"
    tag += bytes.fromhex("ffcc8263f8554a938814587a02521fdd") + xml
    content = bytearray(path.read_bytes())
    for kind in (b"moov", b"trak"):
        at = content.index(kind, content.rindex(b"moov")) - 4
        (size,) = struct.unpack_from(">I", content, at)
        struct.pack_into(">I", content, at, size + len(tag))
    path.write_bytes(content[: at + size] + tag + content[at + size :])

    target = read(path).export([(5, 15), (30, 40)])
    sides = {side["side_data_type"]: side for side in streams_of(target)["video"]["side_data_list"]}
    assert sides["Spherical Mapping"]["projection"] == "equirectangular"
    assert sides["Stereo 3D"]["type"] == "top and bottom"
    assert_shows(target, [*range(5, 15), *range(30, 40)])
