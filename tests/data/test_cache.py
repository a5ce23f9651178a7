import os
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import pytest

from videograph.data.cache import content
from videograph.data.cache.entries import DamagedEntryError, Entry
from videograph.data.cache.eviction import prune
from videograph.data.errors import InputError
from videograph.data.locks import claim
from videograph.data.records.vision import Captions, FrameEmbeddings


def test_records_round_trip_and_rows_append(tmp_path):
    entry = Entry(tmp_path, "stage", "abcd")
    entry.save(Captions(["café", "<b>"]))
    assert entry.load(Captions).sentences == ["café", "<b>"]

    rows = np.arange(3000, dtype=np.float16).reshape(-1, 3)
    with entry.writing() as writer:
        for block in np.array_split(rows, 7):
            writer.append(rows=block)
        writer.put(row_of_sample=np.array([2, 2, 0]))
    assert np.array_equal(entry.load(FrameEmbeddings).per_sample(), rows[[2, 2, 0]])


def test_a_failed_write_leaves_nothing(tmp_path):
    with pytest.raises(RuntimeError), Entry(tmp_path, "stage", "abcd").writing() as writer:
        writer.put(words=["half"])
        raise RuntimeError
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_the_hash_is_remembered_until_the_file_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(content, "SETTLED_SECONDS", -1)
    video = tmp_path / "video"
    video.write_bytes(b"a" * 100)
    first, stat = content.content_hash(video, tmp_path), video.stat()

    content._remembered_hash.cache_clear()
    with monkeypatch.context() as patch:
        patch.delattr(content, "hash_file")
        assert content.content_hash(video, tmp_path) == first
        (tmp_path / "remounted").symlink_to(".")
        assert content.content_hash(tmp_path / "remounted" / "video", tmp_path) == first

    while video.stat().st_ctime_ns == stat.st_ctime_ns:  # until the file system's clock ticks
        video.write_bytes(b"a" * 50 + b"b" + b"a" * 49)
        os.utime(video, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    with pytest.raises(InputError, match="changed while it was read"):
        content.SourceFile(video, first, tmp_path).check_unchanged()


def test_fields_with_defaults_load_and_new_ones_spare_older_entries(tmp_path):
    @dataclass
    class Later:
        sentences: list[str]
        weights: np.ndarray | None = None
        notes: list[str] = field(default_factory=list)

    entry = Entry(tmp_path, "stage", "abcd")
    entry.save(Captions(["a cat"]))
    assert entry.load(Later) == Later(["a cat"], None, [])
    entry.save(Later(["a cat"], np.arange(3), ["new"]))
    assert entry.load(Later).weights.tolist() == [0, 1, 2] and entry.load(Later).notes == ["new"]


def test_only_its_own_damage_removes_an_entry(tmp_path):
    entry = Entry(tmp_path, "stage", "abcd")
    entry.save(FrameEmbeddings(np.arange(3), np.ones((300, 512))))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (3, limits[1]))
    try:
        entry.load(FrameEmbeddings)
    except OSError as error:
        message = str(error)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert "Too many open files" in message
    with pytest.raises(RuntimeError, match="thread"), entry.reading():
        raise RuntimeError("can't start new thread")
    assert entry.load(FrameEmbeddings).rows.sum() == 300 * 512

    with entry.path.open("r+b") as file:
        file.seek(entry.path.stat().st_size // 2)
        file.write(b"damage")
    with pytest.raises(DamagedEntryError):
        entry.load(FrameEmbeddings)
    assert not entry.exists()


@pytest.mark.parametrize("stage", ["frames", "speech_v2", "Word-Times"])
def test_a_stage_of_any_name_is_pruned(tmp_path, stage):
    entry = Entry(tmp_path, stage, 32 * "a")
    entry.save(Captions(["a cat"]))
    assert prune(tmp_path, 0) and not entry.exists()


def test_a_claim_keeps_threads_apart_and_leaves_nothing(tmp_path):
    count = [0]

    def increment(_):
        with claim(tmp_path, "count"):
            seen = count[0]
            time.sleep(0.001)
            count[0] = seen + 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(increment, range(40)))
    with claim(tmp_path, "count"), claim(tmp_path, "count", wait=False) as second:
        assert second is None
    assert count == [40] and not list(tmp_path.iterdir())
