"""The Python API, the command line's manners, and the README's commands."""

import logging
import re
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import luigi
import pytest

import tasks
from tests.support import BIN, ROOT, run, summary_of
from videograph.pipeline.media.sample import compose


def test_the_api_returns_records_and_leaves_settings_alone(folder, capfd):
    def settings():
        loggers = logging.root, logging.getLogger("luigi-interface")
        return (
            [(own.level, own.handlers[:], own.filters[:]) for own in loggers],
            luigi.configuration.get_config().sections(),
            signal.getsignal(signal.SIGUSR1),
        )

    before = settings()
    result = tasks.summarize("story.mp4", length="4s", keep=[(18, 20)], cache=Path("cache"))
    assert (result.shots[-1].start_seconds, result.shots[-1].end_seconds) == (18, 20)
    assert result.keywords == summary_of("summaries", "story.mp4")["keywords"]
    assert len(result.scores) == 40 and result.files["summary.mp4"].exists()
    (match,) = tasks.find("story.mp4", "a cup of coffee on a saucer", top=1, cache="cache")
    assert (match.start_seconds, match.end_seconds) == pytest.approx((9.48, 13.68))

    compose(folder / "story.mp4", [("coins", 2)], (160, 90))
    assert tasks.find("story.mp4", "a cup of coffee on a saucer", cache="cache") == []
    with pytest.raises(tasks.InputError, match="does not exist"):
        tasks.summarize("absent.mp4", cache="cache")
    with pytest.raises(tasks.ModelError, match="no checkpoint"):
        tasks.summarize("story.mp4", checkpoint="absent", cache="cache")
    assert settings() == before and capfd.readouterr() == ("", "")


def test_help_and_version_load_nothing_heavy():
    result = run("videograph", "--help", PYTHONPROFILEIMPORTTIME=1)
    assert "examples:" in result.stdout and not re.search(r" (luigi|numpy)\n", result.stderr)
    assert re.fullmatch(r"videograph \d+\.\d+\.\d+\n", run("videograph", "--version").stdout)


def test_ctrl_c_leaves_no_traceback_and_no_partial_files(folder):
    command = [BIN / "videograph", "summarize", "story.mp4", "--cache", "fresh"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not list(Path().glob("fresh/.partial*/parts/0/frames.txt")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        said = process.stderr.read()
    assert process.returncode == 130 and "Interrupted" in said and "Traceback" not in said
    assert not list(Path().rglob(".partial*")) and not Path("summaries").exists()


def test_the_readmes_commands_run(folder):
    readme = (ROOT / "README.md").read_text()
    Path("holiday").mkdir()
    for name in ("talk.mp4", "holiday/lake.mp4"):
        shutil.copy("story.mp4", name)
    Path("config.toml").write_text('cache = "cache"')
    commands = re.findall(r"^(?:videograph|luigi) .*", readme, re.MULTILINE)
    assert len(commands) >= 4
    for command in commands:
        run(*shlex.split(command, comments=True), VIDEOGRAPH_CONFIG="config.toml")
    assert Path("summaries/talk.mp4.summary/report.html").exists()
    assert Path("summaries/index.html").exists()
    (example,) = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)
    assert run("python", "-c", example.replace('.mp4"', '.mp4", cache="cache"')).stdout
