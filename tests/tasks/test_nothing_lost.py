"""What a person did, and what is finished, outlasts every later run."""

import json
import os
import shutil
import stat
from pathlib import Path

import pytest

import videograph
from tests.support import ffmpeg, frames_of, snapshot, sound_of, stages_added, summary_of
from tests.tasks.archives import JSON_ONLY, archive, index
from videograph.data import volumes
from videograph.data.cache import content
from videograph.data.cache.entries import Entry
from videograph.models.runtime import checkpoint
from videograph.models.runtime.backend import Backend
from videograph.tasks.stages import base

RESULTS = Path("summaries/a.mp4.summary")


def summarize(path="videos", **options):
    return videograph.summarize(path, **{"cache": "cache", "formats": ["summary.json"]} | options)


def statuses(result):
    return [video.status for video in result.videos]


def seconds_shown(name, start, end):
    shots = summary_of("summaries", name)["shots"]
    return sum(max(0, min(end, shot["end"]) - max(start, shot["start"])) for shot in shots)


def test_corrections_last_until_they_are_reset(videos):
    summarize()
    summarize("videos/deep/a.mp4", keep=[(0, 6)])
    cron = archive(*JSON_ONLY)
    assert "'deep/a.mp4' follows your corrections: keep 0:00.0-0:06.0" in cron.stderr
    assert seconds_shown("deep/a.mp4", 0, 6) == 6 and seconds_shown("a.mp4", 0, 2) == 0
    assert index()["deep/a.mp4"]["summary_duration"] == 6

    for options in ({"length": "10s"}, {"force": True, "include": ["deep"], "length": "9s"}):
        summarize(**options)
        assert seconds_shown("deep/a.mp4", 0, 6) == pytest.approx(6)
    later = summarize("videos/deep/a.mp4", drop=[(1, 3)])
    assert "keep 0:00.0-0:01.0, 0:03.0-0:06.0; drop 0:01.0-0:03.0" in later.notices[0]
    assert seconds_shown("deep/a.mp4", 0, 20) == pytest.approx(4)

    with pytest.raises(videograph.InputError, match="after the video's end"):
        summarize("videos/deep/a.mp4", keep=[(50, 60)])
    assert summarize("videos/deep/a.mp4").notices == later.notices
    assert not summarize("videos/deep/a.mp4", reset=True).notices
    assert seconds_shown("deep/a.mp4", 0, 2) == 0


def test_a_chosen_sound_track_lasts(folder):
    silence = ("-f", "lavfi", "-i", "anullsrc=d=3", "-map", "0:v", "-map", "0:a", "-map", "1")
    Path("videos").mkdir()
    ffmpeg("-i", "story.mp4", *silence, "-t", 3, "-c:v", "copy", "videos/a.mp4")
    summarize("videos/a.mp4", audio_track=2)
    summarize(formats=["summary.mp4"], length="2s")
    assert abs(sound_of(RESULTS / "summary.mp4")).max() < 1e-3


def test_a_query_has_its_own_results_and_index(videos):
    summarize(formats=["summary.mp4"], include=["deep"])
    before = snapshot("summaries")
    asked = summarize(
        formats=["summary.mp4", "summary.json"], include=["deep"], query="A football stadium"
    )
    assert before.items() <= snapshot("summaries").items()
    results = asked.videos[0].results
    assert results.parent.name == "deep" and results.name.startswith("a.mp4.a-football-stadium-")
    assert json.loads((results / "summary.json").read_text())["shots"] == []
    assert asked.index.name.startswith("index.a-football-stadium-")


def test_namesakes_never_replace_each_other(folder, shelf):
    for card, video in (("card1", "0.mp4"), ("card2", "1.mp4"), ("backup", "1.mp4")):
        Path(card).mkdir()
        shutil.copy(shelf / video, f"{card}/C0001.MP4")
    first, second = (summarize(f"{card}/C0001.MP4", keep=[(0, 1)]) for card in ("card1", "card2"))
    paths = [result.files["summary.json"] for result in (first, second)]
    assert [json.loads(path.read_text())["video"]["duration"] for path in paths] == [2, 2.2]
    assert summarize("backup/C0001.MP4").files == second.files  # the same content

    for card in ("card1", "card2", "card1"):
        summarize(card)
    rows = json.loads(Path("summaries/index.json").read_text())["videos"]
    assert [(row["duration"], row.get("folder")) for row in rows] == [
        (2, None),
        (2.2, str(folder / "card2")),
    ]
    before = snapshot("summaries")
    assert [statuses(summarize(card)) for card in ("card2", "card1")] == [["unchanged"]] * 2
    assert snapshot("summaries") == before

    shutil.rmtree(paths[0].parent)  # the usual name is free again, and card2 keeps its own
    assert summarize("card2/C0001.MP4").files == second.files


def test_new_content_sets_corrections_aside(folder, shelf):
    shutil.copy("story.mp4", "a.mp4")
    summarize("a.mp4", keep=[(10, 16)])
    shutil.copy(shelf / "0.mp4", "a.mp4")
    (notice,) = summarize("a.mp4").notices
    assert "set aside" in notice and "0:10.0-0:16.0" in notice
    assert summary_of("summaries", "a.mp4")["video"]["duration"] == 2
    shutil.copy("story.mp4", "a.mp4")
    summarize("a.mp4")
    assert seconds_shown("a.mp4", 10, 16) == pytest.approx(6)


def test_a_new_cut_remakes_our_files_and_keeps_edited_ones(videos):
    summarize("videos/a.mp4", formats=["all"], length="8s")
    chapters, storyboard = RESULTS / "chapters.vtt", RESULTS / "storyboard.jpg"
    renamed = chapters.read_text().swapcase()  # of the same size
    chapters.write_text(renamed)
    storyboard.unlink()
    (RESULTS / "clips" / "notes.txt").write_text("mine")
    before = snapshot(RESULTS)

    result = summarize("videos/a.mp4", keep=[(7, 9)], length="2s")
    assert chapters.read_text() == renamed and f"{chapters}', which was edited" in result.notices[1]
    after = snapshot(RESULTS)
    untouched = {path.name for path in after if after[path] == before[path]}
    assert untouched == {"chapters.vtt", "notes.txt"} and not storyboard.exists()
    assert [path.name for path in RESULTS.glob("clips/*.mp4")] == ["shot-001.mp4"]
    assert len(frames_of(RESULTS / "summary.mp4")) == 50
    assert "00:00:07:00 00:00:09:00" in (RESULTS / "summary.edl").read_text()

    summarize(formats=["chapters.vtt"], include=["a.mp4"], exclude=["deep"], length="3s")
    assert chapters.read_text() == renamed
    chapters.unlink()
    assert len(summarize("videos/a.mp4", formats=["chapters.vtt"]).notices) == 1
    assert chapters.read_text().startswith("WEBVTT")


def test_a_file_that_we_never_wrote_is_kept(videos):
    summarize("videos/a.mp4")
    (RESULTS / "chapters.vtt").write_text("WEBVTT mine")
    assert "edited by hand" in summarize("videos/a.mp4", formats=["chapters.vtt"]).notices[0]
    assert (RESULTS / "chapters.vtt").read_text() == "WEBVTT mine"


def test_the_index_keeps_what_a_run_did_not_look_at(folder, videos):
    Path("drive").mkdir()
    shutil.copy("story.mp4", "drive/b.mp4")
    (videos / "linked").symlink_to(folder / "drive")
    summarize()
    whole = index()
    assert len(whole) == 4
    summarize(include=["*.mov"])
    assert index() == whole

    Path("drive").rename("unplugged")
    with pytest.raises(videograph.InputError, match=r"linked' is absent"):
        summarize()
    assert whole.items() <= index().items()
    Path("unplugged").rename("drive")

    videos.rename("unplugged")
    videos.mkdir()
    result = archive(*JSON_ONLY, check=False)
    assert result.returncode == 1 and "is absent" in result.stderr
    assert whole.items() <= index().items()

    Path("unplugged").replace(videos)
    (videos / "deep" / "a.mp4").unlink()
    assert statuses(summarize()) == ["unchanged"] * 3
    assert list(index()) == ["a.MOV", "a.mp4", "linked/b.mp4"]


@pytest.mark.parametrize("unplugged", [True, False], ids=["unplugged", "swapped"])
def test_volumes_are_told_apart(folder, videos, shelf, monkeypatch, unplugged):
    """Mounting needs root, so the card's volume is a stand-in."""
    slot, card = videos / "deep", ["first"]
    is_mount, mount_at = os.path.ismount, volumes._mount_at
    monkeypatch.setattr(
        os.path, "ismount", lambda path: is_mount(path) or (card[0] and path == slot)
    )
    monkeypatch.setattr(
        volumes,
        "_mount_at",
        lambda at, *stat: volumes.Mount(card[0], at) if at == slot else mount_at(at),
    )
    shutil.copy("story.mp4", slot / "b.mp4")
    summarize()
    before = snapshot("summaries/deep")
    for video in slot.iterdir():
        video.unlink()
    card[0] = "" if unplugged else "second"
    if unplugged:
        with pytest.raises(videograph.InputError, match=r"deep' is absent"):
            summarize()
    else:
        shutil.copy(shelf / "0.mp4", slot / "a.mp4")
        assert statuses(summarize()) == ["unchanged", "unchanged", "done"]
    rows = json.loads(Path("summaries/index.json").read_text())["videos"]
    assert len(rows) == 5 - unplugged and before.items() <= snapshot("summaries/deep").items()


def test_finished_work_stays_finished(folder, videos, monkeypatch):
    formats = ["summary.json", "summary.edl"]
    summarize(formats=formats)
    results, cache = snapshot("summaries"), snapshot(folder / "cache")
    Path("link").symlink_to("videos")
    with monkeypatch.context() as patch:
        patch.delattr(content, "hash_file")
        for spelling in ("link", "videos/deep/..", videos):
            assert statuses(summarize(spelling, formats=formats)) == ["unchanged"] * 3
        assert snapshot("summaries") == results

        videos.rename("remounted")
        assert statuses(summarize("remounted")) == ["unchanged"] * 3
        assert list(index()) == ["a.MOV", "a.mp4", "deep/a.mp4"]
    summarize("remounted", formats=formats)
    assert "remounted/a.mp4" in (RESULTS / "summary.edl").read_text()
    assert snapshot(RESULTS)[RESULTS / "summary.json"] == results[RESULTS / "summary.json"]

    Path("remounted/a.mp4").touch()
    assert statuses(summarize("remounted")) == ["unchanged"] * 3

    other = Backend(
        "cpu", "int8" if base.backend_for("auto", "auto").precision == "fp32" else "fp32"
    )
    monkeypatch.setattr(base, "backend_for", lambda *_: other)
    assert statuses(summarize("remounted")) == ["unchanged"] * 3
    planned = summarize("remounted/a.mp4", length="7s", dry_run=True).would_do
    assert planned[:2] == ["selection", "summary.json"]
    assert stages_added(folder / "cache", cache) <= {"selection"}


def test_the_api_prunes_only_when_it_is_given_a_limit(folder):
    huge = Entry(folder / "cache", "frames", 32 * "a").path
    huge.parent.mkdir(exist_ok=True)
    with huge.open("wb") as file:
        file.truncate(21 * 10**9)  # it takes no room
    os.utime(huge, (0, 0))
    summarize("story.mp4")
    assert huge.exists()
    summarize("story.mp4", length="5s", cache_limit="20GB")
    assert not huge.exists()


def test_nothing_is_more_readable_than_its_video(folder, videos):
    def modes(*folders):
        return {stat.S_IMODE(path.stat().st_mode) for path in snapshot(*folders)}

    Path("private").mkdir()
    ffmpeg("-i", "story.mp4", "-ss", 2, "-t", 3, "-s", "160x90", "private/cat.mp4")
    Path("private/cat.mp4").chmod(0o600)
    summarize("private", formats=["all"], cache="own/cache", out="own/out")
    assert videograph.find(
        "private", "a cat", cache="own/cache", clips="own/clips", page="own/page"
    )
    assert modes("own") == {0o600} and list(Path("own/cache/pictures").iterdir())

    umask = os.umask(0o022)
    try:
        summarize("videos/a.mp4")
    finally:
        os.umask(umask)
    assert modes("summaries") == {0o644}
    Path("videos/a.mp4").chmod(0o640)
    summarize("videos/a.mp4")
    assert modes("summaries", "cache/pictures", "cache/frames") == {0o640}


def test_a_new_network_version_redoes_the_scores(folder, monkeypatch):
    summarize("story.mp4")
    monkeypatch.setattr(checkpoint, "_NETWORK_VERSION", 99)
    stale = summarize("story.mp4", dry_run=True).would_do
    assert {"scores", "selection", "summary.json"} <= set(stale) and "frames" not in stale
