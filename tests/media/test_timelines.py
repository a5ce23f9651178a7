"""Editor timelines, read back and matched to the frame."""

from fractions import Fraction
from types import SimpleNamespace
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import opentimelineio as otio
import pytest

from tests.support import ffmpeg
from videograph.pipeline.exports import timelines
from videograph.pipeline.exports.chapters import chapter_edges
from videograph.pipeline.exports.excerpts import Excerpt
from videograph.pipeline.media.probe import probe
from videograph.pipeline.progress import no_progress

NAME = 'a <b> & "c"\n001  X é.mov'
SPANS = [(0, 48), (1788, 1860), (17976, 18060)]  # frames, across a minute and ten minutes


@pytest.mark.parametrize(
    ("rate", "timecode", "first", "edl_rate"),
    [
        ("25", "10:00:00:00", 900_000, "25"),
        ("24000/1001", "01:00:00:12", 86_412, "24000/1001"),
        ("30000/1001", "00:59:00;02", 106_094, "30000/1001"),
        ("30000/1001", "00:59:00:02", 106_202, "30000/1001"),
        ("60000/1001", "01:00:00;00", 215_784, "60000/1001"),
        ("10", None, 0, "30"),
        ("15", "00:00:02:00", 30, "30"),
        ("120", "00:00:01:60", 180, "60"),
    ],
)
def test_cuts_match_to_the_frame(tmp_path, rate, timecode, first, edl_rate):
    source, rate, edl_rate = tmp_path / NAME, Fraction(rate), Fraction(edl_rate)
    inputs = ("-f", "lavfi", "-i", f"color=s=64x36:r={rate}", "-f", "lavfi", "-i", "anullsrc")
    label = ("-timecode", timecode) if timecode else ()
    ffmpeg(*inputs, "-t", 1, "-c:v", "mjpeg", *label, f"file:{source}")
    timeline = SimpleNamespace(duration_seconds=float(20_000 / rate))
    spans = [(float(start / rate), float(stop / rate)) for start, stop in SPANS]
    excerpt = Excerpt(source, probe(source), timeline, spans)
    summary = SimpleNamespace(title=f"Summary of {NAME}", excerpts=[excerpt])
    for kind in ("otio", "edl", "fcpxml"):
        getattr(timelines, f"write_{kind}")(summary, tmp_path / f"cut.{kind}", no_progress)
    expected = [(first + start, stop - start) for start, stop in SPANS]

    for kind, scale, options in (
        ("otio", 1, {}),
        ("edl", edl_rate / rate, {"rate": float(edl_rate)}),
    ):
        tracks = otio.adapters.read_from_file(str(tmp_path / f"cut.{kind}"), **options).tracks
        assert {track.kind for track in tracks} == {"Video", "Audio"}
        for track in tracks:
            ranges = [clip.source_range for clip in track]
            found = [(span.start_time.value, span.duration.value) for span in ranges]
            assert found == [(start * scale, length * scale) for start, length in expected]
    reference = (
        otio.adapters.read_from_file(str(tmp_path / "cut.otio")).tracks[0][0].media_reference
    )
    assert reference.target_url == str(source)
    assert ("FCM: DROP" in (tmp_path / "cut.edl").read_text()) == (";" in (timecode or ""))

    root = ElementTree.parse(tmp_path / "cut.fcpxml").getroot()
    asset, clips = root.find(".//asset"), root.findall(".//spine/asset-clip")

    def frames(element, name):
        return Fraction(element.get(name).removesuffix("s")) * rate

    assert [(frames(clip, "start"), frames(clip, "duration")) for clip in clips] == expected
    assert [frames(clip, "offset") for clip in clips] == [0, 48, 120]
    assert (frames(asset, "start"), asset.get("hasAudio")) == (first, "1")
    assert unquote(asset[0].get("src")) == f"file://{source}"
    assert frames(root.find(".//format"), "frameDuration") == rate / edl_rate


def written(source, kind, shots):
    timeline = SimpleNamespace(duration_seconds=shots[-1][1])
    summary = SimpleNamespace(title="A", excerpts=[Excerpt(source, probe(source), timeline, shots)])
    getattr(timelines, f"write_{kind}")(summary, source.with_suffix(f".{kind}"), no_progress)
    return source.with_suffix(f".{kind}")


def source_frames(path, **options):
    clips = otio.adapters.read_from_file(str(path), **options).tracks[0]
    return [(c.source_range.start_time.value, c.source_range.duration.value) for c in clips]


@pytest.mark.parametrize(
    ("rate", "timecode"),
    [("2999/100", "21:02:41:10"), ("2503/100", "09:00:00:24")],
)
def test_an_odd_rate_keeps_its_timecode_in_the_edl(record, rate, timecode):
    source = record("a.mov", f"-t 1 -r {rate} -c:v mjpeg -timecode {timecode}")
    assert f"C        {timecode} " in written(source, "edl", [(0, 1)]).read_text()


def test_an_edl_crosses_midnight(record):
    source = record("a.mov", "-t 1 -c:v mjpeg -timecode 23:59:57:00")
    midnight = 24 * 3600 * 25
    found = source_frames(written(source, "edl", [(2, 5), (6, 7)]), rate=25)
    assert found == [(midnight - 25, 75), (midnight + 75, 25)]


def test_an_edl_keeps_its_columns_past_event_999(record):
    edl = written(
        record("a.mov", "-t 1 -c:v mjpeg"), "edl", [(2 * n, 2 * n + 1) for n in range(1002)]
    )
    assert {line.index(" AX ") for line in edl.read_text().splitlines() if " AX " in line} == {4}
    assert source_frames(edl, rate=25) == [(50 * n, 25) for n in range(1002)]


def test_timelines_count_from_the_start_of_the_file(record):
    source = record("a.mp4", "-vf trim=2 -t 4 VFR H264")
    assert source_frames(written(source, "otio", [(1, 2)])) == [(75, 25)]
    assert source_frames(written(source, "edl", [(1, 2)]), rate=25) == [(75, 25)]
    root = ElementTree.parse(written(source, "fcpxml", [(1, 2)]))
    assert root.find(".//asset-clip").get("start") == "3s"
    assert root.find(".//asset").get("duration") == "4s"


@pytest.mark.parametrize("base", [30, 60])
def test_drop_frame_timecode_agrees_with_opentimelineio(base):
    rate = Fraction(base * 1000, 1001)
    edit = timelines.Edit(rate, True, 0, 0, [])
    edges = np.add.outer([1798, 3596, 17982], np.arange(-3, 6)).ravel() * base // 30
    for frame in (
        *edges.tolist(),
        *np.random.default_rng(0).integers(2_000_000, size=300).tolist(),
    ):
        text = otio.opentime.RationalTime(frame, float(rate)).to_timecode(float(rate), True)
        assert edit.timecode(frame) == text and timelines.frames_of_timecode(text, rate) == frame


def test_chapters_cover_the_video_and_end_on_shots():
    random = np.random.default_rng(0)
    for count in range(1, 60):
        shots = np.append(0, random.exponential(4, count).cumsum())
        edges = chapter_edges(shots)
        assert (edges[0], edges[-1]) == (0, shots[-1]) and set(edges) <= set(shots)
        assert len(edges) == 2 or np.diff(edges).min() >= 0.7 * shots[-1] ** 0.5
