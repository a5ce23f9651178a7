"""What people open: pages in a real browser, and the other exports."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.browser import browser_path
from tests.support import (
    ffmpeg,
    frames_of,
    run,
    snapshot,
    sound_of,
    stages_added,
    summarize,
    summary_of,
)
from videograph.data.results.index import Index
from videograph.pipeline.exports.index_page import render_index

MARKUP = "<img src=x onerror=\"document.title='broken'\">&amp;#?\n{{7}}"
QUERY = "a cat </script><b>looks</b> at the camera"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=browser_path())


@pytest.fixture
def visit(browser):
    """Opens a file with no network, and fails on any error that the page reports."""
    context, errors = browser.new_context(offline=True), []

    def open_page(path):
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(Path(path).absolute().as_uri())
        return page

    yield open_page
    context.close()
    assert not errors


def test_the_report_plays_and_seeks_by_mouse_and_keyboard(analysed, visit):
    shots = summary_of(analysed / "summaries", "story.mp4")["shots"]
    offsets = np.cumsum([0] + [shot["end"] - shot["start"] for shot in shots])
    page = visit(analysed / "summaries" / "story.mp4.summary" / "report.html")
    video, timeline = page.locator("video"), page.locator("#timeline")

    def position():
        return video.evaluate("video => video.currentTime")

    timeline.press(" ")
    video.evaluate("v => new Promise(done => v.ontimeupdate = () => v.currentTime > 0.2 && done())")
    timeline.press(" ")
    assert video.evaluate(
        "v => v.paused && v.videoWidth == 640 && v.webkitAudioDecodedByteCount > 0"
    )

    x = timeline.bounding_box()["width"] * (shots[1]["start"] + 1) / 20
    timeline.click(position={"x": x, "y": 40})
    assert position() == pytest.approx(offsets[1] + 1, abs=0.1)
    timeline.press("ArrowRight")
    assert position() == pytest.approx(offsets[2], abs=0.03)
    page.locator("button.card").first.press("Enter")
    assert position() < 0.03 and page.locator("button.card").count() == len(shots)
    # A still is drawn only some frames after it comes into view.
    still = page.locator(".still", has=page.get_by_text("cat", exact=True)).first
    still.scroll_into_view_if_needed()
    expect(still.get_by_text("cat", exact=True).first).to_be_visible()

    backgrounds = set()
    page.set_viewport_size({"width": 340, "height": 700})
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.locator("body").evaluate("b => getComputedStyle(b).backgroundColor"))
        assert page.locator("html").evaluate("html => html.scrollWidth") <= 340
    assert len(backgrounds) == 2


def test_names_and_queries_stay_text_on_every_page(folder, visit):
    Path("videos").mkdir()
    shutil.copy("story.mp4", f"videos/{MARKUP}.mp4")
    Path(f"videos/bad {MARKUP}.mp4").write_text("no video")
    summarize("--query", QUERY, video="videos", check=False)
    page = visit(*Path("summaries").glob("index.a-cat-*.html"))
    assert page.locator("#count").inner_text() == "2 of 2 videos, 1 failed"
    assert "is not a video" in page.locator(".bad").first.inner_text()
    page.locator("#filter").fill("CAT")
    assert page.locator(".card strong").all_text_contents() == [f"{MARKUP}.mp4"]
    assert page.locator("img").evaluate("img => img.decode().then(() => img.naturalWidth)") == 256
    page.locator("a.card").click()
    assert page.locator("h1").text_content() == f"{MARKUP}.mp4"
    assert QUERY in page.locator("main").inner_text() and page.locator("i.match").count()

    run(
        "videograph",
        "find",
        f"videos/{MARKUP}.mp4",
        QUERY,
        "--page",
        "found.html",
        "--cache",
        "cache",
    )
    page = visit("found.html")
    assert QUERY in page.locator("h1").inner_text()
    start = page.locator("video").first.evaluate("v => v.play().then(() => v.currentTime)")
    assert min(abs(start - 2), abs(start - 13.68)) < 0.5


def test_an_index_of_ten_thousand_draws_few_and_filters_all(browser):
    details = {"duration": 60, "summary_duration": 9, "keywords": ["tree"], "damage": None}
    details |= {"status": "done", "results": "results"}
    rows = [{"path": f"café {n:04}.mp4"} | details for n in range(10_000)]
    page = browser.new_page()
    page.set_content(render_index(Index("videos", rows), "report.html"))
    assert page.locator(".card").count() == 120
    page.locator("#filter").fill("cafe 9999")
    assert page.locator(".card strong").all_text_contents() == ["café 9999.mp4"]


def test_every_format(folder):
    summary = json.loads(summarize("--formats", "all", "--length", "40%", "--json").stdout)
    files = {name: Path(path) for name, path in summary["files"].items()}
    lengths = [shot["end"] - shot["start"] for shot in summary["shots"]]
    assert len(files) == 9 and all(path.exists() for path in files.values())
    assert Image.open(files["storyboard.jpg"]).width > 2 * 384
    clips = sorted(files["clips"].iterdir())
    assert [len(frames_of(clip)) for clip in clips] == [round(25 * length) for length in lengths]

    command = ["ffprobe", "-v", "error", "-of", "json", "-show_chapters", files["summary.mp4"]]
    marks = json.loads(subprocess.check_output(command))["chapters"]
    assert [float(mark["end_time"]) for mark in marks] == pytest.approx(
        np.cumsum(lengths), abs=2e-3
    )
    assert any("cat" in mark["tags"]["title"].lower() for mark in marks)
    cues = ffmpeg("-i", files["chapters.vtt"], "-f", "srt", "-").decode()
    assert re.search(r"00:00:09,480 --> 00:00:13,680\s+.*(?i:coffee|cup|spoon)", cues)

    (files["clips"] / "my edit.mp4").touch()
    summarize("--formats", "clips", "--length", "2s")
    assert sorted(path.name for path in files["clips"].iterdir()) == ["my edit.mp4", "shot-001.mp4"]


def test_corrections_rerun_only_selection_and_export(folder):
    before = snapshot(folder / "cache")
    summarize("--length", "5s", "--keep", "0:00-0:01", "--drop", "2-14", "--drop", "17-17.8")
    assert stages_added(folder / "cache", before) == {"selection"}
    first, *rest = summary_of("summaries", "story.mp4")["shots"]
    assert (first["start"], first["end"]) == (0, 1) and rest
    assert all(14 <= shot["start"] < shot["end"] <= 17 or shot["start"] >= 17.8 for shot in rest)
    for flags, words in (
        (("--keep", "5-9", "--drop", "8-10"), "overlap"),
        (("--keep", "9-5"), "not a time range"),
        (("--keep", "1:00-1:10"), "after the video's end"),
        (("--drop", "0-20"), "leaves nothing"),
        (("--audio-track", "2"), "the video has 1"),
    ):
        result = summarize(*flags, "--quiet", check=False)
        assert result.returncode and words in result.stderr and result.stderr.count("\n") == 1


def test_another_sound_track(folder):
    silence = ("-f", "lavfi", "-i", "anullsrc=d=3", "-map", 0, "-map", 1, "-t", 3)
    ffmpeg("-ss", 3, "-i", "story.mp4", *silence, "two.mkv")
    peaks = []
    for flags in ((), ("--audio-track", 2)):
        summarize("--length", "2s", *flags, video="two.mkv")
        peaks.append(np.abs(sound_of("summaries/two.mkv.summary/summary.mp4")).max())
    assert peaks[0] > 0.05 > 100 * peaks[1]
