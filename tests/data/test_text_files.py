"""The files that users type: labelled spans, annotations and splits."""

import numpy as np
import pytest

from videograph.data.datasets.moments import read_annotations
from videograph.data.datasets.reading import read_dataset
from videograph.data.datasets.records import Item
from videograph.data.datasets.splits import make_folds
from videograph.data.errors import InputError


def read_spans(folder, text):
    (folder / "a, b.mp4").touch()
    (folder / "spans.csv").write_bytes(text.encode())
    return read_dataset(folder / "spans.csv")


@pytest.mark.parametrize(
    "text",
    [
        'video,start,end,score\n"a, b.mp4",1.5,3,4\n"a, b.mp4",61,62,1\n',
        '\ufeffVideo, Start, End, Score\r\n"a, b.mp4", 0:01.5, 0:03, 4\r\n'
        ',,,\r\n"a, b.mp4",1:01,0:01:02,1',
        "My labels;;;\n\nscore;video;start;end;note\n2;a, b.mp4;1,500;3;x\n0,5;a, b.mp4;61;62;\n",
        "video\tstart\tend\tscore\na, b.mp4\t1,5\t3\t8\na, b.mp4\t6.1E+01\t62\t2\n",
    ],
)
def test_spans_as_people_save_them(tmp_path, text):
    (item,) = read_spans(tmp_path, text)
    expected = np.zeros(700)
    expected[15:30], expected[610:620] = 1, 0.25
    assert item.video == tmp_path / "a, b.mp4"
    assert np.array_equal(item.labels.fitted(70, item.name).importance, expected)
    with pytest.raises(InputError, match="belong together"):
        item.labels.fitted(30, item.name)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('"a, b.mp4",5,3,1', "line 2: the span ends before"),
        ('"a, b.mp4",1:5,90,1', "line 2: start '1:5' is not a time"),
        ('"a, b.mp4",1,"1,500",1', "line 2: end '1,500' is not a time"),
        ('"a, b.mp4",1,"1,200.5",1', "line 2: end '1,200.5' is not a time"),
        ('"a, b.mp4",1,999999,1', "limit of 24 hours"),
        ('"a, b.mp4",1,2,', "line 2: score ''"),
        ('"a, b.mp4",1,5,2,5,1', "more values than columns"),
        ("other.mp4,1,2,1", "no video 'other.mp4'"),
        ("", "no span"),
    ],
)
def test_bad_spans_name_the_line(tmp_path, row, cause):
    with pytest.raises(InputError, match=cause):
        read_spans(tmp_path, f"video,start,end,score\n{row}\n")


@pytest.mark.parametrize(
    ("header", "advice"),
    [
        ("video,start,end,scores", "'scores' to 'score'"),
        ("video,start,end,Socre", "'Socre' to 'score'"),
        ("video;start;end;Score (1-5)", "'Score .1-5.' to 'score'"),
        ("video,start,end,rating", "'rating' to 'score'"),
        ("video,start,end,videoTitle", "'videoTitle' to 'title'"),
        ("video,start_time,end_time,score", "'start_time' to 'start' and 'end_time' to 'end'"),
        ("file,start,end,score", "'file' to 'video'"),
        ("video,start,end,score,Score", "two columns named 'score'"),
    ],
)
def test_a_near_miss_of_a_column_is_named(tmp_path, header, advice):
    with pytest.raises(InputError, match=f"line 1: .*{advice}"):
        read_spans(tmp_path, f'{header}\n"a, b.mp4",1,2,3\n')


@pytest.mark.parametrize("others", ["note", "source", "scene", "time", "score,old score"])
def test_other_columns_are_ignored(tmp_path, others):
    (item,) = read_spans(tmp_path, f'video,start,end,{others}\n"a, b.mp4",1,2,3\n')
    assert item.labels.importance.sum() == 10


def test_a_whole_qid_with_a_decimal_point_is_that_number(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"qid": 7.0, "query": "a cat", "vid": "a"}')
    assert str(read_annotations(tmp_path / "a.jsonl")[0].qid) == "7"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ('"text": "a cat"', "it has no 'query'"),
        ('"query": null', "the query is empty"),
        ('"query": "a cat", "duration": NaN', "the duration nan"),
    ],
)
def test_bad_annotations_name_the_line_and_field(tmp_path, fields, cause):
    (tmp_path / "a.jsonl").write_text(f'\n{{"qid": 7, "vid": "a", {fields}}}')
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read_annotations(tmp_path / "a.jsonl")


def test_a_broken_split_file_gets_one_line(tmp_path):
    (tmp_path / "a.yaml").write_text("- train_keys: [video_1\n  test_keys: [video_2]")
    with pytest.raises(InputError, match=r"^'a.yaml' is not a split file .*line 2.*test_keys$"):
        make_folds([Item("tvsum", "video_1", "a")], "standard", tmp_path / "a.yaml")
