"""Helpers for running our commands and looking at what they make."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from videograph.pipeline.media.toolchain import every_frame_once

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
SHARED = ROOT.parent / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="the benchmark data is absent")


def run(program, *arguments, cwd=None, check=True, **environment):
    command = [BIN / program, *map(str, arguments)]
    env = os.environ | {name: str(value) for name, value in environment.items()}
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=500)
    assert not check or result.returncode == 0, result.stderr
    return result


def ffmpeg(*arguments):
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def every_frame():
    """The output option that neither drops nor repeats frames, in this FFmpeg's spelling."""
    ((name, value),) = every_frame_once().items()
    return f"-{name}", value


def streams_of(path):
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_streams", f"file:{path}"]
    return {s["codec_type"]: s for s in json.loads(subprocess.check_output(command))["streams"]}


def frames_of(path, width=64, height=36):
    raw = ("-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{width}x{height}", "-")
    data = ffmpeg("-i", f"file:{path}", *every_frame(), *raw)
    return np.frombuffer(data, np.uint8).reshape(-1, height, width, 3)


def sound_of(path):
    return np.frombuffer(ffmpeg("-i", f"file:{path}", "-ac", 1, "-f", "f32le", "-"), "<f4")


def snapshot(*folders):
    return {p: p.stat().st_mtime_ns for f in folders for p in Path(f).rglob("*") if p.is_file()}


def stages_added(cache, before):
    added = {path for path, stamp in snapshot(cache).items() if before.get(path) != stamp}
    return {path.relative_to(cache).parts[0] for path in added} - {"hashes", ".lock"}


def summary_of(out, name):
    return json.loads((Path(out) / f"{name}.summary" / "summary.json").read_text())


LUIGI = ("luigi", "--module", "tasks", "SummarizeVideo", "--video")
OURS = ("videograph", "summarize")


def summarize(*flags, video="story.mp4", command=OURS, **options):
    return run(*command, video, "--cache", "cache", *flags, **options)


def assert_refused(result, words):
    lines = result.stderr.splitlines()
    assert result.returncode and not result.stdout and not Path("summaries").exists()
    assert len(lines) == 1 and words in lines[0], result.stderr
