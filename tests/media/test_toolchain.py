"""A fault of the machine is reported as one, with its cause, and never blamed on a video."""

import os
import shutil

import pytest

from tests.media.clock import numbers_shown
from videograph.data.errors import InputError, SetupError, UnreadableError
from videograph.pipeline.media.probe import probe
from videograph.pipeline.media.toolchain import check_toolchain, h264_encoder

NO_LIBRARY = "error while loading shared libraries: libavdevice.so.59"


@pytest.fixture
def video(record):
    return record("a.mp4", "-t 1 -an -c:v mpeg4 -q 3")


@pytest.fixture
def replace(tmp_path, monkeypatch):
    """Puts a shell script in a program's place. $REAL is the program."""
    (tmp_path / "bin").mkdir()

    def install(name, script):
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\nREAL='{shutil.which(name)}'\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")

    return install


@pytest.mark.parametrize("name", ["ffmpeg", "ffprobe"])
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (f"echo '{NO_LIBRARY}' >&2; exit 127", NO_LIBRARY),
        ("exit 1", "exit status 1"),
        (
            "printf 'ffmpeg version 4.2.7 Copyright\\nlibavformat    58. 29.100\\n'",
            "too old.*4.2.7",
        ),
    ],
)
def test_a_broken_install_is_found_before_any_work(replace, name, script, cause):
    replace(name, script)
    with pytest.raises(SetupError, match=cause):
        check_toolchain(needs_encoder=False)


@pytest.mark.parametrize(
    ("name", "script", "cause"),
    [
        ("ffprobe", "exit 127", "127"),
        ("ffprobe", "exit 1", "does not run"),
        ("ffmpeg", '[ "$1" = -version ] || set -- -no_such 1 "$@"; exec "$REAL" "$@"', "no_such"),
        (
            "ffmpeg",
            '[ "$1" = -version ] || set -- -lavfi absent -f null -; exec "$REAL" "$@"',
            "No such filter",
        ),
    ],
)
def test_a_fault_during_the_work_is_not_the_videos(video, read, replace, name, script, cause):
    replace(name, script)
    with pytest.raises(SetupError, match=cause):
        read(video)


def test_a_missing_decoder_fails_only_that_video_and_only_for_now(video, read, replace):
    missing = "echo 'Decoder (codec hevc) not found for input stream #0:0' >&2; exit 1"
    replace("ffmpeg", f'[ "$1" = -version ] && exec "$REAL" "$@"; {missing}')
    with pytest.raises(InputError, match="codec hevc") as failure:
        read(video)
    assert type(failure.value) is InputError


def test_a_name_is_not_mistaken_for_a_fault(tmp_path):
    (tmp_path / "No such filter.mp4").write_text("no video")
    with pytest.raises(UnreadableError):
        probe(tmp_path / "No such filter.mp4")


@pytest.mark.parametrize("working", ["h264_qsv", None])
def test_only_an_encoder_that_works_is_chosen(replace, working):
    version = '[ "$1" = -version ] && { "$REAL" -version | sed s/--enable-libx264//; exit; }'
    replace("ffmpeg", f'{version}\ncase "$*" in *{working}*) echo frames;; *) exit 1;; esac')
    check_toolchain(needs_encoder=False)
    if working:
        assert h264_encoder() == working
    else:
        with pytest.raises(SetupError, match=r"no H\.264 encoder"):
            check_toolchain(needs_encoder=True)


def test_an_old_setpriv_does_not_matter(video, read, replace):
    replace("setpriv", "echo \"setpriv: unrecognized option '--pdeathsig'\" >&2; exit 1")
    assert numbers_shown(read(video).export([(5, 10)])) == list(range(5, 10))
