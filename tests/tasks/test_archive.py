"""Folder runs: from cron, side by side, and with things going wrong."""

import json
import os
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import (
    BIN,
    OURS,
    assert_refused,
    run,
    snapshot,
    stages_added,
    summarize,
    summary_of,
)
from tests.tasks.archives import JSON_ONLY, archive, index, leftovers, spy
from videograph.pipeline.media.sample import compose


def test_only_new_or_changed_work_is_done(folder, videos):
    (videos / "loop").symlink_to(videos)
    shutil.copy("story.mp4", videos / ".hidden.mp4")
    inside = ("--out", "videos/results")
    assert archive(*inside).stdout.startswith("3 done, 0 unchanged, 0 failed\n")
    before = snapshot(videos / "results", "cache")
    again = archive(*inside)
    assert (again.stdout, again.stderr) == ("", "") and snapshot(
        videos / "results", "cache"
    ) == before

    compose(videos / "deep" / "a.mp4", [("coins", 2)], (160, 90))
    (videos / "results" / "a.mp4.summary" / "summary.mp4").unlink()
    before = snapshot(videos / "results", "cache")
    assert archive(*inside, "--dry-run").stdout == "a.mp4\ndeep/a.mp4\n2 of 3 would be done.\n"
    assert snapshot(videos / "results", "cache") == before
    assert archive(*inside).stdout.startswith("2 done, 1 unchanged, 0 failed\n")
    durations = [
        summary_of(videos / "results", n)["video"]["duration"] for n in ("a.MOV", "deep/a.mp4")
    ]
    assert durations == [20, 2]

    before = snapshot(folder / "cache")
    assert archive(*inside, "--length", "1s", *JSON_ONLY).stdout.startswith("3 done")
    assert stages_added(folder / "cache", before) == {"selection"}
    before = snapshot(folder / "cache")
    assert archive(*inside, *JSON_ONLY, "--force", "--include", "deep").stdout.startswith("1 done")
    assert {"frames", "regions", "scores"} <= stages_added(folder / "cache", before)


def test_an_empty_folder_is_nothing_to_do(folder):
    (folder / "videos").mkdir()
    assert archive().stdout == "" and index() == {}


def test_an_absent_folder_is_one_line(folder):
    command = ("luigi", "--module", "tasks", "SummarizeFolder", "--folder")
    assert_refused(summarize(video="absent", command=command, check=False), "is not a folder")


def test_cron_with_a_config_file_and_nothing_else(folder, videos):
    settings = 'length = "25%"\nout = "summaries"\ncache = "cache"\nexclude = ["*.mov"]\n'
    (folder / "cron.toml").write_text(settings + 'formats = ["summary.json"]\nworkers = 2\n')
    command = [BIN / "videograph", "summarize", videos, "--config", folder / "cron.toml"]
    models = {k: v for k, v in os.environ.items() if k in ("XDG_CACHE_HOME", "VIDEOGRAPH_MODELS")}
    environment = models | {"HOME": str(Path.home()), "HF_HUB_OFFLINE": "1"}
    subprocess.run(command, cwd="/", env=environment, stdin=subprocess.DEVNULL, check=True)
    assert list(index()) == ["a.mp4", "deep/a.mp4"]
    assert (
        4.5 <= index()["a.mp4"]["summary_duration"] <= 5 and "cat" in index()["a.mp4"]["keywords"]
    )

    luigi = ("luigi", "--module", "tasks", "SummarizeFolder", "--folder", "videos")
    assert run(*luigi, VIDEOGRAPH_CONFIG="cron.toml").stdout == ""
    (folder / "cron.toml").write_text("lenght = '1s'")
    assert "'lenght', which is unknown" in archive("--config", "cron.toml", check=False).stderr


def test_bad_files_stop_nothing_and_are_not_decoded_again(folder, videos):
    (videos / "0 text.mp4").write_text("no video")
    (videos / "gone.mp4").symlink_to("nowhere")
    whole = folder / "whole.mkv"
    subprocess.run(["ffmpeg", "-v", "error", "-i", "story.mp4", "-c", "copy", whole], check=True)
    (videos / "cut.mkv").write_bytes(whole.read_bytes()[: whole.stat().st_size // 3])
    path = spy(folder, "ffprobe", f'echo "$@" >> {folder}/probed')
    for counts in ("4 done, 0 unchanged, 2 failed", "0 done, 4 unchanged, 2 failed"):
        result = archive(check=False, PATH=path)
        assert result.returncode == 1 and counts in result.stderr
    assert (folder / "probed").read_text().count("0 text.mp4") == 1
    assert "is not a video" in index()["0 text.mp4"]["cause"]
    assert "of 20.0 s could be read" in index()["cut.mkv"]["damage"]
    assert summary_of("summaries", "cut.mkv")["video"]["damage"]

    shutil.copy("story.mp4", videos / "0 text.mp4")
    (videos / "gone.mp4").unlink()
    assert archive().stdout.startswith("1 done, 4 unchanged, 0 failed")


def test_a_full_disk_a_hang_and_a_changing_file_are_retried(folder, shelf):
    (folder / "videos").mkdir()
    shutil.copy(shelf / "1.mp4", "videos")

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    command = [BIN / OURS[0], OURS[1], "videos", "--cache", "cache"]
    assert subprocess.run(command, preexec_fn=small_disk, capture_output=True).returncode == 1
    assert "File too large" in index()["1.mp4"]["cause"]

    hung = {
        "PATH": spy(folder, "ffmpeg", 'case "$*" in *1.mp4*) exec sleep 60;; esac'),
        "VIDEOGRAPH_FFMPEG_TIMEOUT": 1,
    }
    archive(check=False, **hung)
    assert "it hung" in index()["1.mp4"]["cause"]

    before = snapshot(folder / "cache")
    archive(
        check=False,
        PATH=spy(
            folder, "ffmpeg", f'case "$*" in *1.mp4*) cp {shelf}/2.mp4 {folder}/videos/1.mp4;; esac'
        ),
    )
    assert "changed while it was read" in json.dumps(index()) and not leftovers()
    assert not stages_added(folder / "cache", before)

    archive()
    assert index()["1.mp4"]["duration"] == 2.4


@pytest.mark.parametrize("program", ["ffmpeg", "ffprobe"])
def test_a_broken_ffmpeg_stops_the_run_and_blames_no_video(folder, shelf, program):
    (folder / "videos").mkdir()
    for name in ("0.mp4", "1.mp4"):
        shutil.copy(shelf / name, "videos")
    lost_library = 'echo "error while loading shared libraries: libx.so" >&2; exit 127'
    from_the_start, part_way = lost_library, f'case "$*" in *.mp4*) {lost_library};; esac'
    for script in (from_the_start, part_way):
        result = archive("--quiet", check=False, PATH=spy(folder, program, script))
        assert result.returncode == 1 and result.stderr.count("libx.so") == 1
        assert not Path("summaries/.failures").exists()
    assert {video["status"] for video in index().values()} == {"waiting"}
    assert archive(*JSON_ONLY).stdout.startswith("2 done, 0 unchanged, 0 failed")


def test_pruning_spares_other_files_and_finished_summaries(folder, videos):
    def cache(*flags):
        return run("videograph", "cache", "--cache", "cache", *flags).stdout

    archive(*JSON_ONLY)
    (folder / "cache" / "frames" / "notes.txt").write_text("mine")
    assert "pictures" in cache() and "Freed 0 B" in cache("--older-than", "30d")
    size = sum(path.stat().st_size for path in snapshot("cache"))
    left = cache("--max-size", f"{size - 500_000}B")
    assert "pictures" not in left and "regions" in left

    before = snapshot(folder / "cache")
    archive(*JSON_ONLY, "--length", "5s")  # which needs no pictures
    assert stages_added(folder / "cache", before) == {"selection"}
    cache("--max-size", "0")
    assert [path.name for path in snapshot("cache")] == ["notes.txt"]
    assert archive(*JSON_ONLY, "--length", "5s").stdout == ""


def test_damaged_entries_are_rebuilt_and_the_cap_holds(folder):
    summarize(*JSON_ONLY)
    expected = summary_of("summaries", "story.mp4")
    shutil.rmtree("summaries")
    for stage, spoil in (("regions", "middle"), ("scores", "end"), ("pictures", "middle")):
        (path,) = snapshot(f"cache/{stage}")
        content = path.read_bytes()
        half = len(content) // 2
        path.write_bytes(
            content[:half] + (bytes(999) + content[half + 999 :]) * (spoil == "middle")
        )
    summarize(*JSON_ONLY, "--cache-limit", "100KB")
    assert summary_of("summaries", "story.mp4") == expected
    assert sum(path.stat().st_size for path in snapshot("cache")) <= 100_000
