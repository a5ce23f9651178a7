"""Jobs in child processes: their results and errors, and that nothing outlives them."""

import os
import signal
import subprocess
import sys
import time
from importlib import import_module

import pytest

from tests.web.serving import is_running, wait_until
from videograph.tasks.web import jobs as job_module
from videograph.tasks.web.errors import ConflictError
from videograph.tasks.web.jobs import Jobs

WORK = """
import os, signal, subprocess, time
from pathlib import Path
from videograph.data.errors import InputError

def echo(text):
    print("a stray line")
    return {"said": text}

def refuse():
    raise InputError("the disk is full; free some space")

def vanish():
    os.kill(os.getpid(), signal.SIGKILL)

def linger(folder, is_stubborn=False):
    if is_stubborn:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    helper = subprocess.Popen(["sleep", "600"])
    try:
        Path(folder, "draft").write_text(f"{os.getpid()} {helper.pid}")
        Path(folder, "draft").rename(Path(folder, "pids"))
        time.sleep(600)
    finally:
        Path(folder, "cleaned").touch()
"""


@pytest.fixture
def work(tmp_path, monkeypatch):
    (tmp_path / "some_work.py").write_text(WORK)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    return import_module("some_work")


@pytest.fixture
def jobs():
    yield (jobs := Jobs())
    jobs.close()


def lingering_pids(folder):
    wait_until((folder / "pids").exists)
    return list(map(int, (folder / "pids").read_text().split()))


def test_each_way_of_ending_is_told(work, jobs, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    (tmp_path / "here" / "luigi.py").write_text("raise SystemExit('not ours')")
    monkeypatch.chdir(tmp_path / "here")
    done = jobs.start("Echo", "a", work.echo, text="caf\udce9\n")
    refused, killed = jobs.start("Refuse", "b", work.refuse), jobs.start("Die", "c", work.vanish)
    wait_until(lambda: all(job.state != "running" for job in jobs.all()))
    assert (done.state, done.result) == ("done", {"said": "caf\udce9\n"})
    assert refused.state == killed.state == "failed"
    assert refused.as_document()["error"] == "the disk is full; free some space"
    assert "status -9" in killed.as_document()["error"]


@pytest.mark.parametrize("is_stubborn", [False, True])
def test_cancelling_leaves_nothing_running(work, jobs, tmp_path, monkeypatch, is_stubborn):
    monkeypatch.setattr(job_module, "GRACE_SECONDS", 0.2 if is_stubborn else 60)
    job = jobs.start("Linger", "key", work.linger, folder=tmp_path, is_stubborn=is_stubborn)
    pids = lingering_pids(tmp_path)
    assert jobs.start("Linger", "key", work.linger, folder=tmp_path) is job
    jobs.close()
    assert job.state == "cancelled" and (tmp_path / "cleaned").exists() != is_stubborn
    wait_until(lambda: not any(map(is_running, pids)))
    with pytest.raises(ConflictError):
        jobs.start("Late", "other", work.refuse)


def test_a_job_ends_when_its_server_is_killed(work, tmp_path):
    program = (
        "import some_work, sys, time; from videograph.tasks.web.jobs import Jobs;"
        "Jobs().start('', '', some_work.linger, folder=sys.argv[1]); time.sleep(600)"
    )
    with subprocess.Popen([sys.executable, "-c", program, tmp_path]) as server:
        try:
            pids = lingering_pids(tmp_path)
            time.sleep(0.1)
            assert all(map(is_running, pids))
        finally:
            server.send_signal(signal.SIGKILL)
    wait_until(lambda: not any(map(is_running, pids)))
    assert (tmp_path / "cleaned").exists()
