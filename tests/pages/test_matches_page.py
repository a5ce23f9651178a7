"""The page of a search, opened from disk."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.pages.numbered import number_on, write_numbered
from tests.support import ffmpeg, run
from videograph.data.records.search import SPEECH
from videograph.pipeline.exports.locations import distinct_names, without_folders
from videograph.pipeline.exports.matches import Match
from videograph.pipeline.exports.matches_page import MatchCard, render_matches

SOUND = ("-f", "lavfi", "-i", "sine=d=5")


def card_of(video, start=1.0, end=1.4, **details):
    return MatchCard(Match(start, end, 0.8, start, video=video), "", **details)


def written(page, cards, **options):
    for path, text in render_matches(page, "a query", cards, **options).items():
        path.write_text(text)
    return page


def play_to_end(card):
    card.locator(".play").click()
    expect(card.get_by_role("button", name="Play again")).to_be_visible(timeout=20_000)
    expect(card.locator("[aria-busy]")).to_have_count(0)


def test_each_match_ends_on_its_last_frame_whatever_the_file_s_clock(tmp_path, sampled, visit):
    write_numbered(source := tmp_path / "plain #1.mp4")
    ffmpeg("-i", source, "-c", "copy", "-output_ts_offset", 7, tmp_path / "late.mkv")
    ffmpeg("-itsoffset", 0.6, "-i", source, *SOUND, "-c:v", "copy", tmp_path / "delayed.mp4")
    ffmpeg("-i", source, *SOUND, "-shortest", tmp_path / "opus.webm")
    videos = [source, *(tmp_path / name for name in ("late.mkv", "delayed.mp4", "opus.webm"))]
    cards = []
    for video in videos:
        shutil.rmtree(tmp_path / "cache", ignore_errors=True)
        cards.append(card_of(video, origin_seconds=sampled(video)[1].origin_seconds))
    page = visit(written(tmp_path / "found.html", cards))
    for card in [*page.locator(".card").all(), page.locator(".card").last]:  # one is played again
        play_to_end(card)
        assert number_on(card.locator(".screen")) == 34, card.inner_text()


def test_a_video_far_from_the_page_plays_though_the_page_has_no_path(tmp_path, visit, monkeypatch):
    monkeypatch.setenv("HOME", str(home := tmp_path / "someone"))
    home.mkdir()
    write_numbered(home / "a.mp4")
    path = written(tmp_path / "found.html", [card_of(home / "a.mp4")])
    assert "someone" not in path.read_text()
    play_to_end(visit(path).locator(".card"))
    page = visit(shutil.copy(path, home))  # as if it had been sent to another person
    page.locator(".play").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot play “a.mp4”")


def test_it_tells_words_namesakes_drives_failures_and_a_short_list(tmp_path, visit):
    said = Match(3, 5, 0.9, 3, SPEECH, "<b>Hello</b>", video=tmp_path / "may/card/a.mp4")
    cards = [MatchCard(said, ""), card_of(tmp_path / "june/card/a.mp4", offline_drive="Blue <1>")]
    failures = {tmp_path / "b.mp4": f"[Errno 13] Permission denied: {str(tmp_path / 'c/d')!r}"}
    path = written(tmp_path / "found.html", cards, has_more=True, failures=failures)
    page = visit(path)
    expect(page.locator(".card strong")).to_have_text(["may/card/a.mp4", "june/card/a.mp4"])
    expect(page.locator("q")).to_have_text("<b>Hello</b>")
    expect(page.locator(".card").last).to_contain_text("Offline Connect the drive “Blue <1>”")
    assert page.locator(".play").count() == 1 and tmp_path.name not in path.read_text()
    expect(page.locator(".notice")).to_contain_text(
        ["--top", "'b.mp4': [Errno 13] Permission denied: 'd'"]
    )


def test_find_plays_the_clip_of_a_video_that_no_browser_plays(folder, visit):
    Path("videos").mkdir()
    ffmpeg("-ss", 2, "-i", "story.mp4", "-t", 6, "-an", "-q:v", 4, "videos/old.avi")
    Path("videos/bad.mp4").write_text("no video")
    query = "a cat </script><b>looks</b> at the camera"
    find = ("videograph", "find", "videos", query, "--page", "found.html", "--cache", "cache")
    run(*find, "--min-score", 0.01, "--top", 1, check=False)
    page = visit("found.html")
    assert query in page.locator("h1").inner_text()
    expect(page.locator("details")).to_contain_text("'bad.mp4' is not a video")
    assert page.locator("img").evaluate("img => img.naturalWidth") == 384
    page.locator(".play").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot play “old.avi”: its format")

    run(*find, "--min-score", 0.01, "--top", 1, "--clips", "clips", check=False)
    page = visit("found.html")
    page.locator(".play").click()
    page.wait_for_function("() => document.querySelector('[type=range]').value > 0.2")
    assert folder.name not in Path("found.html").read_text()


@pytest.mark.parametrize("seed", range(3))
def test_no_folder_survives_in_a_message_and_no_two_files_share_a_name(seed):
    random = np.random.default_rng(seed)
    names = ["secret", "my secret", "secret's", '"secret"', "secret\\", "secret\n", "(secret) é"]
    for _ in range(200):
        paths = [Path("/", *random.choice(names, random.integers(1, 4)), "a b.mp4") for _ in "abc"]
        message = "it can't move {!r} to {!r} (at 1/25 s); check {!r}".format(*map(str, paths))
        cleaned = without_folders(message)
        assert "secret" not in cleaned and cleaned.count("a b.mp4") == 3 and "1/25 s" in cleaned
        shown = distinct_names(paths)
        assert len(set(shown.values())) == len(set(paths))
        assert all(str(path).endswith(f"/{name}") for path, name in shown.items())
    assert without_folders("failed (file:/home/secret/a.mp4: bad)") == "failed (a.mp4: bad)"
