"""The Python API, the command line's manners, and the README's commands."""

import inspect
import logging
import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import luigi
import pytest

import tasks
import videograph
from tests.support import BIN, LUIGI, OURS, ROOT, run, snapshot, summary_of
from tests.tasks.archives import leftovers, spy, wait_until
from videograph.data.cache import content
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


@pytest.mark.parametrize(
    "command",
    [
        (*OURS, "story.mp4"),
        (*LUIGI, "story.mp4"),
        (*LUIGI, "story.mp4", "--workers", "2"),
        (*OURS, "videos", "--workers", "2"),
    ],
    ids=["videograph", "luigi", "luigi forks", "folder workers"],
)
def test_ctrl_c_leaves_no_traceback_and_no_partial_files(folder, videos, command):
    path = spy(
        folder, "ffmpeg", f'case "$*" in *pipe:*) touch {folder}/began; exec sleep 60;; esac'
    )
    with subprocess.Popen(
        [BIN / command[0], *command[1:], "--cache", "fresh"],
        env=os.environ | {"PATH": path},
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell's & ignores it
    ) as process:
        wait_until(Path("began").exists)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        said = process.stderr.read()
    assert process.returncode == 130 and "Interrupted" in said and "Traceback" not in said
    assert not leftovers() and not list(Path().glob("summaries/*.summary"))


@pytest.mark.parametrize("command", ["summarize", "reel", "find"])
def test_the_api_takes_and_documents_every_flag(command):
    flags = set(re.findall(r"^  --([a-z-]+)", run("videograph", command, "--help").stdout, re.M))
    function = getattr(videograph, command)
    names = {"in_" if flag == "in" else flag.replace("-", "_") for flag in flags}
    assert len(names) > 10 and names <= set(inspect.signature(function).parameters)
    assert all(f"\n{name}: " in function.__doc__ for name in inspect.signature(function).parameters)


@pytest.mark.parametrize(
    "options",
    [
        {"length": 30},
        {"length": "soon"},
        {"regions": "16"},
        {"regions": 99},
        {"regions": True},
        {"audio_track": -1},
        {"audio_track": 3},
        {"force": "no"},
        {"keep": (0, 6)},
        {"keep": [(6, 0)]},
        {"keep": [("0", "6")]},
        {"drop": [(0, float("nan"))]},
        {"formats": [1]},
        {"formats": {"summary.mp4": True}},
        {"out": 7},
        {"out": "a\0b"},
        {"query": ""},
        {"query": b"a cat"},
        {"device": "tpu"},
        {"cache_limit": "lots"},
        {"lenght": "4s"},
        {"video": None},
    ],
    ids=str,
)
def test_a_wrong_argument_is_an_input_error(folder, options):
    with pytest.raises(videograph.InputError):
        videograph.summarize(**{"video": "story.mp4", "cache": "cache"} | options)
    assert not Path("summaries").exists()


def test_the_api_does_folders_and_dry_runs(folder, videos, capfd):
    (videos / "bad.mp4").write_text("no video")
    Path("settings.toml").write_text('cache = "cache"\nformats = ["summary.json"]')
    options = {"config": "settings.toml", "exclude": ["deep"]}
    planned = videograph.summarize(videos, dry_run=True, **options)
    assert planned.would_do == ["a.MOV", "a.mp4", "bad.mp4"] and not Path("summaries").exists()
    for status in ("done", "unchanged"):
        result = videograph.summarize(videos, **options)
        assert [video.status for video in result.videos] == [status, status, "failed"]
    assert "is not a video" in result.failed[0].cause and result.index.exists()
    assert (result.videos[1].results / "summary.json").exists()
    planned = videograph.summarize(videos / "a.mp4", length="5s", dry_run=True, **options)
    assert planned.would_do == ["selection", "summary.json"]
    assert capfd.readouterr() == ("", "")


def test_asking_whether_a_task_is_complete_changes_nothing(folder, videos, monkeypatch):
    videograph.summarize("story.mp4", cache="cache", formats=["summary.json"])
    (glances,) = snapshot("cache/glances")
    glances.write_bytes(b"damaged")
    Path("cache/.partial-" + 32 * "0" + ".lock").touch()
    common = {"cache": "cache", "formats": "summary.json"}
    requests = {
        videograph.SummarizeVideo(video="story.mp4", **common): True,
        videograph.SummarizeVideo(video="story.mp4", force=True, **common): False,
        videograph.SummarizeVideo(video=videos / "a.mp4", **common): False,
        videograph.SummarizeFolder(folder=videos, force=True, **common): False,
        videograph.FindMoments(video=videos, query="a cat", cache="cache"): False,
        videograph.TrainSummary(data=[videos], objective="unsupervised", cache="cache"): False,
    }
    monkeypatch.delattr(content, "hash_file")
    before = {path: path.stat().st_ctime_ns for path in folder.rglob("*")}
    assert {request: request.complete() for request in requests} == requests
    assert {path: path.stat().st_ctime_ns for path in folder.rglob("*")} == before


def test_the_readmes_commands_run(folder):
    readme = (ROOT / "README.md").read_text()
    for name in ("talk.mp4", "holiday/lake.mp4", "archive/tape.mp4"):
        Path(name).parent.mkdir(exist_ok=True)
        shutil.copy("story.mp4", name)
    Path("config.toml").write_text('cache = "cache"\nlibrary = "library"')
    # `serve` never ends, and has its own tests.
    commands = re.findall(r"^(?:videograph|luigi) (?!serve).*", readme, re.MULTILINE)
    assert len(commands) >= 4
    for command in commands:
        run(*shlex.split(command, comments=True), VIDEOGRAPH_CONFIG="config.toml")
    assert Path("summaries/talk.mp4.summary/report.html").exists()
    assert Path("summaries/index.html").exists()
    (example,) = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)
    assert run("python", "-c", example.replace('.mp4"', '.mp4", cache="cache"')).stdout
