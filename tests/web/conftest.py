import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import videograph
from tests.browser import browser_path
from tests.media.clock import words, write_clock
from tests.support import ffmpeg
from tests.web.serving import MARKUP, SAID, serving
from videograph.pipeline.media.sample import compose
from videograph.tasks.web.site import open_site


@pytest.fixture(scope="session")
def archive(story, tmp_path_factory):
    """A folder with `library`, and the `cache` that made it, of these videos:

    videos/story.mp4, with subtitles; videos/clock.avi; videos/broken.mp4, which is no video; and
    one of a rocket and of coins, with markup for a name, in a folder that has since gone offline.
    """
    folder = tmp_path_factory.mktemp("archive")
    videos, shelf = folder / "videos", folder / "shelf"
    videos.mkdir(), shelf.mkdir()
    shutil.copy(story, videos)
    cues = [f"00:{3 + 4 * n:02}.000 --> 00:{6 + 4 * n:02}.000\n{s}" for n, s in enumerate(SAID)]
    (videos / "story.vtt").write_text("\n\n".join(["WEBVTT", *cues]))
    clock = write_clock(tmp_path_factory.mktemp("clock"))
    ffmpeg("-i", clock, *words("-c:v mpeg4 -q 3 -bf 2 -c:a pcm_s16le"), videos / "clock.avi")
    (videos / "broken.mp4").write_text("no video")
    compose(shelf / f"{MARKUP}.mp4", [("rocket", 3), ("coins", 3)], (320, 180))
    for path in (videos, shelf):
        videograph.index(path, library=folder / "library", cache=folder / "cache", workers=1)
    shelf.rename(folder / "unplugged")
    return folder


@pytest.fixture
def served(archive, tmp_path):
    """A server on the archive, with its results in `tmp_path / "out"`."""
    places = {name: archive / name for name in ("library", "cache")}
    with serving(open_site(out=tmp_path / "out", **places)) as served:
        yield served


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=browser_path())


@pytest.fixture
def page(browser):
    """A tab. An uncaught error, or anything that the page's policy blocks, fails the test."""
    context, errors = browser.new_context(viewport={"width": 1280, "height": 800}), []
    context.set_default_timeout(60_000)
    page = context.new_page()
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    yield page
    context.close()
    assert not [error for error in errors if "Failed to load resource" not in error]
