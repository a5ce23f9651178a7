"""A query's summary and reel hold what is said as well as what is seen."""

import json
import shutil
from pathlib import Path

import pytest

import videograph
from tests.support import ffmpeg

SUBTITLES = """WEBVTT

00:00.200 --> 00:01.800
Welcome to Zanzibar.

00:06.500 --> 00:09.000
The council cut its budget by a third.

00:10.000 --> 00:11.000
Thanks for asking.

00:11.000 --> 00:13.000
My cat never liked it.
"""
OPTIONS = {"cache": "cache", "formats": "json,html", "length": "100%"}


@pytest.fixture(autouse=True)
def subtitled(folder):
    Path("story.vtt").write_text(SUBTITLES)


def shots_in(pattern):
    (path,) = Path("summaries").glob(pattern)
    return json.loads(path.read_text())["shots"]


def seconds_within(shots, start, end):
    return sum(max(0, min(shot["end"], end) - max(shot["start"], start)) for shot in shots)


def test_a_summary_has_the_sentence_unless_speech_is_ignored():
    videograph.summarize("story.mp4", query="spending reductions", **OPTIONS)
    shots = shots_in("*/summary.json")
    assert seconds_within(shots, 6.5, 9) == pytest.approx(2.5)
    assert seconds_within(shots, 0, 20) < 3.1
    assert "cut its budget" in next(Path("summaries").glob("*/report.html")).read_text()

    videograph.summarize("story.mp4", query="spending reductions", ignore_speech=True, **OPTIONS)
    assert shots_in("*/summary.json") == []


def test_a_summary_has_both_kinds():
    videograph.summarize("story.mp4", query="cat", **OPTIONS)
    shots = shots_in("*/summary.json")
    assert seconds_within(shots, 2, 6.12) > 3 and seconds_within(shots, 11, 13) > 1.95
    assert seconds_within(shots, 6.5, 10.9) == 0


def test_a_reel_takes_the_words_from_the_clip_that_has_them_even_over_black():
    Path("clips").mkdir()
    for name in ("story.mp4", "story.vtt"):
        shutil.copy(name, "clips")
    ffmpeg("-ss", 6.2, "-t", 3, "-i", "story.mp4", "-an", "clips/silent.mp4")
    videograph.reel("clips", query='"to Zanzibar"', **OPTIONS)
    (shot,) = shots_in("*/reel.json")
    assert shot["video"].endswith("story.mp4") and shot["start"] <= 0.2 and 1.8 <= shot["end"] < 2.2
