"""Kills, full disks, other versions, and several processes at once."""

import os
import random
import shutil
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from luigi.rpc import RemoteScheduler

import videograph
from tests.library.archive import (
    CAT,
    FLAGS,
    ROCKET,
    SAID,
    add_made_up,
    find,
    index,
    library,
    made_up_vectors,
    mounted,
    places,
    sql,
    stored_bytes,
)
from tests.support import BIN, ROOT
from tests.tasks.archives import spy, wait_until
from videograph.data import volumes
from videograph.data.cache.eviction import prune
from videograph.data.filters import Filters
from videograph.pipeline.library.collection import LibraryCollection

HELPING = "--analyse-only", "--library", "unused"
# Each line that it reads forks a writer, which adds and forgets videos until it is killed.
WRITERS = """
import os, sys
from itertools import count
from pathlib import Path
from tests.library.archive import add_made_up, library
for line in sys.stdin:
    if not (child := os.fork()):
        print(os.getpid(), flush=True)
        for number in count(int(line)):
            add_made_up(library(), "made", number)
            if number % 3 == 2:
                library().forget(Path(f"made/{number - 1}.mp4").absolute())
    os.waitpid(child, 0)
    print("ended", flush=True)
"""


def assert_whole(store):
    """Every video that is listed has all of its parts, and is found. Gives how many there are."""
    with store.reading() as contents:
        ask = contents.connection.execute
        assert ask("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert ask("PRAGMA foreign_key_check").fetchall() == []
        collection, videos = (
            LibraryCollection(store, contents, Filters()),
            contents.chosen(Filters()),
        )
        for video in videos[-3:]:
            exact = made_up_vectors(int(contents.content_of(video)), 150).astype(np.float32)
            assert np.abs(contents.vectors(video) - exact).max() < 1e-3 and contents.still(video, 9)
            assert collection.pictured(exact[-1], 1) == [video]
        for table in ("outlines", "stills", "sketches"):
            assert len(ask(f"SELECT * FROM {table}").fetchall()) == len(
                ask("SELECT id FROM videos").fetchall()
            )
        return len(videos)


def test_a_kill_at_any_moment_leaves_it_whole_and_a_search_meanwhile_works(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("made").mkdir()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    environment = os.environ | {"PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1"}
    store, chance, turn = library(), random.Random(0), 0
    with subprocess.Popen([sys.executable, "-c", WRITERS], env=environment, **pipes) as writers:
        while turn < 20 or assert_whole(store) < 10:
            print(3000 * (turn := turn + 1), file=writers.stdin)
            writer = int(writers.stdout.readline())
            try:
                time.sleep(chance.uniform(0, 0.01 * turn))
                assert_whole(store)
            finally:
                os.kill(writer, signal.SIGKILL)
            assert writers.stdout.readline() == "ended\n" and turn < 100
            assert_whole(store)


def test_a_full_disk_leaves_it_whole_and_searchable(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("made").mkdir()
    with mounted("library", "-t", "tmpfs", "-o", "size=4k", "none"):
        store, count = library(), 0
        for kilobytes in range(8, 2800, 76):
            subprocess.run(["mount", "-o", f"remount,size={kilobytes}k", "library"], check=True)
            with pytest.raises(videograph.InputError, match="free space"):
                while True:
                    add_made_up(store, "made", count)
                    count += 1
            assert assert_whole(store) == count
        subprocess.run(["mount", "-o", "remount,size=9m", "library"], check=True)
        add_made_up(store, "made", count)
        with pytest.raises(OSError, match="No space"):
            Path("library/filler").write_bytes(bytes(10**7))
        assert assert_whole(store) == count + 1 > 3


def test_indexing_goes_on_after_a_full_disk(archive):
    index("videos/trips")
    Path("library").rename("earlier")
    with mounted("library", "-t", "tmpfs", "-o", "size=2m", "none"):
        shutil.copy("earlier/library.sqlite", "library")
        with pytest.raises(OSError, match="No space"):
            Path("library/filler").write_bytes(bytes(10**7))
        with pytest.raises(videograph.InputError, match="free space"):
            index()
        assert places(ROCKET) and not places(CAT)
        Path("library/filler").unlink()
        assert index() == {"pets.mp4": "done", "launch.mp4": "unchanged"}


def test_pictures_are_searchable_while_speech_waits_and_after_a_kill(archive):
    for stage in ("voice", "transcript", "passages"):
        shutil.rmtree(f"cache/{stage}")
    hold = f'case "$*" in *file:*) touch {archive}/listening; exec sleep 100;; esac'
    environment = os.environ | {"PATH": spy(archive, "ffmpeg", hold)}
    command = [BIN / "videograph", "index", "videos", *FLAGS, "--quiet"]
    with subprocess.Popen(command, env=environment, process_group=0, umask=0) as indexing:
        try:
            wait_until(Path("listening").exists)
            assert places(CAT) and places(ROCKET) and not find(SAID, in_="speech")
            (progress,) = library().runs()
            assert (progress.kind, progress.total, progress.current) == ("speech", 2, ["pets.mp4"])
            assert library().folders()[0].awaiting_speech == 2
            for path in (Path("library"), *Path("library").glob("**/[!.]*")):
                assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO), path
        finally:
            os.killpg(indexing.pid, signal.SIGKILL)
    assert places(CAT) and library().runs() == []
    assert set(index(ignore_speech=False).values()) == {"done"} and find(SAID)[0].words == SAID
    assert [path.name for path in Path("library").iterdir()] == ["library.sqlite"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("PRAGMA user_version = 2", "newer VideoGraph"),
        ("PRAGMA application_id = 7", "another program's"),
        ("UPDATE encoders SET identity = 'other' WHERE kind = 'picture'", "the encoder other"),
        ("INSERT INTO encoders VALUES ('speech', 'other')", "the encoder other"),
        (None, "restore it from a backup"),
    ],
)
def test_a_library_that_is_not_this_versions_is_refused_untouched(archive, change, words):
    index("videos/trips")
    sql(change) if change else Path("library/library.sqlite").write_bytes(b"no database" * 99)
    before = stored_bytes()
    attempts = [index, lambda: find(CAT)]
    if "encoder" not in words:
        attempts += [library().folders, lambda: library().forget(archive / "videos")]
    for attempt in attempts:
        with pytest.raises(videograph.InputError, match=words):
            attempt()
    assert stored_bytes() == before and len(list(Path("library").iterdir())) == 1


def test_it_is_not_written_on_a_network_share(archive, monkeypatch):
    monkeypatch.setattr(volumes, "_mount_at", lambda at, *_: volumes.Mount("nas:/export", at))
    with pytest.raises(videograph.InputError, match="local disk"):
        index()
    assert not Path("library").exists()


def test_a_second_machine_analyses_through_luigid(archive, luigid):
    """Each run waits in its first decoding until the other has begun one."""
    shutil.rmtree("cache")
    Path("videos/zz-bad.mp4").write_text("no video")
    log = archive / "decoded"
    log.touch()
    wait = f"until test $(cut -d' ' -f1 {log} | sort -u | wc -l) = 2; do sleep 0.05; done"
    script = f'case "$*" in *pipe:*) echo "$RUN $*" >> {log}; {wait};; esac'
    environment = os.environ | {"PATH": spy(archive, "ffmpeg", script), "NO_PROXY": "127.0.0.1"}
    command = [BIN / "luigi", "--module", "tasks", "IndexFolder", "--folder", "videos"]
    command += ["--cache", "cache", "--processes", "1", "--ignore-speech"]
    command += ["--scheduler-host", "127.0.0.1", "--scheduler-port", str(luigid)]
    started = []

    def start(name, *flags):
        options = {"env": environment | {"RUN": name}, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([*command, *flags], **options))
        return started[-1]

    try:
        runs = start("writer", "--library", "library"), start("helper", *HELPING)
        said = [run.communicate(timeout=300)[1] for run in runs]
        assert all("2 done, 0 unchanged, 1 failed" in text for text in said), said
        listed = RemoteScheduler(f"http://127.0.0.1:{luigid}").task_list().values()
        jobs = {t["params"]["video"]: t["status"] for t in listed if t["name"] == "IndexJob"}
        assert jobs == {"pets.mp4": "DONE", "trips/launch.mp4": "DONE", "zz-bad.mp4": "FAILED"}
        assert sorted(line.split()[0] for line in log.read_text().splitlines()) == [
            "helper",
            "writer",
        ]
    finally:
        for process in started:
            process.kill()
            process.communicate()
    assert places(CAT) and places(ROCKET) and not Path("unused").exists()

    # The helper knows what the library has, though the cache has since been emptied.
    prune(Path("cache"), 0)
    assert set(index(analyse_only=True).values()) == {"unchanged"}
