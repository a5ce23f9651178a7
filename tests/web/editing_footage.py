"""A folder with one video that tells the time and has subtitles, for the tests of editing."""

import shutil

import pytest

import tasks
from tests.media.clock import RATE, words, write_clock
from tests.support import ffmpeg

VIDEO = "videos/day 1/clock.mp4"
SENTENCES = {
    (0.4, 2.0): "The kettle is on the stove.",
    (3.2, 4.8): "Nobody <img src=x> knows why.",
    (6.0, 7.6): "Every café opens at noon.",
    (9.2, 11.2): "That is the end of the story.",
}


def frames_in(spans):
    return [frame for a, b in spans for frame in range(round(a * RATE), round(b * RATE))]


@pytest.fixture(scope="session")
def analysed_clock(tmp_path_factory):
    temporary = tmp_path_factory
    folder = temporary.mktemp("editing")
    (video := folder / VIDEO).parent.mkdir(parents=True)
    ffmpeg("-i", write_clock(temporary.mktemp("clock")), *words("H264"), video)
    cues = [f"00:{a:06.3f} --> 00:{b:06.3f}\n{text}" for (a, b), text in SENTENCES.items()]
    escaped = [cue.replace("<img src=x>", "&lt;img src=x&gt;") for cue in cues]
    video.with_suffix(".vtt").write_text("\n\n".join(["WEBVTT", *escaped]) + "\n")
    tasks.summarize(video, formats="json", cache=folder / "cache", out=temporary.mktemp("out"))
    return folder


@pytest.fixture
def footage(analysed_clock, tmp_path, monkeypatch):
    """The working folder, with the video and its cache. It has no summary yet."""
    shutil.copytree(analysed_clock, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path
