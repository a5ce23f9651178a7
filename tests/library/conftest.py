import hashlib
import os
import shutil
import subprocess
from datetime import datetime

import pytest

import videograph
from tests.library.archive import SUBTITLES
from tests.support import ffmpeg
from videograph.pipeline.media.sample import compose


@pytest.fixture(scope="session")
def analysed_archive(tmp_path_factory):
    """pets.mp4 shows coffee and then a cat, says that it is from 2019, and has subtitles.

    launch.mp4 shows a rocket, and was last modified in 2021.
    """
    folder = tmp_path_factory.mktemp("archive")
    pets, launch = folder / "videos" / "pets.mp4", folder / "videos" / "trips" / "launch.mp4"
    compose(folder / "pets.mp4", [("coffee", 3), ("chelsea", 3)], (320, 180))
    compose(launch, [("rocket", 3)], (320, 180))
    date = "-metadata", "creation_time=2019-07-21T12:00:00Z"
    ffmpeg("-i", folder / "pets.mp4", "-c", "copy", *date, pets)
    pets.with_suffix(".vtt").write_text(SUBTITLES)
    for path in (pets, launch):
        os.utime(path, (datetime(2021, 3, 4).timestamp(),) * 2)
    videograph.index(folder / "videos", library=folder / "library", cache=folder / "cache")
    return folder


@pytest.fixture
def archive(analysed_archive, tmp_path, monkeypatch):
    """The working folder, with those videos and their cache, and no library yet."""
    for name in ("videos", "cache"):
        shutil.copytree(analysed_archive / name, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def reads(monkeypatch):
    """Lists the names of the videos that are hashed whole, and each run of FFmpeg or ffprobe."""
    seen, digest, start = [], hashlib.file_digest, subprocess.Popen.__init__

    def watched_digest(file, name):
        if file.name.endswith(".mp4"):
            seen.append(os.path.basename(file.name))  # noqa: PTH119
        return digest(file, name)

    def watched_start(process, command, *arguments, **options):
        if any(str(word).startswith("file:") for word in command):
            seen.append("ffmpeg")
        start(process, command, *arguments, **options)

    monkeypatch.setattr(hashlib, "file_digest", watched_digest)
    monkeypatch.setattr(subprocess.Popen, "__init__", watched_start)
    return seen
