"""The player that all pages share, served under a strict policy, on videos of numbered frames."""

import re

import pytest
from playwright.sync_api import expect

from tests.pages.numbered import FRAMES, RATE, write_numbered
from tests.support import ffmpeg
from videograph.pipeline.exports.assets import PLAYER_SCRIPT, STYLESHEET

POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; media-src 'self'"
PAGE = """<!doctype html><link rel=stylesheet href=style.css><script src=player.js></script>
<div id=one></div><div id=two></div><video src=b.webm></video>"""
# Notes the number of every frame that is put on the screen.
WATCH = """() => {
  window.shown = [];
  const draw = CanvasRenderingContext2D.prototype.drawImage;
  CanvasRenderingContext2D.prototype.drawImage = function (...values) {
    for (const stop = performance.now() + (window.stallMs ?? 0); performance.now() < stop; );
    draw.apply(this, values);
    if (!this.canvas.isConnected) return;
    const row = this.getImageData(0, 8, 128, 1).data;
    shown.push([0, 1, 2, 3, 4, 5, 6, 7].reduce((n, b) => n | (row[64 * b + 32] > 127) << b, 0));
  };
  window.until = (player, isReady) => new Promise((resolve) =>
    player.element.addEventListener("playerchange", () => isReady() && resolve()));
  window.playThrough = async (player) => {
    shown.length = 0;
    player.play();
    await until(player, () => player.ended || player.problem);
    while (player.element.ariaBusy) await new Promise(requestAnimationFrame);
    return shown;
  };
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """a.mp4 shows the numbers 0 to 99 as bars, and b.webm those from 100."""
    folder = tmp_path_factory.mktemp("site")
    write_numbered(folder / "a.mp4")
    write_numbered(folder / "b.webm", first=FRAMES)
    ffmpeg("-i", folder / "a.mp4", folder / "a.avi")
    sound = ("-f", "lavfi", "-i", "sine=d=4")
    ffmpeg("-i", folder / "a.mp4", *sound, "-c:v", "prores", folder / "prores.mov")
    (folder / "page.html").write_text(PAGE)
    for asset in (PLAYER_SCRIPT, STYLESHEET):
        (folder / asset.name).write_bytes(asset.read_bytes())
    return folder


@pytest.fixture
def served(page, site):
    def answer(route):
        path, headers = site / route.request.url.rpartition("/")[2], {}
        if wanted := re.match(r"bytes=(\d+)", route.request.headers.get("range", "")):
            data, first = path.read_bytes(), int(wanted[1])
            headers["Content-Range"] = f"bytes {first}-{len(data) - 1}/{len(data)}"
            route.fulfill(status=206, body=data[first:], headers=headers)
        else:
            route.fulfill(path=path, headers={"Content-Security-Policy": POLICY})

    page.route("**/*", answer)
    page.goto("http://127.0.0.1/page.html")  # every request is answered above, with no socket
    page.evaluate(WATCH)
    return page


def span(src, first, stop):
    return {"src": src, "start": first / RATE, "end": stop / RATE, "name": src}


def load(page, spans, name="one"):
    page.evaluate(f"spans => void (window.{name}Player = new SpanPlayer({name}, spans))", spans)


def test_it_shows_only_its_spans_in_order_and_replays_from_the_start(served):
    spans = [span("a.mp4", 60, 72), span("b.webm", 31, 43), span("a.mp4", 7, 19)]
    wanted = [*range(60, 72), *range(131, 143), *range(7, 19)]
    load(served, spans)
    for _ in range(2):
        shown = served.evaluate("playThrough(onePlayer)")
        assert {60, 131, 7} <= set(shown) <= set(wanted) and (shown[0], shown[-1]) == (60, 18)
        assert shown == sorted(shown, key=wanted.index) and len(set(shown)) > 4
    expect(served.get_by_role("button", name="Play again")).to_be_visible()
    assert served.evaluate("[...document.querySelectorAll('video')].every(v => v.paused)")


def test_a_page_that_stalls_past_the_end_shows_no_other_frame(served):
    load(served, [span("a.mp4", 20, 30)])
    served.evaluate(
        "void until(onePlayer, () => onePlayer.seconds > 0.02).then(() => stallMs = 500)"
    )
    shown = served.evaluate("playThrough(onePlayer)")
    assert set(shown) <= set(range(20, 30)) and shown[-1] == 29


def test_a_seek_shows_the_frame_at_that_time_of_the_list(served):
    load(served, [span("a.mp4", 50, 75), span("b.webm", 10, 35)])
    for seconds, frame in ((1, 110), (0.5, 62), (1.9, 132), (-1, 50), (9, 134), (0.999, 74)):
        assert served.evaluate(f"onePlayer.seek({seconds}).then(() => shown.at(-1))") == frame
    served.evaluate("Promise.race([1.2, 0.1, 1.7].map(seconds => onePlayer.seek(seconds)))")
    assert served.evaluate("shown.at(-1)") == 127


def test_only_one_plays_at_once(served):
    load(served, [span("a.mp4", 0, 100)])
    load(served, [span("b.webm", 0, 100)], "two")
    state = "[onePlayer.playing, twoPlayer.playing, !document.querySelector('body > video').paused]"
    served.locator("#one .play").click()
    served.evaluate("document.querySelector('body > video').play()")
    assert served.evaluate(state) == [False, False, True]
    served.evaluate("onePlayer.play().then(() => until(onePlayer, () => onePlayer.seconds > 0.1))")
    assert served.evaluate(state) == [True, False, False]
    served.locator("#two .play").press("Enter")
    assert served.evaluate(state) == [False, True, False]


def test_it_says_why_it_cannot_play_or_plays_the_fallback(served):
    for name, reason in (("a.avi", "format"), ("prores.mov", "no decoder for the picture")):
        served.evaluate("one.replaceChildren()")
        load(served, [span(name, 10, 20)])
        served.locator("#one .play").click()
        expect(served.get_by_role("alert")).to_contain_text(re.compile(f"{name}.*{reason}"))
    fallback = {"src": "b.webm", "start": 2}
    load(served, [span("a.avi", 10, 20) | {"fallback": fallback}], "two")
    shown = served.evaluate("playThrough(twoPlayer)")
    assert set(shown) <= set(range(150, 160)) and (shown[0], shown[-1]) == (150, 159)
