"""Helpers for the tests of folder runs."""

import json
import os
import shutil
import time
from pathlib import Path

from tests.support import summarize

JSON_ONLY = ("--formats", "summary.json")


def archive(*flags, **options):
    return summarize(*flags, video="videos", **options)


def index():
    listed = json.loads(Path("summaries/index.json").read_text())["videos"]
    return {video["path"]: video for video in listed}


def leftovers():
    return list(Path().rglob(".partial*"))


def spy(folder, name, script):
    """Puts a shell script in front of one of FFmpeg's programs, and gives the PATH for it."""
    (folder / "bin").mkdir(exist_ok=True)
    (folder / "bin" / name).write_text(f'#!/bin/sh\n{script}\nexec {shutil.which(name)} "$@"\n')
    (folder / "bin" / name).chmod(0o755)
    return f"{folder / 'bin'}:{os.environ['PATH']}"


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
