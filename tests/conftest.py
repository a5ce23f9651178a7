import shutil
import socket
import subprocess
import time

import pytest

from tests.support import BIN, LUIGI, run
from videograph.data.cache.entries import Entry
from videograph.data.records.video import Timeline
from videograph.pipeline.media.frames import sample_frames
from videograph.pipeline.media.probe import probe
from videograph.pipeline.media.sample import BLACK, compose
from videograph.pipeline.vision.encoders import backend_for, clip_on, detector_on

STORY = [
    (BLACK, 2.0),
    ("chelsea", 4.12),
    ("astronaut", 3.36),
    ("coffee", 4.2),
    ("chelsea", 4.12),
    ("rocket", 2.2),
]


@pytest.fixture(scope="session")
def story(tmp_path_factory):
    """20 s with sound. It opens on black, shows the cat twice, and cuts between samples."""
    path = tmp_path_factory.mktemp("story") / "story.mp4"
    compose(path, STORY)
    return path


@pytest.fixture(scope="session")
def encoders():
    backend = backend_for("auto", "auto")
    detector_on(backend).prepare()
    return clip_on(backend), detector_on(backend)


@pytest.fixture
def sampled(tmp_path):
    """Runs the probe and frames stages on a video."""

    def sample(path):
        info, entry = probe(path), Entry(tmp_path / "cache", "frames", "test")
        with entry.writing() as writer:
            sample_frames(path, info, (384, 384), writer)
        return info, entry.load(Timeline), entry

    return sample


@pytest.fixture(scope="session")
def analysed(story, encoders, tmp_path_factory):
    folder = tmp_path_factory.mktemp("analysed")
    shutil.copy(story, folder)
    run(*LUIGI, "story.mp4", "--cache", "cache", "--length", "40%", cwd=folder)
    return folder


@pytest.fixture
def folder(analysed, tmp_path, monkeypatch):
    """The working folder, with a copy of the story and of its cache."""
    shutil.copytree(analysed, tmp_path, dirs_exist_ok=True, ignore=lambda *_: ["summaries"])
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@pytest.fixture
def luigid(tmp_path, free_port):
    """A central scheduler on loopback. Gives its port."""
    flags = ["--address", "127.0.0.1", "--port", str(free_port), "--state-path", "state"]
    with (tmp_path / "luigid.log").open("w") as log:
        daemon = subprocess.Popen([BIN / "luigid", *flags], cwd=tmp_path, stderr=log)
    for _ in range(200):
        with socket.socket() as client:
            if not client.connect_ex(("127.0.0.1", free_port)):
                break
        time.sleep(0.1)
    yield free_port
    daemon.kill()
    daemon.wait()
