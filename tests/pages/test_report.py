"""A summary's report and a reel's, and the way between them and the index, in a real browser."""

import shutil
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import videograph
from tests.support import summarize, summary_of
from videograph.data.records.cut import Cut, Piece
from videograph.data.records.search import SPEECH, Hit, Moments
from videograph.pipeline.exports import pages
from videograph.pipeline.progress import no_progress

MARKUP = "<img src=x onerror=\"document.title='broken'\">&amp;#?\n{{7}}"
QUERY = "a cat </script><b>looks</b> at the camera"
REPORT = Path("summaries/story.mp4.summary/report.html")


@pytest.fixture
def summary(folder, monkeypatch):
    """What the story's report is written from."""
    seen, cards = [], pages.storyboard_cards
    monkeypatch.setattr(pages, "storyboard_cards", lambda *a: seen.append(a[0]) or cards(*a))
    videograph.summarize("story.mp4", cache="cache", length="40%", formats="html")
    return seen[0]


def cut_of(*spans):
    return Cut(tuple(Piece("story", start, end, 0.5) for start, end in spans))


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
    still = page.locator(".still", has=page.get_by_text("cat", exact=True)).first
    expect(still.get_by_text("cat", exact=True).first).to_be_visible()

    backgrounds = set()
    page.set_viewport_size({"width": 340, "height": 700})
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.locator("body").evaluate("b => getComputedStyle(b).backgroundColor"))
        assert page.locator("html").evaluate("html => html.scrollWidth") <= 340
    assert len(backgrounds) == 2


def test_space_plays_after_enter_and_shortcuts_are_left_to_the_browser(analysed, visit):
    page = visit(analysed / REPORT)
    video, cards = page.locator("video"), page.locator("button.card")
    assert video.get_attribute("poster") is None  # a still is smaller than the player
    page.wait_for_function("() => video.readyState >= video.HAVE_CURRENT_DATA")
    page.evaluate("video.playbackRate = 0.1")
    cards.nth(1).press("Enter")
    for is_paused in (False, True):
        page.keyboard.press("Space")
        assert page.evaluate("[video.paused, current]") == [is_paused, 1]
    cards.nth(2).press("Space")
    assert page.evaluate("[video.paused, current]") == [False, 2]
    for modifier in ("altKey", "ctrlKey", "metaKey"):
        for key in ("ArrowLeft", "ArrowRight", "Home", " "):
            assert page.evaluate(
                "init => timeline.dispatchEvent(new KeyboardEvent('keydown', init))",
                {"key": key, modifier: True, "cancelable": True},
            )
    assert not page.get_by_role("link").count()  # there is no index


def test_a_report_without_its_video_says_so(analysed, visit, tmp_path):
    page = visit(shutil.copy(analysed / REPORT, tmp_path))
    expect(page.get_by_role("alert")).to_contain_text("cannot play “summary.mp4”")


def test_no_label_covers_another_or_leaves_its_picture(summary, visit, monkeypatch):
    random = np.random.default_rng(0)

    def crowd(*_):
        left, top = random.choice([0, 0.4, 0.93], (2, 1)) + random.uniform(0, 0.03, (5, 2)).T
        return [
            {"name": "traffic light"[: random.integers(3, 14)], "box": (x, y, 1, 1), "dominance": 1}
            for x, y in zip(left, top, strict=True)
        ]

    monkeypatch.setattr(pages, "_worth_showing", crowd)
    cut = cut_of(*((start, start + 1) for start in range(2, 20)))
    pages.write_report(replace(summary, cut=cut), REPORT, no_progress)
    page = visit(REPORT)
    for width in (1200, 340):
        page.set_viewport_size({"width": width, "height": 700})
        stills = page.evaluate("""async () => {
          for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
          return [...document.querySelectorAll(".still")].map((still) =>
            [still, ...still.querySelectorAll("b")].map((e) => e.getBoundingClientRect().toJSON()));
        }""")
        assert page.locator(".box b:visible").count() == 5 * len(stills) == 90
        for frame, *labels in stills:
            assert all(min(overlap(*pair)) <= 0 for pair in combinations(labels, 2))
            for label in labels:
                assert overlap(frame, label) == pytest.approx(
                    (label["width"], label["height"]), abs=1.5
                )


def overlap(one, other):
    sides = ("left", "right"), ("top", "bottom")
    return tuple(min(one[high], other[high]) - max(one[low], other[low]) for low, high in sides)


def test_shots_that_touch_are_numbered_blocks_and_matches_are_listed(summary, visit):
    starts, ends, scores = np.array([[2, 6, 0.7], [14, 17, 0.6], [10, 12, 0.2]]).T
    found = replace(
        summary,
        query="a cat",
        cut=cut_of((2, 6), (6, 9), (9, 14)),
        moments=Moments(starts, ends, scores, np.zeros(40)),
        spoken_hits=[Hit(7, 8.5, 0.9, 7, SPEECH, "<b>Cats</b> purr."), Hit(0, 1, 0.1, 0, SPEECH)],
    )
    pages.write_report(found, REPORT, no_progress)
    page = visit(REPORT)
    for numbers in (".chosen b:visible", ".card .number"):
        expect(page.locator(numbers)).to_have_text(["1", "2", "3"])
    shades = page.locator(".chosen").evaluate_all(
        "all => all.map(b => getComputedStyle(b).background)"
    )
    assert shades[0] != shades[1] != shades[2]
    assert [" ".join(row.split()) for row in page.locator("#matches li").all_text_contents()] == [
        "0:07.0 \N{EN DASH} 0:08.5 · score 0.90 said <b>Cats</b> purr. Show",
        "0:02.0 \N{EN DASH} 0:06.0 · score 0.70 seen Show",
        "0:14.0 \N{EN DASH} 0:17.0 · score 0.60 seen Left out",
    ]
    page.locator("#matches button").first.click()
    expect(page.locator("#timeline")).to_have_attribute("aria-valuenow", "7.0")


def test_a_folder_s_pages_link_both_ways_keep_names_as_text_and_tell_no_path(folder, visit):
    Path("videos/deep").mkdir(parents=True)
    shutil.copy("story.mp4", f"videos/deep/{MARKUP}.mp4")
    Path(f"videos/bad {MARKUP}.mp4").write_text("no video")
    summarize("--query", QUERY, "--formats", "html", video="videos", check=False)
    page = visit(*Path("summaries").glob("index.a-cat-*.html"))
    assert page.locator("h1").text_content() == f"“{QUERY}” in videos"
    assert page.locator("#count").inner_text() == "2 of 2 videos, 1 with a match, 1 failed"
    assert "is not a video" in page.locator(".bad").first.inner_text()
    page.locator("#filter").fill("CAT")
    assert page.locator(".card strong").all_text_contents() == [f"deep/{MARKUP}.mp4"]
    assert page.locator("img").evaluate("img => img.decode().then(() => img.naturalWidth)") == 256
    page.locator("a.card").click()
    assert page.locator("h1").text_content() == f"{MARKUP}.mp4"
    assert QUERY in page.locator("main").inner_text() and page.locator("i.match").count()
    page.get_by_role("link", name="All videos").click()
    expect(page.locator("a.card")).to_be_focused()

    videograph.reel("videos", cache="cache", query=QUERY, formats="html")
    page = visit(*Path("summaries").glob("videos*/report.html"))
    assert "is not a video" in page.locator(".bad").inner_text()
    assert page.locator("#matches li").count()
    link = page.locator("a.card").evaluate("a => decodeURIComponent(a.pathname)")
    assert link == str(folder / f"videos/deep/{MARKUP}.mp4")
    written = list(Path("summaries").rglob("*.html"))
    assert len(written) == 3 and not any(folder.name in path.read_text() for path in written)
