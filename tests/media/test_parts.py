"""A video that is decoded in parts gives exactly what one pass gives."""

import h5py
import numpy as np
import pytest

from tests.media.clock import words
from tests.support import ffmpeg
from videograph.data.cache.pictures import PICTURES
from videograph.pipeline.media import frames, parts
from videograph.pipeline.media.probe import probe

MPEG2 = "-c:v mpeg2video -q 3 -g 40 -bf 2"
DIVISIBLE = {
    "plain.mp4": "H264",
    "ntsc.mkv": "H264 -r 30000/1001",
    "late start.mp4": "H264 -output_ts_offset 1.013",
    "all keyframes.mov": "-c:v mjpeg",
    "vp9.webm": "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -g 40",
    "held frames.mp4": "H264 -vf select='not(between(n,82,170))' VFR",
}
AWKWARD = {
    "open groups.mkv": MPEG2,
    "one keyframe.mp4": "H264 -g 1000",
    "long sound.mkv": "-f lavfi -i anullsrc=d=40 H264 -c:a flac",
    "damaged.mp4": MPEG2,
    "trimmed by its edit list.mp4": "H264",
}


def write(folder, name):
    source, options = folder / name, words((DIVISIBLE | AWKWARD)[name])
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=160x96:d=12", *options, source)
    if name == "damaged.mp4":
        content = bytearray(source.read_bytes())
        content[len(content) // 2 : len(content) // 2 + 3000] = bytes(3000)
        source.write_bytes(content)
    if name.startswith("trimmed"):
        ffmpeg("-ss", 0.9, "-i", source.rename(folder / "whole.mp4"), "-c", "copy", source)
    return source


def stored(entry):
    values = {}
    for stage in (entry, entry.beside(PICTURES)):
        with h5py.File(stage.path) as file:
            values |= dict(file.attrs) | {name: file[name][()] for name in file}
    return values


@pytest.mark.parametrize("name", DIVISIBLE | AWKWARD)
def test_parts_add_up_to_one_pass(tmp_path, read, monkeypatch, name):
    source = write(tmp_path, name)
    assert parts.plan_parts(source, probe(source), 2) == [parts.Part()]  # it is too small
    whole = stored(read(source).entry)

    attempts, decode = [], frames._decode
    monkeypatch.setattr(frames, "_decode", lambda *a: attempts.append(len(a[3])) or decode(*a))
    monkeypatch.setattr(frames, "usable_cores", lambda: 2)
    monkeypatch.setattr(parts, "_LEAST_PIXELS", 160 * 96 * 70)
    divided = stored(read(source).entry)
    if name in DIVISIBLE:
        assert len(attempts) == 1 and attempts[0] > 2
    if name == "damaged.mp4":  # how FFmpeg hides damage varies from run to run
        assert attempts == [4, 1] and "could not be decoded" in divided["damage"]
    else:
        np.testing.assert_equal(divided, whole)
