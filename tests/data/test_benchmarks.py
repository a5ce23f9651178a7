import json

import numpy as np
import pytest
import scipy.io

from tests.support import SHARED, needs_shared
from videograph.data.datasets.reading import read_dataset
from videograph.data.datasets.records import Item
from videograph.data.datasets.splits import make_folds
from videograph.data.errors import InputError


def items_of(**counts):
    return [
        Item(dataset, f"video_{n}", f"{dataset}{n}")
        for dataset, count in counts.items()
        for n in range(1, count + 1)
    ]


@needs_shared
def test_tvsum():
    items = read_dataset(SHARED / "tvsum")
    first = items[0]
    assert len(items) == 50 and all(item.video.stem == item.name for item in items)
    assert (first.key, first.name) == ("video_1", "AwmHb44_ouw")
    assert first.title.startswith("#1306 How to change tires")
    assert first.labels.user_scores.shape == (20, 10597)
    assert first.labels.steps_per_second == pytest.approx(29.97, abs=0.01)


@needs_shared
def test_summe_is_numbered_as_the_field_numbers_it():
    names = json.loads((SHARED / "splits" / "summe_names.json").read_text())
    assert {item.name: item.key for item in read_dataset(SHARED / "summe")} == names


@needs_shared
def test_qfvs_tags_rounds_and_queries():
    generic, focused = read_dataset(SHARED / "qfvs"), read_dataset(SHARED / "qfvs", True)
    published = scipy.io.loadmat(SHARED / "qfvs" / "evaluation" / "Tags.mat")["Tags"][0, 3]
    assert np.array_equal(generic[3].labels.shot_tags, [shot[0][0] for shot in published[0]])

    query = next(item for item in focused if item.key == "P02 Book_Park")
    assert query.title == "book and park"
    assert np.flatnonzero(query.labels.importance)[:3].tolist() == [1, 13, 18]
    rounds = [
        [{focused[i].name for i in part} for part in (fold.train, fold.validation, fold.test)]
        for fold in make_folds(focused, "standard", None)
    ]
    assert len(rounds) == 4 and rounds[3] == [{"P02", "P03"}, {"P01"}, {"P04"}]


@needs_shared
def test_hdf5_layout():
    first = read_dataset(SHARED / "three_videos_eccv16_layout.h5")[0]
    assert first.stored.vectors.shape == (197, 1024)
    assert first.labels.user_summaries.shape == (20, 2941)
    assert len(first.labels.segment_edges) == 17 and first.labels.segment_edges[-1] == 2941


def test_ovp_keyframes(tmp_path):
    for user, frames in (("user1", (5, 120)), ("user2", (120,))):
        (tmp_path / "UserSummary" / "v21" / user).mkdir(parents=True)
        for name in (*(f"Frame{frame}.jpeg" for frame in frames), "Thumbs.db"):
            (tmp_path / "UserSummary" / "v21" / user / name).touch()
    (tmp_path / "database").mkdir()
    (tmp_path / "database" / "v21.mpg").touch()
    (item,) = read_dataset(tmp_path)
    assert (item.dataset, item.key, item.video.name) == ("ovp", "video_1", "v21.mpg")
    assert item.labels.importance[[4, 5, 120]].tolist() == [0, 0.5, 1]


def test_a_plain_folder_is_unlabelled_videos(tmp_path):
    for name in ("a.MP4", "deep/b.webm", "notes.txt", ".hidden.mp4", "a.MP4.summary/summary.mp4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = [(item.name, item.labels) for item in read_dataset(tmp_path)]
    assert found == [("a.MP4", None), ("deep/b.webm", None)]


def test_settings():
    items = items_of(tvsum=10, summe=3)
    standard, augmented = (make_folds(items, name, None) for name in ("standard", "augmented"))
    assert sorted(i for fold in standard for i in fold.test) == list(range(10))
    for plain, more in zip(standard, augmented, strict=True):
        assert sorted(plain.train + plain.test) == list(range(10))
        assert more.train == (*plain.train, 10, 11, 12)
    (transfer,) = make_folds(items, "transfer", None)
    assert (transfer.train, transfer.test) == ((10, 11, 12), tuple(range(10)))


@needs_shared
@pytest.mark.parametrize(
    ("name", "train", "test"),
    [
        ("tvsum_random_non_overlap_splits.json", 40, 10),
        ("tvsum.yml", 40, 10),
        ("tvsum_aug.yml", 154, 10),
        ("tvsum_trans.yml", 114, 50),
    ],
)
def test_published_split_files(name, train, test):
    items = items_of(tvsum=50, summe=25, ovp=50, youtube=50)
    folds = make_folds(items, "standard", SHARED / "splits" / name)
    assert [(len(fold.train), len(fold.test)) for fold in folds] == [(train, test)] * 5


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[{"train_keys": ["video_1"], "test_keys": ["video_1"]}]', "trains on"),
        ('[{"train_keys": ["x/summe.h5/video_1"], "test_keys": []}]', "no --data holds"),
        ('{"folds": 5}', "not a split file"),
    ],
)
def test_bad_split_files(tmp_path, content, cause):
    (tmp_path / "splits.json").write_text(content)
    with pytest.raises(InputError, match=cause):
        make_folds(items_of(tvsum=3), "standard", tmp_path / "splits.json")
