"""The exports other than pages, and the options that change them."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support import (
    ffmpeg,
    frames_of,
    snapshot,
    sound_of,
    stages_added,
    summarize,
    summary_of,
)


def test_every_format(folder):
    summary = json.loads(summarize("--formats", "all", "--length", "40%", "--json").stdout)
    files = {name: Path(path) for name, path in summary["files"].items()}
    lengths = [shot["end"] - shot["start"] for shot in summary["shots"]]
    assert len(files) == 9 and all(path.exists() for path in files.values())
    assert Image.open(files["storyboard.jpg"]).width > 2 * 384
    clips = sorted(files["clips"].iterdir())
    assert [len(frames_of(clip)) for clip in clips] == [round(25 * length) for length in lengths]

    command = ["ffprobe", "-v", "error", "-of", "json", "-show_chapters", files["summary.mp4"]]
    marks = json.loads(subprocess.check_output(command))["chapters"]
    assert [float(mark["end_time"]) for mark in marks] == pytest.approx(
        np.cumsum(lengths), abs=2e-3
    )
    assert any("cat" in mark["tags"]["title"].lower() for mark in marks)
    cues = ffmpeg("-i", files["chapters.vtt"], "-f", "srt", "-").decode()
    assert re.search(r"00:00:09,480 --> 00:00:13,680\s+.*(?i:coffee|cup|spoon)", cues)

    (files["clips"] / "my edit.mp4").touch()
    summarize("--formats", "clips", "--length", "2s")
    assert sorted(path.name for path in files["clips"].iterdir()) == ["my edit.mp4", "shot-001.mp4"]


def test_corrections_rerun_only_selection_and_export(folder):
    before = snapshot(folder / "cache")
    summarize("--length", "5s", "--keep", "0:00-0:01", "--drop", "2-14", "--drop", "17-17.8")
    assert stages_added(folder / "cache", before) == {"selection"}
    first, *rest = summary_of("summaries", "story.mp4")["shots"]
    assert (first["start"], first["end"]) == (0, 1) and rest
    assert all(14 <= shot["start"] < shot["end"] <= 17 or shot["start"] >= 17.8 for shot in rest)
    for flags, words in (
        (("--keep", "5-9", "--drop", "8-10"), "overlap"),
        (("--keep", "9-5"), "not a time range"),
        (("--keep", "1:00-1:10"), "after the video's end"),
        (("--drop", "0-20"), "leaves nothing"),
        (("--audio-track", "2"), "the video has 1"),
    ):
        result = summarize(*flags, "--quiet", check=False)
        assert result.returncode and words in result.stderr and result.stderr.count("\n") == 1


def test_another_sound_track(folder):
    silence = ("-f", "lavfi", "-i", "anullsrc=d=3", "-map", 0, "-map", 1, "-t", 3)
    ffmpeg("-ss", 3, "-i", "story.mp4", *silence, "two.mkv")
    peaks = []
    for flags in ((), ("--audio-track", 2)):
        summarize("--length", "2s", *flags, video="two.mkv")
        peaks.append(np.abs(sound_of("summaries/two.mkv.summary/summary.mp4")).max())
    assert peaks[0] > 0.05 > 100 * peaks[1]
