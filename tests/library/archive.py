"""Helpers for the library's tests. They work in the folder of the `archive` fixture."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest

import videograph
from videograph.data.library.files import Spot, Stamp
from videograph.data.library.store import Library
from videograph.data.records.library import Stills
from videograph.data.records.video import Timeline, VideoInfo
from videograph.pipeline.library.storing import stored_pictures

CAT, ROCKET = "a photo of a cat", "a rocket on its launch pad"
SAID = "The xylophone budget was approved in Zanzibar."
SUBTITLES = f"WEBVTT\n\n00:00.500 --> 00:03.000\n{SAID}\n"
PLACES = {"library": "library", "cache": "cache"}
FLAGS = "--library", "library", "--cache", "cache"


def index(path="videos", **options):
    """What became of each file, by its name."""
    result = videograph.index(path, **PLACES | {"ignore_speech": True, "workers": 1} | options)
    return {video.video.name: video.status for video in result.videos}


def find(query=None, **options):
    return videograph.find(query, **PLACES | options)


def places(query=CAT, **options):
    """Those of the best match, from the working folder. An offline one is in brackets."""
    found = find(query, in_="picture", **options)
    names = [(os.path.relpath(p.path), p.offline) for match in found[:1] for p in match.places]
    return [f"[{name}]" if offline else name for name, offline in names]


def library():
    return Library(Path("library").absolute())


def sql(statement, folder="library"):
    with closing(sqlite3.connect(Path(folder, "library.sqlite"))) as connection, connection:
        return connection.execute(statement).fetchall()


def stored_bytes():
    return b"".join(path.read_bytes() for path in Path("library").rglob("*") if path.is_file())


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def made_up_vectors(seed, seconds):
    """Shots of five seconds, around a direction that all videos share."""
    random = np.random.default_rng(seed)
    shots = unit(random.normal(size=(seconds // 5 + 1, 512))).repeat(5, axis=0)[:seconds]
    return unit(0.04 + 0.7 * shots + 0.008 * random.normal(size=(seconds, 512))).astype(np.float16)


def add_made_up(store, folder, number, seconds=150):
    """A file, and vectors for it, with no analysis."""
    path = Path(folder, f"{number}.mp4").absolute()
    path.write_text(str(number))
    info = VideoInfo("mp4", 0, [], 0, "", 16, 9, 16 / 9, "25/1", seconds, "yuv420p", False, False)
    timeline = Timeline(seconds, 0, *[np.zeros(0)] * 5)
    stills = Stills(np.zeros(seconds, int), np.zeros(100, np.uint8), np.array([100]))
    pictures = stored_pictures(info, timeline, made_up_vectors(number, seconds), stills)
    with store.changing() as changes:
        changes.put_pictures(str(number), "recipe", pictures)
        top = changes.put_folder(Spot.of(path.parent))
        changes.put_file(top, Spot.of(path), Stamp.of(path), "", str(number))


@contextmanager
def mounted(folder, *source):
    Path(folder).mkdir(exist_ok=True)
    command = ["mount", *map(str, source), folder]
    if not shutil.which("mount") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("mounting a volume needs root on Linux")
    try:
        yield Path(folder)
    finally:
        subprocess.run(["umount", "--lazy", Path(folder).absolute()], check=True)


def new_drive(name):
    """Gives what `mounted` takes, for an empty file system in a file."""
    if not shutil.which("mkfs.ext4"):
        pytest.skip("making a volume needs mkfs.ext4")
    subprocess.run(["mkfs.ext4", "-qF", f"{name}.img", "4M"], check=True, capture_output=True)
    return "-o", "loop", f"{name}.img"
