"""Sampling and export through real FFmpeg, on files whose every frame and beep is known."""

import numpy as np
import pytest

from tests.media.clock import RATE, beep_seconds, numbers_in, numbers_shown, write_clock
from tests.support import ffmpeg, frames_of, sound_of, streams_of
from videograph.data.cache.pictures import read_pictures
from videograph.data.errors import InputError
from videograph.data.records.summary import Selection
from videograph.pipeline.exports.video import export_video
from videograph.pipeline.media.probe import probe

H264 = "-c:v libx264 -preset veryfast -g 60 -sc_threshold 0"
FORMS = {
    "plain.mp4": H264,
    "it's 100%: é -x.mkv": f"{H264} -c:a flac",
    "latin-1 caf\udce9.mp4": H264,
    "vp8.webm": "-c:v libvpx -deadline realtime -b:v 400k -c:a libopus",
    "no duration.webm": "-c:v libvpx -deadline realtime -b:v 400k -c:a libvorbis -live 1",
    "late start.ts": f"{H264} -c:a aac -output_ts_offset 1000",
    "late start.mp4": f"{H264} -output_ts_offset 7",
    "mpeg2.mpg": "-c:v mpeg2video -q 3 -bf 2 -c:a mp2",
    "mpeg4.avi": "-c:v mpeg4 -q 3 -c:a pcm_s16le",
    "surround.mov": f"{H264} -ac 6 -ar 44100",
    "odd 444.mkv": f"{H264} -vf scale=161:97 -pix_fmt yuv444p -c:a flac",
    "anamorphic.mp4": f"{H264} -vf scale=80:96,setsar=2",
    "interlaced.mp4": f"{H264} -flags +ildct -top 1",
    "av1.mkv": "-c:v libaom-av1 -usage realtime -cpu-used 8 -g 60 -c:a flac",
    "hevc.mp4": "-c:v libx265 -preset ultrafast -x265-params log-level=none:keyint=60",
    "windows.wmv": "-c:v wmv2 -q 3 -c:a wmav2",
    "pq.mkv": f"{H264} -pix_fmt yuv420p10le -color_trc smpte2084 -color_primaries bt2020 "
    "-colorspace bt2020nc -c:a flac",
    "rgb.mov": "-c:v qtrle -c:a pcm_s16le",
    "hdr.mp4": f"{H264} -pix_fmt yuv420p10le -color_trc arib-std-b67 -color_primaries bt2020 "
    "-colorspace bt2020nc",
}
SPANS = [(0, 40), (60, 110), (110, 143), (333, 391), (601, 659), (710, 750)]  # in frames


@pytest.fixture(scope="module")
def clock(tmp_path_factory):
    return write_clock(tmp_path_factory.mktemp("clock"))


def export(source, sampled, spans):
    info, timeline, _ = sampled(source)
    edges = np.append(timeline.frame_seconds, timeline.duration_seconds)
    seconds = np.array(spans) / RATE
    nearest = edges[np.abs(edges - seconds[..., None]).argmin(axis=-1)]
    starts, ends = np.where(np.abs(nearest - seconds) < 0.01, nearest, seconds).T
    target = source.parent / "summary.mp4"
    export_video(source, info, timeline, Selection(starts, ends, starts), target)
    return target


@pytest.mark.parametrize("name", FORMS, ids=ascii)
def test_samples_cuts_and_sound_are_exact(clock, tmp_path, sampled, name):
    source = tmp_path / name
    ffmpeg("-i", clock, *FORMS[name].split(), f"file:{source}")
    _, timeline, entry = sampled(source)
    assert timeline.duration_seconds == pytest.approx(30, abs=0.002)
    assert not timeline.damage
    pictures = np.stack(list(read_pictures(entry, np.arange(timeline.sample_count), 160)))
    assert numbers_in(pictures).tolist() == [int(RATE * sample / 2) for sample in range(60)]

    target = export(source, sampled, SPANS)
    wanted = np.concatenate([np.arange(*span) for span in SPANS])
    assert numbers_shown(target).tolist() == wanted.tolist()
    beeps = beep_seconds(sound_of(target))
    for frame in np.flatnonzero(wanted % RATE == 0)[1:]:
        assert np.abs(beeps - frame / RATE).min() < 0.015

    ours, theirs = streams_of(target), streams_of(source)["video"]
    video, audio = ours["video"], ours["audio"]
    assert (video["codec_name"], video["pix_fmt"], audio["codec_name"]) == (
        "h264",
        "yuv420p",
        "aac",
    )
    assert all(0 <= video[side] - theirs[side] <= 1 for side in ("width", "height"))
    assert (
        video.get("color_transfer") not in ("arib-std-b67", "smpte2084") and audio["channels"] <= 2
    )
    assert float(audio["duration"]) == pytest.approx(float(video["duration"]), abs=0.005)
    if name == "anamorphic.mp4":
        assert video["sample_aspect_ratio"] == theirs["sample_aspect_ratio"]
    content = target.read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")  # it plays before it has loaded


def test_cuts_do_not_click(clock, tmp_path, sampled):
    source = tmp_path / "hum.mov"
    hum = ("-f", "lavfi", "-i", "aevalsrc=0.8*sin(2*PI*110*t):s=48000:d=30")
    ffmpeg("-i", clock, *hum, "-map", "0:v", "-map", "1:a", *H264.split(), source)
    sound = sound_of(export(source, sampled, [(3, 41), (104, 152), (301, 343), (502, 544)]))
    assert np.abs(sound).max() > 0.7
    assert np.abs(np.diff(sound)).max() < 2 * 0.8 * 2 * np.pi * 110 / 48000


def test_sound_that_starts_late_and_ends_early_keeps_its_place(clock, tmp_path, sampled):
    source = tmp_path / "short sound.mkv"
    ffmpeg("-i", clock, "-af", "atrim=2.5:6.5", *H264.split(), "-c:a", "pcm_s16le", source)
    target = export(source, sampled, [(10, 85), (135, 185), (500, 550)])
    assert beep_seconds(sound_of(target)) == pytest.approx([2.6, 3.6], abs=0.005)
    assert float(streams_of(target)["audio"]["duration"]) == pytest.approx(7, abs=0.005)


def test_a_held_frame_can_be_cut_part_way(clock, tmp_path, sampled):
    source = tmp_path / "variable rate.mp4"
    drop = ("-vf", "select='not(between(n,101,399))'", "-vsync", "vfr")
    ffmpeg("-i", clock, *drop, *H264.split(), "-an", source)
    target = export(source, sampled, [(200, 250), (390, 420)])
    assert numbers_shown(target).tolist() == [100] * 60 + list(range(400, 420))
    assert "audio" not in streams_of(target)


def test_a_rotated_video_comes_out_upright(clock, tmp_path, sampled):
    ffmpeg("-i", clock, "-t", 4, "-vf", "transpose=clock", *H264.split(), tmp_path / "sideways.mp4")
    content = (tmp_path / "sideways.mp4").read_bytes()
    at = content.index(b"tkhd") + 44  # the track's matrix, which FFmpeg's flags set by version
    quarter_turn = np.array([0, -65536, 0, 65536, 0, 0, 0, 0, 1 << 30], ">i4").tobytes()
    (tmp_path / "phone.mp4").write_bytes(content[:at] + quarter_turn + content[at + 36 :])
    target = export(tmp_path / "phone.mp4", sampled, [(30, 70)])
    assert numbers_shown(target).tolist() == list(range(30, 70))
    assert streams_of(target)["video"]["width"] == 160


def test_a_size_that_changes_midway(clock, tmp_path, sampled):
    parts = []
    for start, size in ((0, "160x96"), (4, "320x192")):
        span = ("-vf", f"trim={start}:{start + 4}", "-s", size, "-vsync", 0, "-an", "-bf", 0)
        parts.append(ffmpeg("-i", clock, *span, *H264.split(), "-f", "h264", "-"))
    (tmp_path / "joined.h264").write_bytes(b"".join(parts))
    ffmpeg("-r", RATE, "-i", tmp_path / "joined.h264", "-c", "copy", tmp_path / "broadcast.ts")
    target = export(tmp_path / "broadcast.ts", sampled, [(80, 130), (160, 200)])
    assert numbers_shown(target).tolist() == [*range(80, 130), *range(160, 200)]


def test_the_default_of_several_sound_tracks_is_used(clock, tmp_path, sampled):
    silence = (
        "-f",
        "lavfi",
        "-i",
        "anullsrc=d=6",
        "-map",
        "0:v",
        "-map",
        1,
        "-map",
        "0:a",
        "-t",
        6,
    )
    roles = ("-disposition:a:0", 0, "-disposition:a:1", "default", "-c:a", "flac")
    ffmpeg("-i", clock, *silence, *roles, *H264.split(), tmp_path / "two.mkv")
    target = export(tmp_path / "two.mkv", sampled, [(10, 60)])
    assert beep_seconds(sound_of(target)) == pytest.approx([0.6, 1.6], abs=0.005)


def test_hdr_is_tone_mapped_to_the_colours_it_was_made_from(story, tmp_path, sampled):
    to_hlg = "zscale=tin=bt709:pin=bt709:min=bt709:t=arib-std-b67:p=bt2020:m=bt2020nc"
    tags = ("-color_trc", "arib-std-b67", "-color_primaries", "bt2020", "-colorspace", "bt2020nc")
    shot = ("-ss", 10, "-i", story, "-t", 1, "-s", "160x90", "-pix_fmt", "yuv420p10le")
    ffmpeg(*shot, "-vf", f"scale=out_color_matrix=bt709,{to_hlg}", *tags, tmp_path / "hlg.mp4")
    original = frames_of(story)[250].astype(int)
    mapped = frames_of(export(tmp_path / "hlg.mp4", sampled, [(0, 20)]))[0]
    unmapped = frames_of(tmp_path / "hlg.mp4")[0]
    assert np.abs(mapped - original).mean() < min(12, np.abs(unmapped - original).mean() / 2)


@pytest.mark.parametrize(
    ("source", "limit"),
    [("color=s=8200x8200:r=1:d=1", "8192 x 8192"), ("color=s=16x16:r=1/9000:d=99000", "24 hours")],
)
def test_limits(tmp_path, source, limit):
    ffmpeg("-f", "lavfi", "-i", source, "-c:v", "mjpeg", tmp_path / "huge.mkv")
    with pytest.raises(InputError, match=limit):
        probe(tmp_path / "huge.mkv")


def test_a_playlist_is_not_followed(clock, tmp_path):
    ffmpeg("-i", clock, "-t", 1, tmp_path / "private.ts")
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile private.ts\n")
    with pytest.raises(InputError, match="not a video"):
        probe(tmp_path / "a.mp4")


def test_cover_art_is_not_a_video(clock, tmp_path):
    ffmpeg("-i", clock, "-frames:v", 1, tmp_path / "cover.png")
    art = ("-map", "0:a", "-map", 1, "-c:v", "copy", "-disposition:v", "attached_pic")
    ffmpeg("-i", clock, "-i", tmp_path / "cover.png", "-t", 1, *art, tmp_path / "song.mp3")
    with pytest.raises(InputError, match="not an audio file"):
        probe(tmp_path / "song.mp3")
