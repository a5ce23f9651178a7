"""Plain lines and subtitle files."""

import random

import pysubs2
import pytest

from videograph.data.captions import read_captions, read_cues
from videograph.data.errors import InputError
from videograph.data.subtitles import Cue

SRT = """1
00:00:01,000 --> 00:00:02,000
{\\an8}A cat
<i>sleeps</i>

2
00:00:03,000 --> 00:00:04,500
42
"""
VTT = """WEBVTT

STYLE
::cue { color: red }

intro
00:01.000 --> 00:02.000 line:0
<v Ann>A <00:01.200>cat <00:01.500>sleeps

NOTE unseen,
on two lines

00:02.000 --> 00:03.000

the answer
00:00:03.000 --> 00:00:04.500
4&#50;
"""
ASS = r"""[Script Info]
ScriptType: v4.00+

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:03.00,0:00:04.50,Default,,0,0,0,,42
Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,unseen
Dialogue: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,{\p1}m 0 0 l 9 9{\p0}
Dialogue: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,{\i1}A cat\Nsleeps
Dialogue: 1,0:00:01.00,0:00:02.00,Default,,0,0,0,,{\blur3}A cat\Nsleeps
"""
TTML = """<?xml version="1.0" encoding="UTF-8"?>
<tt xmlns="http://www.w3.org/ns/ttml"><body><div>
  <p begin="00:00:01.000" end="00:00:02.000">A <span>cat</span><br/>sleeps</p>
  <p begin="3s" end="4500ms">42</p>
</div></body></tt>
"""
SBV = "0:00:01.000,0:00:02.000\nA cat\nsleeps\n\n0:00:03.000,0:00:04.500\n42\n"
SUBTITLES = {
    "a.srt": SRT,
    "cramped.srt": SRT.replace("\n\n", "\n"),
    "a.vtt": VTT,
    "a.ass": ASS,
    "a.ttml": TTML,
    "a.sbv": SBV,
    "subviewer.sub": "[INFORMATION]\n[SUBTITLE]\n" + SBV.replace("cat\n", "cat[br]"),
    "microdvd.sub": "{1}{1}10\n{10}{20}A cat|sleeps\n{30}{45}42\n",
    "a.mpl": "[10][20]A cat|/sleeps\n[30][45]42\n",
}


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", SUBTITLES)
def test_subtitles_are_read_whatever_their_name_and_line_ends(saved, name):
    text = SUBTITLES[name]
    for path in saved(name, text), saved("captions", "\ufeff\n" + text.replace("\n", " \r\n")):
        assert read_cues(path) == [Cue(1, 2, "A cat sleeps"), Cue(3, 4.5, "42")]
        assert read_captions(path) == ["A cat sleeps", "42"]


@pytest.mark.parametrize(
    "line", ["42", "From 0:00:01.5 to 0:00:02.5 it purrs", "0:00:09: it wakes", "<b> & {c}"]
)
def test_plain_lines_stay_as_written(saved, line):
    path = saved("notes.txt", f"\ufeff A cat  sleeps \r\n\r\n{line}\r\n")
    assert read_cues(path) is None
    assert read_captions(path) == ["A cat sleeps", line]


def test_scrolling_captions_give_each_line_once(saved):
    text = (
        "WEBVTT\nKind: captions\n\n00:00:01.000 --> 00:00:02.000 align:start\n \n"
        "a<00:00:01.200><c> cat</c><00:00:01.500><c> sleeps</c>\n\n"
        "00:00:02.000 --> 00:00:02.010\na cat sleeps\n \n\n"
        "00:00:02.010 --> 00:00:04.000\na cat sleeps\nall<00:00:03.000><c> day</c>\n"
    )
    assert read_cues(saved("a.vtt", text)) == [Cue(1, 2, "a cat sleeps"), Cue(2.01, 4, "all day")]


@pytest.mark.parametrize("suffix", ["srt", "vtt", "ass", "ssa", "ttml"])
def test_random_cues_come_back(tmp_path, suffix):
    generator, subtitles, expected = random.Random(0), pysubs2.SSAFile(), []
    words = ["cat", "1999", "NOTE", "a, b", "x < 3", "Q&A", "été", "猫", "- yes"]
    for start in sorted(generator.sample(range(0, 7_200_000, 10), 60)):
        lines = [" ".join(generator.choices(words, k=generator.randint(1, 2))) for _ in "ab"]
        subtitles.append(pysubs2.SSAEvent(start, start + 500, text=r"\N".join(lines)))
        expected.append(Cue(start / 1000, (start + 500) / 1000, " ".join(lines)))
    subtitles.save(str(tmp_path / f"a.{suffix}"))
    assert read_cues(tmp_path / f"a.{suffix}") == expected


REFUSED = [
    ("empty.txt", b"\n \n", "no captions"),
    ("empty.vtt", "WEBVTT\n", "no captions"),
    ("wide.srt", SRT.encode("utf-16"), "UTF-8"),
    ("huge.txt", b"a" * 2_000_001, "limit"),
    ("untimed.srt", "A cat sleeps", "SubRip .it has no cue times"),
    ("arrow.srt", SRT.replace("03,000 -->", "03,000 ->"), "SubRip .the times '00:00:03,000 ->"),
    ("time.srt", SRT.replace("00:00:03,000", "3"), "SubRip .the times '3 -->"),
    ("cut.ttml", TTML[:-9], "as TTML"),
    ("frames.ttml", TTML.replace("01.000", "01:12"), "as TTML .*00:00:01:12"),
    ("nested.ttml", TTML.replace("<div>", "<div><div>").replace("</d", "</div></d"), "nested"),
    ("rateless.sub", "{10}{20}A cat", "as MicroDVD"),
    ("sami", "<SAMI><BODY><SYNC Start=0><P>A cat", "is SAMI"),
    ("scc", "Scenarist_SCC V1.0\n\n00:00:01:00\t9420", "is Scenarist"),
    ("lrc", "[00:01.00]A cat", "is LRC"),
    ("whisper.txt", "[00:01.000 --> 00:02.000]  A cat", "is Whisper"),
    ("whisper.tsv", "start\tend\ttext\n0\t9\tA cat", "is a table"),
    ("youtube.srv3", '<?xml version="1.0"?><timedtext/>', "is XML"),
    ("whisper.json", '{"text": "A cat"}', "is JSON"),
    ("film.sup", b"PG\0\xff", "is PGS"),
    ("film.stl", b"850STL25.01\x8f", "STL"),
]


@pytest.mark.parametrize(("name", "content", "cause"), REFUSED, ids=[row[0] for row in REFUSED])
def test_what_cannot_be_read_is_refused_by_name(saved, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read_captions(saved(name, content))
