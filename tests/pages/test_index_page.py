"""A folder's index, opened from disk."""

import pytest
from playwright.sync_api import expect

from videograph.data.results.index import Index
from videograph.pipeline.exports.index_page import link_to_index, render_index


def row(path, **details):
    usual = {"duration": 60, "summary_duration": 9, "keywords": ["tree"], "damage": None}
    return {"path": path, "status": "done", "results": f"{path}.summary"} | usual | details


@pytest.fixture
def index_of(tmp_path, visit):
    def open_index(rows, query=""):
        text = render_index(Index("/home/someone/videos", rows), "report.html", query)
        assert "someone" not in text
        (tmp_path / "index.html").write_text(text)
        return visit(tmp_path / "index.html")

    return open_index


def names(page, within=""):
    return page.locator(f"{within} .card strong").all_text_contents()


def test_of_ten_thousand_it_draws_few_filters_all_and_keeps_one_s_place(index_of, tmp_path):
    rows = [
        row(f"café {n:04}.mp4", keywords=["even" if n % 2 == 0 else "odd"]) for n in range(10_000)
    ]
    (results := tmp_path / rows[601]["results"]).mkdir()
    link = link_to_index(results.name, "index.html")
    (results / "report.html").write_text(f"<a href='{link}'>Up</a>")
    page = index_of(rows)
    assert page.locator(".card").count() == 120
    page.fill("#filter", "cafe 9999")
    assert names(page) == ["café 9999.mp4"]

    page.fill("#filter", "odd")
    for _ in range(2):
        page.click("#more")
    card = page.locator("a.card", has_text="0601")
    card.scroll_into_view_if_needed()
    place = card.bounding_box()["y"]
    card.click()
    page.wait_for_url("**/report.html")
    page.go_back()
    expect(page.locator("#count")).to_have_text("5000 of 10000 videos")
    expect(card).to_be_in_viewport()
    assert page.input_value("#filter") == "odd" and card.bounding_box()["y"] == pytest.approx(
        place, abs=2
    )

    card.click()
    page.click("text=Up")
    expect(card).to_be_in_viewport()
    expect(card).to_be_focused()


def test_the_filter_takes_whole_words_and_offers_those_that_start_so(index_of):
    files = ["card.mp4", "RedCar_01.mp4", "scar/cars2.mov", "東京の夜.mp4", "#1.mp4"]
    page = index_of([row(name) for name in files])
    cases = {"car": [1, 2], "redcar": [1], "car_01": [1], "東京": [3], "scar/ MOV": [2], "#": [4]}
    for typed, found in cases.items():
        page.fill("#filter", typed)
        assert names(page) == [files[number] for number in found], typed
    page.fill("#filter", "tree ca")
    assert not names(page)
    page.get_by_role("button", name="card").click()
    assert page.input_value("#filter") == "tree card" and names(page) == ["card.mp4"]


def test_a_query_s_index_parts_matches_from_misses(index_of):
    rows = [
        row("miss.mp4", summary_duration=0),
        row("fair.mp4", match_score=0.6, folder="/home/someone/may/videos"),
        row("best.mp4", match_score=0.9, folder="/home/someone/june/videos"),
        {"path": "bad.mp4", "status": "failed", "cause": "'/home/someone/bad.mp4' is empty"},
    ]
    page = index_of(rows, "a dog")
    assert page.title().startswith("“a dog” in videos")
    assert names(page, "#done") == ["june/videos/best.mp4", "may/videos/fair.mp4"]
    assert names(page, "#missed") == ["miss.mp4"] and names(page, "#failed") == ["bad.mp4"]
    expect(page.locator("#failed .bad")).to_have_text("Failed: 'bad.mp4' is empty")
