"""Running FFmpeg's programs on a user's file."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import ffmpeg

from data.errors import InputError

# Only containers that hold their own media. FFmpeg would also open playlists, which name other
# files, and would draw a text file as a video. Audio formats are here for a better message.
_VIDEO_CONTAINERS = (
    "asf,avi,dv,flv,gif,h264,hevc,ivf,m4v,matroska,mov,mpeg,mpegts,mpegvideo,mxf,nut,ogg,rm,wtv,"
    "yuv4mpegpipe"
)
_AUDIO_CONTAINERS = "aac,ac3,aiff,amr,caf,flac,mp3,wav"
INPUT_GUARDS = {
    "protocol_whitelist": "file",
    "format_whitelist": f"{_VIDEO_CONTAINERS},{_AUDIO_CONTAINERS}",
}


class FFmpegError(InputError):
    def __init__(self, task: str, log: bytes) -> None:
        lines = log.decode(errors="replace").strip().splitlines() or ["it was stopped"]
        reason = re.sub(r"^(\[[^]]*\] )+", "", lines[0])
        super().__init__(
            f"FFmpeg could not {task} ({reason}); check that the video plays and the disk has room"
        )


def program(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise InputError(
            f"FFmpeg's {name} is not on the PATH; install FFmpeg, for example with "
            "'apt install ffmpeg' or 'brew install ffmpeg'"
        )
    return str(Path(path).absolute())


def file_url(path: Path) -> str:
    """Keeps a name with a colon or a leading dash from being read as a protocol or an option."""
    return f"file:{path.absolute()}"


def open_video(path: Path, **options: object) -> Any:
    return ffmpeg.input(file_url(path), **INPUT_GUARDS, **options)


@contextmanager
def running(
    outputs: Sequence[Any], task: str, folder: Path, pipes: Sequence[int] = ()
) -> Iterator[IO[bytes]]:
    """Runs FFmpeg in `folder` and yields its standard output. `task` words the error.

    Timestamps stay the file's own, so they are the same whether a frame is reached by reading
    from the start or by seeking.
    """
    arguments = ffmpeg.merge_outputs(*outputs).get_args()
    command = [program("ffmpeg"), "-nostdin", "-v", "error", "-y", "-copyts", *arguments]
    with tempfile.TemporaryFile() as log:
        with subprocess.Popen(
            command, cwd=folder, stdout=subprocess.PIPE, stderr=log, pass_fds=pipes
        ) as process:
            assert process.stdout is not None
            try:
                yield process.stdout
            except BaseException:
                process.kill()
                raise
        if process.returncode:
            log.seek(0)
            raise FFmpegError(task, log.read(4096))


def run(outputs: Sequence[Any], task: str, folder: Path) -> bytes:
    with running(outputs, task, folder) as stdout:
        return stdout.read()
