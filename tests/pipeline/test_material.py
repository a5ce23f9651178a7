"""What the selection makes of visits, actions and slates."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

import videograph
from tests.support import SHARED, ffmpeg, needs_shared
from videograph.data.records.video import Timeline
from videograph.data.records.vision import Shots
from videograph.pipeline.exports.formats import parse_formats
from videograph.pipeline.media.sample import photograph
from videograph.pipeline.summary.material import Material
from videograph.pipeline.summary.selection import select_shots
from videograph.pipeline.vision.slates import find_slates

RATE = 10


def timeline_of(seconds, changed=None, differences=0, cuts=()):
    frames = np.arange(seconds * RATE) / RATE
    changed = np.ones(2 * seconds, bool) if changed is None else changed
    return Timeline(
        seconds, 0, frames, 0 * frames + differences, np.array(cuts), changed, 0.0 * changed
    )


def seconds_inside(chosen, start, end):
    return (chosen.end_seconds.clip(start, end) - chosen.start_seconds.clip(start, end)).sum()


@pytest.mark.parametrize("seed", range(10))
def test_every_visit_is_shown_and_the_empty_scene_is_not(seed):
    """Visitors stand still for longer than the scene is empty, and the empty scene scores best."""
    random = np.random.default_rng(seed)
    edges = np.cumsum(np.ravel([random.integers((4, 6), (8, 25)) for _ in range(6)]))
    seconds, visits = int(edges[-1]) + 5, edges.reshape(-1, 2)
    stretch = edges.searchsorted(np.arange(2 * seconds) / 2, "right")
    visitor = np.where(stretch % 2, 1 + stretch // 2, 0)
    changed = np.convolve(np.diff(visitor, prepend=-1) != 0, [1, 1, 1])[: len(visitor)] > 0
    looks = (np.eye(8)[visitor] + 2 * np.eye(8)[7]) / np.sqrt(5)
    scores = np.where(visitor, visitor / 10, 1)
    material = Material.of(
        timeline_of(seconds, changed), Shots(np.array([0, seconds])), looks, scores
    )

    chosen = select_shots(material, 15)
    shown = [seconds_inside(chosen, *visit) for visit in visits]
    assert min(shown) >= 1.4 and sum(shown) == pytest.approx(chosen.duration_seconds, abs=0.3)
    chosen = select_shots(material, None)
    shown = [seconds_inside(chosen, *visit) for visit in visits]
    assert (
        shown == pytest.approx(np.diff(visits).ravel()) and chosen.duration_seconds < sum(shown) + 4
    )


def test_an_action_is_shown_to_its_end_though_the_scores_prefer_the_rest():
    frames, samples = np.arange(40 * RATE) / RATE, np.arange(80) / 2
    timeline = timeline_of(40, differences=np.where((frames > 10) & (frames < 16), 25, 2))
    looks, scores = np.eye(10)[(samples // 4).astype(int)], np.exp(-(((samples - 22) / 6) ** 2))
    chosen = select_shots(Material.of(timeline, Shots(np.array([0, 40])), looks, scores), 6)
    assert seconds_inside(chosen, 13, 17) == pytest.approx(4)


def test_a_montage_before_a_title_is_a_slate_and_a_long_run_of_slides_is_not():
    timeline = timeline_of(200, cuts=[2, 4, 5, 7, 9, 12, 15, 60, 100])
    cues = np.tile([-5.0, 0, 0, 0], (400, 1))
    for start, end in ((12, 15), (60, 100), (120, 122)):
        cues[2 * start : 2 * end] = 9, 0.8, 0, 0
    found = np.flatnonzero(find_slates(timeline, cues).is_slate) / 2
    assert found.tolist() == [*np.arange(0, 15, 0.5), *np.arange(120, 122, 0.5)]


def test_a_title_card_and_credits_are_left_out(tmp_path, monkeypatch, encoders):
    monkeypatch.chdir(tmp_path)
    for number, words in ((0, "MY\nCHANNEL"), (5, "Thanks for\nwatching\nSUBSCRIBE")):
        card = Image.new("RGB", (320, 180), "#203070")
        ImageDraw.Draw(card).text((20, 15), words, "white", font_size=44)
        card.save(f"{number}.png")
    for number, name in enumerate(("chelsea", "coffee", "astronaut", "camera"), start=1):
        photograph(name, (320, 180)).save(f"{number}.png")
    ffmpeg("-r", 1 / 3, "-i", "%d.png", "-vf", "fps=10", "-pix_fmt", "yuv420p", "titled.mp4")
    shots = videograph.summarize("titled.mp4", length="12s", cache="cache", formats=["json"]).shots
    assert (shots[0].start_seconds, shots[-1].end_seconds) == pytest.approx((3, 15), abs=0.6)


def test_formats_have_short_names():
    assert parse_formats("MP4, .edl,storyboard") == ["summary.mp4", "storyboard.jpg", "summary.edl"]


@needs_shared
def test_a_real_fixed_camera_shows_all_six_people(tmp_path, encoders):
    visits = np.array([[6, 20], [23, 45], [50, 70], [75, 87], [92, 120], [123.5, 136]])
    video = SHARED / "videos" / "fixed-camera.mp4"
    shots = videograph.summarize(video, cache=tmp_path, out=tmp_path, formats=["json"]).shots
    times = np.array([(shot.start_seconds, shot.end_seconds) for shot in shots])
    shown = [np.diff(times.clip(*visit)).sum() for visit in visits]
    assert min(shown) >= 1.4 and sum(shown) > np.diff(times).sum() - 0.5
