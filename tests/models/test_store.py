import os
import subprocess
import sys
import time

import pytest
from filelock import FileLock

from videograph.models.runtime.pruning import prune_models
from videograph.models.runtime.store import artifact_folder, draft_of, lock_of, make_once

A_YEAR_AGO = (time.time() - 365 * 24 * 3600,) * 2


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.setenv("VIDEOGRAPH_MODELS", str(tmp_path / "models"))
    return tmp_path / "models"


def made(name, file="network.onnx"):
    return make_once(artifact_folder(name), lambda folder: (folder / file).touch())


def test_openvino_copies_and_models_long_unused_are_pruned(models):
    gone = [made("clip-tokens", "network.xml"), made("compiled", "1.blob"), made("old")]
    kept = [made("fresh"), made("used_again")]
    for folder in (gone[-1], kept[-1]):
        os.utime(folder, A_YEAR_AGO)
    made("used_again")
    draft_of(gone[0]).mkdir()
    prune_models()
    assert {path for path in models.iterdir() if path.is_dir()} == set(kept)


def test_pruning_spares_other_files_links_and_work_in_progress(models, tmp_path):
    busy = made("busy", "network.xml")
    users = [models / "mine", models / f"unlocked-{'0' * 16}", tmp_path / "elsewhere"]
    for folder in users:
        folder.mkdir()
        (folder / "network.xml").touch()
    link = artifact_folder("link")
    link.symlink_to(users[-1])
    for folder in (link, users[0]):
        lock_of(folder).touch()
    with FileLock(lock_of(busy)):
        prune_models()
    assert all((folder / "network.xml").exists() for folder in (busy, link, *users))


def test_the_runtime_is_loaded_with_its_telemetry_off():
    program = """
import os, sys
from videograph.models.runtime.onnx_runner import import_onnxruntime
def watch(event, details):
    if event == "import" and details[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(watch)
import_onnxruntime()
"""
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert printed.split() == ["1"]
