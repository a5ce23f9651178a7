"""Searching, playing and indexing in Chromium."""

import shutil
from itertools import pairwise
from urllib.parse import parse_qsl, quote, urlsplit

from playwright.sync_api import expect

import videograph
from tests.media.clock import BITS, RATE
from tests.web.serving import MARKUP, ask, serving, wait_until
from videograph.tasks.web.indexing import start_indexing
from videograph.tasks.web.site import open_site

# Plays spans of the clock, and gives the number of every frame that was put on the screen.
WATCH_CLOCK = """async ([id, spans, bits]) => {
  const { spanOf } = await import("./static/shell/media.js");
  const element = document.body.appendChild(document.createElement("div"));
  const player = new SpanPlayer(element, spans.map((span) => spanOf(id, ...span)));
  const canvas = element.querySelector("canvas"), shown = [];
  const context = canvas.getContext("2d"), draw = context.drawImage.bind(context);
  context.drawImage = (...values) => {
    draw(...values);
    const row = context.getImageData(0, canvas.height / 4, canvas.width, 1).data;
    const isSet = (bit) => row[4 * Math.floor((bit + 0.5) * canvas.width / bits)] > 100;
    shown.push([...Array(bits).keys()].reduce((sum, bit) => sum + (isSet(bit) << bit), 0));
  };
  await player.play();
  for (let waits = 0; waits < 600 && (player.playing || element.ariaBusy); waits++)
    await new Promise((resolve) => setTimeout(resolve, 100));
  const videos = [...document.querySelectorAll("video")];
  return [shown, videos.every((video) => video.webkitAudioDecodedByteCount > 0), player.problem];
}"""


def search(page, query):
    page.get_by_role("searchbox").fill(query)
    page.keyboard.press("Enter")
    expect(page.locator("#search:not([aria-busy])")).to_be_visible()


def names_on(page):
    return page.locator("#results strong")


def test_the_page_finds_what_the_command_finds(served, archive):
    for query, options in {"a cat": {}, "mortgage": {"in_": "speech"}, "a rocket": {}}.items():
        matches = videograph.find(query, library=archive / "library", **options)
        hits = served.ask("search", q=query, **{"in": options.get("in_", "")}).json()["hits"]
        assert matches and [(h["video"]["id"], h["start"], h["end"]) for h in hits] == [
            (match.content, match.start_seconds, match.end_seconds) for match in matches
        ]


def test_a_hit_is_found_played_and_collected_by_keyboard(served, page):
    page.goto(served.address)
    expect(page.locator("#count")).to_have_text("3 videos")
    page.keyboard.type("mortgage")
    expect(page.locator("#results q mark").first).to_have_text("mortgage")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Play again")).to_be_visible()
    assert page.locator("video").first.get_attribute("src").endswith("/file")  # not converted
    page.keyboard.press("a")
    expect(page.locator('nav [data-view="reel"] .badge')).to_have_text("1")

    page.keyboard.press("/")
    search(page, "a cat")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("m")
    expect(page.locator("#example")).to_contain_text("Shots like story.mp4")
    expect(page.locator("#results .stamp")).to_contain_text(["0:13"])  # the cat's other shot
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("a cat")
    page.go_back()
    page.reload()
    expect(page.get_by_role("searchbox")).to_have_value("mortgage")
    expect(page.locator("#results q").first).to_contain_text("due in February")
    page.go_back()  # the keystrokes of one query are one step
    expect(page.locator("#count")).to_have_text("3 videos")


def test_an_avi_shows_its_spans_and_no_other_frame(served, page):
    page.goto(f"{served.address}#/library")
    spans = [(203, 228), (37, 62), (202, 212), (280, 300)]  # the third abuts what is loaded
    seconds = [[frame / RATE for frame in span] for span in spans]
    shown, has_sound, problem = page.evaluate(WATCH_CLOCK, [served.id_of("clock"), seconds, BITS])
    wanted = [frame for span in spans for frame in range(*span)]
    assert has_sound and not problem
    assert set(shown) <= set(wanted) and shown[-1] == 299
    firsts = [now for before, now in pairwise([0, *shown]) if not 0 <= now - before < 25]
    assert firsts == [start for start, _ in spans]


def test_an_offline_hit_is_marked_and_text_stays_text(served, page):
    page.goto(f"{served.address}#/search?q=coins&in=picture")
    expect(names_on(page).first).to_have_text(f"{MARKUP}.mp4")
    expect(page.locator("#results .badge").first).to_contain_text("Offline")
    expect(page.locator("#viewer")).to_contain_text("Plug in")
    page.wait_for_function("() => document.querySelector('#results img').naturalWidth > 0")
    assert served.ask(f"videos/{served.id_of('<img')}/file").status == 409

    page.goto(f"{served.address}#/search?in=speech&q=" + quote('"nobody typed"'))
    expect(page.locator("#results q").first).to_contain_text("document.title='broken'")
    search(page, f'"{MARKUP}"')
    expect(page.get_by_role("heading", name="No match")).to_contain_text(MARKUP)
    assert page.locator("main script, img[onerror]").count() == 0


def test_filters_narrow_the_list_and_explain_themselves(served, page):
    page.goto(served.address)
    page.get_by_role("button", name="Filters").click()
    page.get_by_label("Name, folder or drive has").fill("CLO")
    expect(names_on(page)).to_have_text(["clock.avi"])
    page.get_by_label("until").fill("1999")
    expect(page.get_by_role("heading", name="No video passes")).to_be_visible()
    page.get_by_label("Recorded from").fill("2000-13")
    expect(page.locator(".empty [role=alert]")).to_contain_text("is not a date")
    page.get_by_role("button", name="Clear the filters").click()
    expect(names_on(page)).to_have_count(3)
    expect(page.get_by_label("until")).to_have_value("")


def test_a_slow_answer_never_replaces_a_newer_one(served, page):
    held = []
    page.route("**/api/search?q=coins*", lambda route: held.append(route))
    page.goto(served.address)
    page.get_by_role("searchbox").fill("coins")
    wait_until(lambda: page.evaluate("1") and held)
    search(page, "mortgage")
    late = ask(held[0].request.url)
    assert late.json()["hits"]
    held[0].fulfill(body=late.content, content_type="application/json")
    page.wait_for_timeout(300)
    assert set(names_on(page).all_inner_texts()) == {"story.mp4"}


def test_a_phone_has_a_sheet_and_nothing_off_screen(served, page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{served.address}#/search?q=coins&include=img")
    page.locator("#results .card").first.click()
    expect(page.get_by_role("button", name="More like this")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("button", name="Close").click()
    expect(page.locator("#viewer")).to_be_hidden()


def test_a_new_folder_is_indexed_behind_the_page(archive, page, tmp_path):
    videos = tmp_path / "new"
    videos.mkdir()
    for name in ("story.mp4", "story.vtt", "broken.mp4"):
        shutil.copy(archive / "videos" / name, videos)
    site = open_site(videos, tmp_path / "library", archive / "cache", tmp_path / "out")
    with serving(site) as served:
        page.goto(f"{served.address}#/search?q=a+cat")
        expect(page.get_by_role("heading", name="The library is empty")).to_be_visible()
        start_indexing(site)
        expect(names_on(page).first).to_have_text("story.mp4")  # with no reload
        search(page, "")
        page.get_by_role("link", name="1 file could not be indexed").click()
        expect(page.locator("#library li")).to_contain_text("broken.mp4It is not a video")
        expect(page.get_by_role("button", name="Look for new videos")).to_be_enabled()
        assert [job.state for job in site.jobs.all()] == ["done"]
    expect(page.locator("#unreachable")).to_contain_text("VideoGraph has stopped")


def test_a_drive_that_goes_is_explained_and_plays_when_it_is_back(served, page, archive):
    page.goto(f"{served.address}#/search?include=clock")
    card = page.locator("#results .card")
    expect(card).to_have_count(1)
    page.route("**/api/library", lambda route: None)  # so that the list does not hear of it
    (archive / "videos").rename(archive / "away")
    try:
        card.click()
        expect(page.locator("#player .problem")).to_contain_text("'clock.avi' is offline; plug in")
    finally:
        (archive / "away").rename(archive / "videos")
    card.click()
    expect(page.locator("#player .time")).to_contain_text("0:01.")


def test_a_long_list_loads_as_it_is_scrolled_and_back_keeps_the_place(served, page):
    first, second = (served.ask("videos", offset=offset, limit=2).json() for offset in (0, 2))
    assert (first["has_more"], first["next"], second["has_more"]) == (True, 2, False)
    assert len({video["id"] for video in first["videos"] + second["videos"]}) == 3

    def ten_thousand(route):
        query = dict(parse_qsl(urlsplit(route.request.url).query))
        numbers = range(int(query["offset"]), int(query["offset"]) + int(query["limit"]))
        videos = [first["videos"][0] | {"id": str(n), "name": f"{n}.mp4"} for n in numbers]
        route.fulfill(json=first | {"videos": videos, "total": 10_000, "next": numbers.stop})

    page.route("**/api/videos?*", ten_thousand)
    page.goto(served.address)
    expect(page.locator("#count")).to_have_text("10,000 videos")
    expect(names_on(page)).to_have_count(60)
    page.locator("#more").scroll_into_view_if_needed()
    card = page.locator("#results .card", has_text="75.mp4")
    card.click()
    page.get_by_role("link", name="Library").click()
    expect(page.get_by_role("heading", name="Library")).to_be_visible()
    page.go_back()
    expect(card).to_be_in_viewport()
    expect(card).to_have_attribute("aria-current", "true")
