"""How long an edit on the page takes, in the summary of a four-hour talk.

    python -m benchmarks.editing SUBTITLES FOLDER

The subtitles are repeated to fill four hours of a small 25 fps slide show, which is made and
analysed in FOLDER the first time. Each time runs from a key press in Chromium to the frame that
shows the saved result. The CPU times of the server and of the page's main thread are given too,
since other work on the machine does not change them.
"""

import argparse
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Page, sync_playwright

import videograph
from videograph.data.cache.content import hash_file
from videograph.data.captions import read_cues
from videograph.pipeline.exports.webvtt import as_webvtt

SECONDS = 4 * 3600
REPEATS = 15
_BROWSER = shutil.which("chromium") or shutil.which("google-chrome")

# Resolves with the milliseconds from the next key press until its edit is saved and drawn.
_TIMER = """() => { window.timed = new Promise((resolve) => addEventListener("keydown", (key) => {
  const state = document.querySelector(".saved");
  new MutationObserver(() => state.matches(".waiting") || requestAnimationFrame(
    () => setTimeout(() => resolve(performance.now() - key.timeStamp)),
  )).observe(state, { attributes: true });
}, { capture: true, once: true })); }"""


def make_talk(subtitles: Path, video: Path) -> None:
    if not (cues := read_cues(subtitles)):
        sys.exit(f"{subtitles} has no timed cues")
    period = cues[-1].end_seconds + 1
    repeated = [
        replace(cue, start_seconds=cue.start_seconds + shift, end_seconds=cue.end_seconds + shift)
        for shift in (period * round_number for round_number in range(int(SECONDS / period) + 1))
        for cue in cues
    ]
    video.parent.mkdir(parents=True, exist_ok=True)
    video.with_suffix(".vtt").write_text(
        as_webvtt([c for c in repeated if c.end_seconds < SECONDS])
    )
    slides = f"testsrc2=s=96x54:r=1/120:d={SECONDS},fps=25"
    flags = ["-f", "lavfi", "-i", slides, "-preset", "ultrafast", "-pix_fmt", "yuv420p"]
    subprocess.run(["ffmpeg", "-v", "error", *flags, str(video)], check=True)


def measure(page: Page, server: psutil.Process) -> None:
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable")

    def cpu_seconds() -> np.ndarray:
        metrics = {
            m["name"]: m["value"] for m in devtools.send("Performance.getMetrics")["metrics"]
        }
        return np.array([sum(server.cpu_times()[:2]), metrics["ThreadTime"]])

    def timed(name: str, key: str, before: list[str], repeats: int = REPEATS) -> None:
        times, spent = [], np.zeros(2)
        for _ in range(repeats):
            for earlier_key in before:
                page.keyboard.press(earlier_key)
            page.wait_for_timeout(500)
            page.evaluate(_TIMER)
            spent -= cpu_seconds()
            page.keyboard.press(key)
            times.append(page.evaluate("window.timed"))
            spent += cpu_seconds()
        figures = np.median(times), max(times), *(1000 * spent / repeats)
        line = "{}: median {:.0f} ms, worst {:.0f}; CPU in the server {:.0f}, in the page {:.0f}"
        print(line.format(name, *figures))

    timed("Drop a piece", "d", ["ArrowDown"])
    timed("Move an edge", "ArrowLeft", ["ArrowDown", "]"])
    timed("Undo", "Control+z", [])
    page.keyboard.press("t")
    timed("Keep a sentence", "a", ["ArrowDown"] * 3)
    for length in ("5m", "15%", "70%"):
        page.get_by_label("Length").fill(length)
        timed(f"Change the length to {length}", "Enter", [], repeats=1)
    timed(f"Drop one of {page.locator('.pieces li').count()} pieces", "d", ["ArrowDown"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subtitles", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    folder = arguments.folder.absolute()
    video = folder / "videos" / "talk.mp4"
    if not video.exists():
        make_talk(arguments.subtitles, video)
    videograph.summarize(
        video, formats="json", reset=True, cache=folder / "cache", out=folder / "out"
    )

    videograph.index(video, cache=folder / "cache", library=folder / "library")

    flags = [f"--{name}={folder / name}" for name in ("cache", "out", "library")]
    command = [Path(sys.executable).with_name("videograph"), "serve", "--no-browser", *flags]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as p:
        try:
            address = server.stdout.readline().strip()
            page = p.chromium.launch(executable_path=_BROWSER).new_page()
            for name in ("Open, first time", "Open again"):
                page.goto("about:blank")
                started, target = time.monotonic(), f"{address}#/summary/{hash_file(video)}"
                page.goto(target)
                page.locator(".trimmer").wait_for(timeout=120_000)
                print(f"{name}: {time.monotonic() - started:.1f} s")
            counts = (page.locator(rows).count() for rows in (".sentence", ".pieces li"))
            print("{} sentences, {} pieces".format(*counts))
            measure(page, server)
            print(f"Server memory: {server.memory_info().rss / 1e6:.0f} MB")
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
