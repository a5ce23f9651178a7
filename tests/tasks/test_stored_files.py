"""What users stored with release 0.1.0 (commit 081482d) still opens.

That release wrote all of stored-0.1.0.tar.xz, from 9 s of test patterns: a folder run at 2 s, then
by hand corrected.mp4 (--length 4s --keep 3.5-5.5 --drop 0-3) and asked.mp4 (--query), a search
with clips, a run on blamed.mp4 with a broken ffprobe, and a tiny checkpoint of each model.
"""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest

import tasks
from tests.support import frames_of, snapshot, summary_of
from tests.tasks.archives import index
from videograph.data.cache.content import stat_signature
from videograph.data.cache.entries import Entry
from videograph.data.cache.eviction import cached_files
from videograph.data.cache.pictures import read_pictures
from videograph.data.records.search import Moments, Ranking
from videograph.data.records.summary import Scores, Selection
from videograph.data.records.video import Timeline, VideoInfo
from videograph.data.records.vision import FrameEmbeddings, Keywords, Regions, Shots, TextEmbeddings

QUERY = "colour bars of a television test card"
RECORDS = {
    "probe": VideoInfo,
    "frames": Timeline,
    "regions": Regions,
    "glances": FrameEmbeddings,
    "embeddings": FrameEmbeddings,
    "keywords": Keywords,
    "words": TextEmbeddings,
    "texts": TextEmbeddings,
    "shots": Shots,
    "scores": Scores,
    "selection": Selection,
    "moments": Moments,
    "matches": Ranking,
}


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("stored-0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def spans(name):
    return [(shot["start"], shot["end"]) for shot in summary_of("summaries", name)["shots"]]


def test_every_cache_entry_opens_whole():
    files = [file for file in cached_files(Path("cache")) if file.stage != "hashes"]
    assert {file.stage for file in files} == {*RECORDS, "pictures"}
    entries = [Entry(Path("cache"), file.stage, file.path.name[:32]) for file in files]
    loaded = {
        entry.stage: entry.load(RECORDS[entry.stage]) for entry in entries if entry.stage in RECORDS
    }
    assert loaded["frames"].cut_seconds.tolist() == [3, 6] and loaded["probe"].width == 96
    assert loaded["embeddings"].per_sample().shape == (18, 512) and not loaded["probe"].sound
    (pictures,) = (entry for entry in entries if entry.stage == "pictures")
    assert len(list(read_pictures(pictures, np.arange(18), 224))) == 18


def test_a_folder_run_keeps_what_was_made_by_hand():
    corrected, asked = spans("corrected.mp4"), snapshot("summaries/asked.mp4.summary")
    chapters = Path("summaries/plain.mp4.summary/chapters.vtt")
    chapters.write_text(renamed := chapters.read_text().replace("1\n", "Opening\n"))
    (verdict,) = Path("summaries/.failures").iterdir()
    failure = json.loads(verdict.read_text())
    failure["mark"][1] = stat_signature(Path("videos/blamed.mp4").stat())  # as before unpacking
    verdict.write_text(json.dumps(failure))

    result = tasks.summarize("videos", length="6s", cache="cache")
    assert [video.status for video in result.videos] == ["done"] * 4
    assert [video["results"] for video in index().values()] == [f"{n}.summary" for n in index()]
    assert spans("corrected.mp4") == corrected and "--reset" in result.notices[0]
    video = frames_of("summaries/corrected.mp4.summary/summary.mp4")
    assert len(video) == round(10 * np.diff(corrected).sum())
    assert 5.4 <= index()["plain.mp4"]["summary_duration"] <= 6 and chapters.read_text() == renamed
    assert len(list(Path("summaries/plain.mp4.summary/clips").iterdir())) == len(spans("plain.mp4"))
    (moved,) = Path("summaries").glob("asked.mp4.colour-bars-*.summary")
    assert sorted(snapshot(moved).values()) == sorted(asked.values())

    tasks.summarize("videos/corrected.mp4", length="2s", reset=True, cache="cache")
    assert np.diff(spans("corrected.mp4")).sum() <= 2.001


def test_another_video_of_the_same_name_replaces_nothing():
    before = snapshot("summaries")
    shutil.copy("videos/blamed.mp4", "corrected.mp4")
    result = tasks.summarize("corrected.mp4", cache="cache", formats=["summary.json"])
    assert result.duration_seconds == 1 and before.items() <= snapshot("summaries").items()


def test_its_checkpoints_and_clips_are_used():
    options = {"cache": "cache", "out": "new", "formats": ["summary.json"]}
    result = tasks.summarize("videos/plain.mp4", checkpoint="summary.safetensors", **options)
    assert len(result.scores) == 18 and np.ptp(result.scores) > 0
    tasks.find("videos/plain.mp4", QUERY, checkpoint="moments.safetensors", cache="cache")

    clips = snapshot("clips")
    found = tasks.find("videos/plain.mp4", QUERY, clips="clips", cache="cache")
    earlier = json.loads(Path("found.json").read_text())["moments"]
    assert (found[0].start_seconds, found[0].end_seconds) in [
        (m["start"], m["end"]) for m in earlier
    ]
    assert clips.keys() < snapshot("clips").keys()
