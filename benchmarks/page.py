"""The served page in Chromium: the wait for a first frame in each format, and for a search.

python -m benchmarks.page play VIDEO [--scratch DIR]
python -m benchmarks.page search LIBRARY
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks.timing import VIDEOGRAPH, processor
from videograph.data.library.store import Library
from videograph.pipeline.media.probe import keyframes_before, probe
from videograph.pipeline.preview import Playable, convert_picture, convert_sound
from videograph.tasks.web.server import Server, listening
from videograph.tasks.web.site import open_site
from videograph.tasks.web.videos import Videos

_BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
_ENCODED_SECONDS = 20  # of the video; a long file repeats them
_SPAN_SECONDS = 120  # a long hit, which must start as soon as a short one
_WATCHED_SECONDS = 5
_PLACES = (0.013, 0.277, 0.519, 0.743, 0.961)  # where the spans start, as shares of the file
_PCM = "-c:a pcm_s16le -ar 48000"
# Each file's minutes, which keep it near a gigabyte, and how it is encoded.
_FORMATS = {
    "H.264.mp4": (20, "-c:v libx264 -preset veryfast -c:a aac"),
    "Xvid.avi": (20, "-c:v mpeg4 -b:v 6M -bf 2 -g 250 -c:a libmp3lame"),
    "MPEG-2.mxf": (5, f"-c:v mpeg2video -pix_fmt yuv422p -b:v 35M -g 12 -r 25 {_PCM}"),
    "ProRes.mov": (2, f"-c:v prores -profile:v 1 {_PCM}"),
    "HEVC.mov": (30, "-c:v libx265 -preset ultrafast -x265-params log-level=0 -b:v 5M -c:a aac"),
}
_QUERIES = (
    *("a dog runs on the grass", "someone changes a tyre", "a crowd watches a parade"),
    *("bees in a hive", "a sandwich on a plate", "a man jumps over a wall", "the budget"),
    *("a motorbike in the air", "people dance in a square", "what the remote control costs"),
)
_PLAY = """async ([name, start, end, watched]) => {
  const { spanOf } = await import("./static/shell/media.js");
  const element = document.body.appendChild(document.createElement("div"));
  const player = new SpanPlayer(element, [spanOf(name, start, end)]);
  const clicked = performance.now();
  await player.play();  // which settles when the first frame is painted and the sound is ready
  const shown = performance.now();
  while (player.playing && player.seconds < watched) await new Promise(requestAnimationFrame);
  const stalled = (performance.now() - shown) / 1000 - player.seconds;
  player.pause();
  if (player.problem) throw new Error(player.problem);
  return [(shown - clicked) / 1000, stalled];
}"""


class _UnindexedVideo(Videos):
    """Stands for the library, since indexing hours of footage would take most of the run."""

    def __init__(self, path: Path, library: Library) -> None:
        super().__init__(library)
        info = probe(path)
        origin, _ = keyframes_before(path, info, [0])
        self.video = Playable.of(path, info, info.declared_seconds or 0, origin, ())

    def playable(self, video_id: str) -> Playable:
        return self.video


@contextmanager
def _page() -> Iterator[Page]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=_BROWSER).new_page()


def _ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)


def _long_file(video: Path, name: str, scratch: Path) -> Path:
    minutes, options = _FORMATS[name]
    short, long = scratch / f"short {name}", scratch / name
    if short.suffix == ".mxf":  # FFmpeg repeats a timestamp each time that it loops one
        short = short.with_suffix(".mov")
    if not short.exists():
        _ffmpeg("-i", video, "-t", _ENCODED_SECONDS, *options.split(), short)
    _ffmpeg("-stream_loop", 60 * minutes // _ENCODED_SECONDS - 1, "-i", short, "-c", "copy", long)
    return long


def _cpu_seconds_to_start(video: Playable, start: float) -> float:
    """FFmpeg's work for the first pictures and sound, which other programs' load does not sway."""
    before = os.times()
    if not video.browser_type:
        convert_picture(video.piece(start, start + 0.4), lambda _: None, threading.Event())
        convert_sound(video.piece(start, start + 6), lambda _: None, threading.Event())
    return sum(os.times()[2:4]) - sum(before[2:4])


def _spread(values: list[float]) -> str:
    return f"{statistics.median(values):.2f} s (at most {max(values):.2f})"


def measure_playing(video: Path, scratch: Path) -> None:
    for name in _FORMATS:
        path = _long_file(video, name, scratch)
        site = open_site(library=str(scratch / "library"))
        videos = _UnindexedVideo(path, site.videos.library)
        duration, times = videos.video.clock.duration_seconds, []
        with listening(0) as listener, _page() as page:
            server = Server(replace(site, videos=videos), listener)
            thread = threading.Thread(target=server.run)
            thread.start()
            try:
                for share in _PLACES:
                    page.goto("about:blank")
                    page.goto(f"{server.guard.address}#/library")
                    span = share * duration, min(share * duration + _SPAN_SECONDS, duration)
                    times.append(page.evaluate(_PLAY, ["video", *span, _WATCHED_SECONDS]))
            finally:
                server.should_exit = True
                thread.join()
        work = [_cpu_seconds_to_start(videos.video, share * duration) for share in _PLACES]
        path.unlink()
        first, stalled = map(list, zip(*times, strict=True))
        print(
            f"{name:12}{duration / 60:3.0f} min: first frame {_spread(first)}, "
            f"CPU {_spread(work)}, stalled {_spread(stalled)}, load {os.getloadavg()[0]:.1f}",
            flush=True,
        )


def measure_searching(library: Path) -> None:
    command = [str(VIDEOGRAPH), "serve", "--no-browser", "--library", str(library)]
    with _page() as page, subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None

        def seconds_to_answer(act: Any) -> float:
            started = time.perf_counter()
            act()
            page.wait_for_function("() => document.querySelector('#search:not([aria-busy])')")
            return time.perf_counter() - started

        def search(query: str) -> float:
            page.get_by_role("searchbox").fill(query)
            return seconds_to_answer(lambda: page.keyboard.press("Enter"))

        try:
            address = server.stdout.readline().strip()
            opening = seconds_to_answer(lambda: page.goto(address))
            print(f"{page.inner_text('#count')}: the page opens in {opening:.2f} s")
            print(f"a search at once, while the models load: {search('a red car'):.2f} s")
            before = sum(psutil.Process(server.pid).cpu_times()[:2])
            print(f"a new query, from Enter to the cards: {_spread(list(map(search, _QUERIES)))}")
            work = (sum(psutil.Process(server.pid).cpu_times()[:2]) - before) / len(_QUERIES)
            print(f"the server's CPU for each: {work:.2f} s, load {os.getloadavg()[0]:.1f}")
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["play", "search"])
    parser.add_argument("path", type=Path, help="a video of 20 s or more, or a library")
    parser.add_argument("--scratch", type=Path, help="keeps the short encodings for the next run")
    arguments = parser.parse_args()
    print(processor())
    if arguments.job == "search":
        return measure_searching(arguments.path)
    with tempfile.TemporaryDirectory() as scratch:
        measure_playing(arguments.path, arguments.scratch or Path(scratch))


if __name__ == "__main__":
    main()
