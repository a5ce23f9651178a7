import os

import numpy as np
import pytest

from videograph.data.cache import content
from videograph.data.cache.entries import Entry
from videograph.data.errors import InputError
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
    monkeypatch.setattr(content, "_SETTLED_SECONDS", -1)
    video = tmp_path / "video"
    video.write_bytes(b"a" * 100)
    first, stat = content.content_hash(video, tmp_path), video.stat()

    content._remembered_hash.cache_clear()
    with monkeypatch.context() as patch:
        patch.delattr(content, "hash_file")
        assert content.content_hash(video, tmp_path) == first

    while video.stat().st_ctime_ns == stat.st_ctime_ns:  # until the file system's clock ticks
        video.write_bytes(b"a" * 50 + b"b" + b"a" * 49)
        os.utime(video, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    with pytest.raises(InputError, match="changed while it was read"):
        content.check_unchanged(video, tmp_path, first)
