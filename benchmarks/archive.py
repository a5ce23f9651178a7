"""What an archive needs: long videos, idle runs, and recovery from being killed.

python -m benchmarks.archive long|idle|recovery
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.timing import LUIGI, VIDEOGRAPH, measure
from videograph.pipeline.media.sample import PHOTOGRAPHS, compose, photograph

_SLIDE_SECONDS, _RATE = 24, 10


def long(folder: Path) -> None:
    """A slide show. A beep, and a white square in the corner, start every second."""
    generator = np.random.default_rng(0)
    for number in range(60):
        left, top = generator.integers(200, size=2)
        picture = photograph(PHOTOGRAPHS[number % len(PHOTOGRAPHS)], (520, 380))
        picture.crop((left, top, left + 320, top + 180)).save(folder / f"{number}.png")
    flash = "drawbox=0:0:4:4:black:fill,drawbox=0:0:4:4:white:fill:enable='lt(mod(t-0.19,1),0.05)'"
    _ffmpeg(
        *("-r", 1 / _SLIDE_SECONDS, "-i", folder / "%d.png", "-f", "lavfi", "-i"),
        r"aevalsrc=sin(6283*t)*lt(mod(t-0.2\,1)\,0.1)/2:s=8000:d=1440",
        *("-vf", f"fps={_RATE},{flash}", "-pix_fmt", "yuv420p"),
        *("-preset", "ultrafast", "-g", 50, "-c:a", "pcm_s16le", folder / "24.mov"),
    )
    _ffmpeg("-stream_loop", 9, "-i", folder / "24.mov", "-c", "copy", folder / "240.mov")
    for minutes in (24, 240):
        places = ["--cache", folder / "cache", "--out", folder]
        timing = measure([*LUIGI, "SummarizeVideo", "--video", folder / f"{minutes}.mov", *places])
        print(f"{minutes} minutes, {timing.seconds / minutes:.2f} s a minute:{timing}", flush=True)

    results = folder / "240.mov.summary"
    starts = [shot["start"] for shot in json.loads((results / "summary.json").read_text())["shots"]]
    print("shots in each half hour:", np.histogram(starts, 8, (0, 240 * 60))[0].tolist())
    tail = ("-sseof", -20, "-i", results / "summary.mp4")
    corner = _ffmpeg(*tail, "-vf", "crop=2:2:0:0,format=gray", "-f", "rawvideo", "-")
    lit = np.flatnonzero(np.diff((np.frombuffer(corner, np.uint8)[::4] > 128) * 1) > 0) + 1
    loud = np.flatnonzero(np.abs(np.frombuffer(_ffmpeg(*tail, "-f", "f32le", "-"), "<f4")) > 0.2)
    gaps = [
        np.abs(loud[np.diff(loud, prepend=-48000) > 9600] / 48000 - f / _RATE).min() for f in lit
    ]
    print(f"sound against picture in the last 20 s: {1000 * max(gaps):.0f} ms at most")
    redo = [
        "--cache",
        folder / "cache",
        "--out",
        folder,
        "--guide",
        "none",
        "--formats",
        "summary.json",
    ]
    timing = measure([VIDEOGRAPH, "summarize", folder / "240.mov", *redo])
    print(f"scoring and selection from features:{timing}")

    query = [VIDEOGRAPH, "find", folder / "240.mov", "a cat", "--cache", folder / "cache"]
    print(f"a new query on these four cached hours:{measure(query)}")


def idle(folder: Path) -> None:
    """10,000 hard links to one clip. One is summarized, and its results are copied to the rest."""
    compose(folder / "clip.mp4", [("coffee", 2)], (160, 90))
    names = [f"{number // 100}/{number}.mp4" for number in range(10_000)]
    for name in names:
        (folder / "videos" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "videos" / name).hardlink_to(folder / "clip.mp4")
    command = _summarize(folder)
    measure([*command, "--include", names[0]])
    for name in names[1:]:
        old, new = (folder / "work" / "out" / f"{video}.summary" for video in (names[0], name))
        shutil.copytree(old, new, copy_function=os.link)
    plan = subprocess.check_output([*map(str, command), "--dry-run"], text=True).strip()
    print(f"{plan}\nwriting the index:{measure(command)}\nnothing to do:{measure(command)}")


def recovery(folder: Path) -> None:
    """The full disk is a tmpfs, so that part needs root."""
    for number in range(2):
        compose(folder / "videos" / f"{number}.mp4", [(name, 2) for name in PHOTOGRAPHS[number::4]])
    command = list(map(str, _summarize(folder)))
    seconds, expected = measure(command).seconds, _results(folder)

    def judge(what: str) -> None:
        orphans = [
            p for p in psutil.process_iter(["cmdline"]) if str(folder) in str(p.info["cmdline"])
        ]
        measure(command)
        same, partial = _results(folder) == expected, list(folder.rglob(".partial*"))
        print(f"{what}: same results {same}, {len(partial)} temporary, {len(orphans)} orphaned")

    def reset() -> None:
        for name in ("cache", "out"):
            shutil.rmtree(folder / "work" / name, ignore_errors=True)

    for delay in sorted(random.Random(n).uniform(0.3, seconds) for n in range(20)):
        reset()
        with suppress(subprocess.TimeoutExpired):
            subprocess.run(
                command, timeout=delay, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
        time.sleep(0.1)
        judge(f"killed at {delay:.1f} s")
    reset()
    subprocess.run(["mount", "-t", "tmpfs", "none", folder / "work"], check=True)
    try:
        for size in ("40k", "400k", "1000k"):
            reset()
            subprocess.run(["mount", "-o", f"remount,size={size}", folder / "work"], check=True)
            status = subprocess.run(command, capture_output=True).returncode
            subprocess.run(["mount", "-o", "remount,size=100m", folder / "work"], check=True)
            judge(f"a disk of {size}, exit {status}")
    finally:
        subprocess.run(["umount", folder / "work"], check=True)


def _summarize(folder: Path) -> list[object]:
    places = ["--cache", folder / "work" / "cache", "--out", folder / "work" / "out"]
    return [VIDEOGRAPH, "summarize", folder / "videos", *places]


def _results(folder: Path) -> dict[Path, bytes]:
    return {
        path: path.read_bytes() for path in (folder / "work" / "out").rglob("*") if path.is_file()
    }


def _ffmpeg(*arguments: object) -> bytes:
    return subprocess.check_output(["ffmpeg", "-v", "error", *map(str, arguments)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["long", "idle", "recovery"])
    with tempfile.TemporaryDirectory() as scratch:
        {"long": long, "idle": idle, "recovery": recovery}[parser.parse_args().part](Path(scratch))
