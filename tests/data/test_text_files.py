"""The files that users type: caption files and labelled spans."""

import numpy as np
import pytest

from videograph.data.captions import read_captions
from videograph.data.datasets.reading import read_dataset
from videograph.data.errors import InputError

SRT = "1\n00:00:01,000 --> 00:00:02,000\nA cat\n<i>sleeps</i>\n\n"
SRT += "2\n00:00:03,000 --> 00:00:04,000\n42\n"
VTT = (
    "WEBVTT\n\nNOTE unseen\n\nintro\n00:01.000 --> 00:02.000 line:0\n<v Ann>A cat sleeps\n\n"
    "00:03.000 --> 00:04.000\n4&#50;\n"
)


@pytest.mark.parametrize(
    "text",
    [
        "A cat sleeps\n42",
        "\ufeff A cat  sleeps \r\n\r\n42\r\n",
        SRT,
        SRT.replace("\n\n", "\n"),
        "\ufeff" + SRT.replace("\n", "\r\n"),
        VTT,
    ],
)
def test_caption_files(tmp_path, text):
    (tmp_path / "captions").write_bytes(text.encode())
    assert read_captions(tmp_path / "captions") == ["A cat sleeps", "42"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"\n \n", "no captions"), ("café".encode("utf-16"), "UTF-8"), (b"a" * 2_000_001, "limit")],
    ids=["empty", "utf-16", "huge"],
)
def test_bad_caption_files(tmp_path, content, cause):
    (tmp_path / "captions").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_captions(tmp_path / "captions")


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
