"""Correcting, collecting and exporting, in Chromium."""

import base64
import io
import re
import shutil
from pathlib import Path

import numpy as np
import opentimelineio as otio
import pytest
from PIL import Image
from playwright.sync_api import expect

import videograph
from tests.media.clock import RATE, assert_shows, numbers_in, numbers_shown
from tests.support import frames_of
from tests.tasks.archives import leftovers, spy
from tests.web.editing_footage import VIDEO, analysed_clock, footage, frames_in  # noqa: F401
from tests.web.serving import MARKUP, serving, wait_until
from videograph.data.cache.content import hash_file
from videograph.tasks.web.site import open_site

PLACES = {"library": "library", "cache": "cache"}


@pytest.fixture
def desk(footage):  # noqa: F811
    """A server whose library has the clock video."""
    videograph.index("videos", **PLACES)
    with serving(open_site(**PLACES)) as served:
        served.id = hash_file(Path(VIDEO))
        served.cut = lambda: served.ask(f"summaries/{served.id}").json()
        yield served


def summarize(**options):
    shots = videograph.summarize(VIDEO, cache="cache", formats="json", **options).shots
    return [(shot.start_seconds, shot.end_seconds) for shot in shots]


def open_summary(page, desk):
    page.goto(f"{desk.address}#/summary/{desk.id}")
    page.locator(".trimmer").wait_for()
    return settled(page)


def settled(page):
    expect(page.locator(".saved")).to_have_text("Saved")
    expect(page.locator(".span-player[aria-busy]")).to_have_count(0)
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    settled(page)


def spans_on_screen(page):
    """As the list gives them, to a tenth of a second."""
    texts = page.locator(".pieces li").all_text_contents()
    return [tuple(map(float, re.findall(r"0:(\d\d\.\d)", text)[:2])) for text in texts]


def spans_in(cut):
    return [(piece["start"], piece["end"]) for piece in cut["pieces"]]


def frame_on_screen(page):
    address = page.locator(".screen canvas").evaluate("canvas => canvas.toDataURL()")
    picture = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))
    return numbers_in(np.array(picture.convert("RGB"))[None])[0]


def export(page, name):
    page.get_by_label("What to export").select_option(name)
    page.get_by_role("button", name="Export", exact=True).click()
    with page.expect_download() as download:
        page.locator(".exported").get_by_role("link", name=name).click()
    return download.value.path()


def test_a_summary_is_made_corrected_and_exported_as_it_is_shown(page, desk):
    open_summary(page, desk)
    assert spans_in(desk.cut()) == summarize()
    press(page, "t")
    boxes = page.get_by_role("checkbox")
    for number in (0, 2):
        boxes.nth(number).check()
        settled(page)
    for number in (1, 3):
        boxes.nth(number).uncheck()
        settled(page)
    expect(page.locator(".sentence").nth(1)).to_contain_text("Nobody <img src=x> knows why.")
    press(page, "t", "ArrowUp", "ArrowUp", "ArrowUp")
    (first, second) = spans_in(desk.cut())

    # The end is dragged to a little before the next sentence's end, and snaps to it.
    source = desk.ask(f"summaries/{desk.id}/open", "POST").json()["source"]
    pause = source["sentences"][1]["end"]
    left, right = (page.locator(f".handle.{edge}").bounding_box() for edge in ("start", "end"))
    pixels_a_second = (right["x"] - left["x"] - left["width"]) / (first[1] - first[0])
    page.mouse.move(x := right["x"] + 5, y := right["y"] + 20)
    page.mouse.down()
    page.mouse.move(x + pixels_a_second * (pause - first[1]) - 8, y, steps=3)
    expect(page.locator(".readout.snapped")).to_be_visible()
    page.mouse.up()
    press(page, "[", *["Shift+ArrowRight"] * 4, "Control+z")
    wanted = [(first[0] + 3 / RATE, pause), second]
    assert np.allclose(spans_in(desk.cut()), wanted)
    assert np.allclose(spans_on_screen(page), wanted, atol=0.051)

    press(page, "[")
    assert frame_on_screen(page) == frames_in(wanted)[0]
    page.keyboard.press(" ")
    page.get_by_role("button", name="Play again").wait_for()
    assert frame_on_screen(settled(page)) == frames_in(wanted)[-1]

    assert_shows(export(page, "summary.mp4"), frames_in(wanted))
    timeline = otio.adapters.read_from_string(export(page, "summary.otio").read_text())
    ranges = [clip.source_range for clip in timeline.video_tracks()[0]]
    edges = [(r.start_time.to_seconds(), r.end_time_exclusive().to_seconds()) for r in ranges]
    assert frames_in(edges) == frames_in(wanted) == frames_in(summarize())

    press(page, "d")
    expect(page.locator(".exported")).to_be_hidden()
    page.keyboard.press("f")
    page.keyboard.type("soon\n")
    expect(page.locator("#toasts")).to_contain_text("such as 30s")
    page.keyboard.type("12s\n")
    expect(page.locator(".length")).to_contain_text("of 12.0 s")
    with serving(open_site(**PLACES)) as restarted:
        assert restarted.ask(f"summaries/{desk.id}").json()["revision"] == desk.cut()["revision"]


def test_two_tabs_and_a_command_overwrite_nothing(page, desk):
    pieces = summarize(length="2s", keep=[(0.4, 2), (6, 7.6), (9.2, 11.2)])
    other = page.context.new_page()
    other.add_init_script("setInterval = () => {}")  # it has not looked again when its user edits
    open_summary(other, desk)
    press(open_summary(page, desk), "ArrowDown", "d")
    other.keyboard.press("d")
    expect(other.locator("#toasts")).to_contain_text("your last step was not taken")
    assert spans_in(desk.cut()) == [pieces[0], pieces[2]]
    assert spans_on_screen(other) == spans_on_screen(page)

    summarize(drop=[pieces[0]])
    expect(page.locator(".pieces li")).to_have_count(1)
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_an_export_is_cancelled_and_leaves_nothing(page, desk, monkeypatch):
    summarize()
    open_summary(page, desk)
    monkeypatch.setenv(
        "PATH", spy(Path.cwd(), "ffmpeg", 'case "$*" in *0.mp4*) : > "$HELD"; sleep 300; esac')
    )
    monkeypatch.setenv("HELD", str(held := Path("held").absolute()))
    press(page, "e")
    wait_until(held.exists)
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("button", name="Export", exact=True)).to_be_enabled()
    assert [job.state for job in desk.site.jobs.all()] == ["cancelled"]
    assert not list(Path("summaries").rglob("*.mp4")) and not leftovers()


def test_wrong_requests_change_nothing(desk):
    summarize()
    before, path = desk.cut(), f"summaries/{desk.id}"
    for edit in (
        {"action": "explode"},
        {"action": "drop", "start": 0, "end": 12},
        {"action": "keep", "start": 3, "end": 1},
        {"action": "keep", "start": 30, "end": 31},
        {"action": "add", "seconds": "1"},
        {"action": "add", "seconds": float("nan")},
        {"action": "trim", "piece": -1, "edge": "end", "seconds": 1},
        {"action": "trim", "piece": 0, "edge": ["end"], "seconds": 1},
        {"action": "fit", "length": "0s"},
        {"action": "undo"},
    ):
        answer = desk.ask(f"{path}/edit", "POST", edit | {"revision": before["revision"]})
        assert answer.status == 400 and answer.json()["error"], edit
    for name in (".cut.json", "summary.json", "summary.mp4"):
        assert desk.ask(f"{path}/exports/{name}", revision=before["revision"]).status == 400
    assert (
        desk.ask(f"{path}/export", "POST", {"format": "summary.mp4", "revision": ""}).status == 409
    )
    assert desk.ask("summaries/unknown/open", "POST").status == 404
    assert desk.cut() == before


def collect(served, video, start, end, label=""):
    hit = {"video": hash_file(Path(video)), "start": start, "end": end, "label": label}
    return served.ask("reel/add", "POST", hit).json()


def test_hits_are_collected_reordered_and_exported(page, served, archive):
    page.goto(f"{served.address}#/reel")
    expect(page.get_by_role("heading", name="Nothing collected yet")).to_be_visible()
    page.goto(f"{served.address}#/search?q=a+cat")
    page.get_by_role("button", name="Add to reel").first.click()
    expect(page.locator("nav .badge")).to_have_text("1")
    clock = archive / "videos/clock.avi"
    for start, end in ((8, 9), (8, 9), (2, 3.2), (11, 99)):
        collect(served, clock, start, end, MARKUP)
    collect(served, archive / f"unplugged/{MARKUP}.mp4", 0, 2)

    page.get_by_role("link", name="Reel").click()
    rows = page.locator(".pieces li")
    expect(rows).to_have_count(5)
    expect(rows.last).to_contain_text(f"{MARKUP}.mp4Offline")
    expect(page.get_by_role("button", name="Export")).to_be_disabled()
    reel = served.ask("reel").json()
    refused = served.ask(
        "reel/export", "POST", {"format": "reel.mp4", "revision": reel["revision"]}
    )
    assert refused.status == 409 and "offline" in refused.json()["error"]

    press(page, "Shift+ArrowDown", "Shift+ArrowDown", "Shift+ArrowDown", "Control+z")
    rows.last.get_by_role("button", name="Remove").click()
    expect(rows).to_have_count(4)
    rows.nth(3).drag_to(rows.nth(0))
    expect(rows.first).to_contain_text("0:11.0")
    *from_clock, cat = spans_in(served.ask("reel").json())
    assert from_clock == [(11, 12), (8, 9), (2, 3.2)]
    press(page, *["ArrowDown"] * 3, "Shift+ArrowUp")

    exported, cat_frames = export(page, "reel.mp4"), round(RATE * (cat[1] - cat[0]))
    frames = frames_of(exported, 160, 90)
    narrow = frames[:, :, 5:-5]  # the clock is 5:3, so it has bars beside it
    shown = numbers_in(np.delete(narrow, range(2 * RATE, 2 * RATE + cat_frames), axis=0))
    assert shown == frames_in(from_clock)
    original = frames_of(archive / "videos/story.mp4", 160, 90)[frames_in([cat])]
    assert np.abs(frames[2 * RATE :][:cat_frames].astype(int) - original).mean() < 4


def test_a_reel_follows_a_video_that_moves(desk):
    reel = collect(desk, VIDEO, 5, 6)
    shutil.move("videos", "moved")
    missing = desk.ask("reel").json()["videos"][desk.id]
    assert missing["name"] == "clock.mp4" and missing["problem"]
    videograph.index("moved", **PLACES)
    for name in ("reel.edl", "reel.mp4"):
        desk.ask("reel/export", "POST", {"format": name, "revision": reel["revision"]})
        wait_until(lambda: desk.site.jobs.all()[-1].state != "running")
    exports = desk.ask("reel").json()["exports"]
    assert "/moved/day 1/clock.mp4" in Path(exports["reel.edl"]).read_text()
    assert numbers_shown(exports["reel.mp4"]) == frames_in([(5, 6)])
