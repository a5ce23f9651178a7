"""Several workers on one folder, with and without `luigid`, and some of them killed."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from luigi.rpc import RemoteScheduler

from tests.support import BIN, LUIGI, snapshot
from tests.tasks.archives import JSON_ONLY, archive, index, leftovers, spy, wait_until
from videograph.models.runtime.cores import usable_cores

FOLDER = ("luigi", "--module", "tasks", "SummarizeFolder", "--folder", "videos")


@pytest.fixture
def start(folder):
    """Starts a named run. It logs each decoding, and then waits while the file NAME.hold exists."""
    hold = f"while test -e {folder}/$RUN.hold; do sleep 0.05; done"
    decoding = f'case "$*" in *pipe:*) echo "$RUN $*" >> {folder}/decoded; {hold};; esac'
    environment = os.environ | {"PATH": spy(folder, "ffmpeg", decoding), "NO_PROXY": "127.0.0.1"}
    Path("decoded").touch()
    started = []

    def start_run(name, program, *arguments):
        Path(f"{name}.hold").touch()
        command = [BIN / program, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(
            subprocess.Popen(command, env=environment | {"RUN": name}, process_group=0, **pipes)
        )
        return started[-1]

    yield start_run
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def decodings(text):
    return Path("decoded").read_text().count(text)


def on(port):
    return "--scheduler-host", "127.0.0.1", "--scheduler-port", port


@pytest.mark.parametrize("is_central", [True, False], ids=["luigid", "cron"])
def test_runs_divide_a_folder_and_finish_a_killed_ones_video(shelf, start, request, is_central):
    shutil.copytree(shelf, "videos")
    Path("videos/bad.mp4").write_text("no video")
    Path("luigi.cfg").write_text("[scheduler]\nworker_disconnect_delay=8\nprune_on_get_work=true\n")
    port = request.getfixturevalue("luigid") if is_central else None
    runs = {}
    for name in ("doomed", "first", "second"):
        flags = (*JSON_ONLY, "--cache", f"{name}-cache", *(on(port) if port else ()))
        runs[name] = start(name, *FOLDER, *flags, "--processes", 1)
        wait_until(lambda name=name: decodings(f"{name} "))
    assert bool(list(Path().glob("summaries/.partial*.lock"))) != is_central
    os.killpg(runs.pop("doomed").pid, signal.SIGKILL)
    for name in runs:
        Path(f"{name}.hold").unlink()
    said = [run.communicate(timeout=200)[1] for run in runs.values()]

    assert all(run.returncode == 1 for run in runs.values())
    assert all("5 done, 0 unchanged, 1 failed" in text and "Traceback" not in text for text in said)
    assert "0 of 6 videos done, now '1.mp4'" in said[0] and " left\n" in "".join(said)
    assert [video.get("duration") for video in index().values()] == [2, 2.2, 2.4, 2.6, 2.8, None]
    assert [decodings(f"/{number}.mp4") for number in range(5)] == [2, 1, 1, 1, 1]
    assert not list(Path("summaries").rglob(".partial*"))
    if port:
        listed = RemoteScheduler(f"http://127.0.0.1:{port}").task_list().values()
        jobs = {
            task["params"]["video"]: task["status"] for task in listed if task["name"] == "VideoJob"
        }
        assert jobs == {f"{number}.mp4": "DONE" for number in range(5)} | {"bad.mp4": "FAILED"}


@pytest.mark.parametrize("other_length", ["1s", "2s"])
def test_overlapping_runs_on_one_video_both_succeed(shelf, start, luigid, other_length):
    common = (*LUIGI, shelf / "4.mp4", "--cache", "cache", "--json", *on(luigid))
    runs = [start("first", *common, "--length", "1s")]
    wait_until(lambda: decodings("first "))
    runs.append(start("second", *common, "--length", other_length))
    scheduler = RemoteScheduler(f"http://127.0.0.1:{luigid}")
    wait_until(lambda: len(scheduler.task_list("RUNNING", search="SampleFrames")) == 2)
    Path("first.hold").unlink()
    durations = [json.loads(run.communicate(timeout=200)[0])["duration"] for run in runs]
    assert [run.returncode for run in runs] == [0, 0] and decodings("/4.mp4") == 1
    assert durations == pytest.approx([1, float(other_length[0])], rel=0.1)


def test_a_video_that_kills_its_workers_is_not_done_and_blocks_nothing(folder, shelf):
    Path("videos").mkdir()
    for name in ("0.mp4", "1.mp4", "2.mp4"):
        shutil.copy(shelf / name, "videos")
    archive(*JSON_ONLY)
    before = snapshot("summaries")
    path = spy(folder, "ffprobe", 'case "$*" in *0.mp4*) kill -9 $PPID;; esac')
    result = archive(*JSON_ONLY, "--force", "--workers", 2, check=False, PATH=path)
    assert result.returncode == 1 and "2 done, 0 unchanged, 1 failed" in result.stderr
    assert "killed" in index()["0.mp4"]["cause"]
    redone = {p.parent.name for p, stamp in snapshot("summaries").items() if before.get(p) != stamp}
    assert {name for name in redone if ".mp4" in name} == {"1.mp4.summary", "2.mp4.summary"}
    assert archive(*JSON_ONLY).returncode == 0 and not leftovers()


@pytest.mark.parametrize(("with_large", "workers"), [(False, 2), (True, 1)])
def test_two_workers_take_a_folder_unless_one_video_outweighs_the_rest(folder, with_large, workers):
    (folder / "videos").mkdir()
    for number in range(20):  # each is refused after one call of ffprobe
        (folder / "videos" / f"{number}.mp4").write_text(f"{number:02}" * 100)
    if with_large:
        shutil.copy("story.mp4", "videos")
    calling = f'case "$*" in *.mp4*) echo $PPID >> {folder}/callers; sleep 0.1;; esac'
    result = archive(
        *JSON_ONLY, "--device", "cpu", check=False, PATH=spy(folder, "ffprobe", calling)
    )
    assert f"{int(with_large)} done, 0 unchanged, 20 failed" in result.stderr
    callers = (folder / "callers").read_text().split()
    assert len(callers) == 20 and len(set(callers)) == min(workers, usable_cores())
