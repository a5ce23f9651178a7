"""Running FFmpeg's programs on a user's file."""

import ctypes
import errno
import multiprocessing
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any

import ffmpeg

from videograph.data.errors import InputError, SetupError, UnreadableError

MAX_PIXELS = 8192 * 8192

# Only containers that hold their own media. FFmpeg would also open playlists, which name other
# files, and would draw a text file as a video. Audio formats are here for a better message.
_VIDEO_CONTAINERS = (
    "asf,avi,dv,flv,gif,h264,hevc,ivf,m4v,matroska,mov,mpeg,mpegts,mpegvideo,mxf,nut,ogg,rm,wtv,"
    "yuv4mpegpipe"
)
_AUDIO_CONTAINERS = "aac,ac3,aiff,amr,caf,flac,mp3,wav"
INPUT_GUARDS = {
    "protocol_whitelist": "file,subfile",
    "format_whitelist": f"{_VIDEO_CONTAINERS},{_AUDIO_CONTAINERS}",
    "max_pixels": str(MAX_PIXELS),
}
# In other containers a seek may land after the keyframe that is needed.
INDEXED_CONTAINERS = {"mov", "matroska"}
_PR_SET_PDEATHSIG = 1
_OFF_CRONS_PATH = "/usr/local/bin:/opt/homebrew/bin"
_PASSING_FAULT = re.compile(
    "No space left|quota exceeded|File too large|Input/output error|Cannot allocate memory|"
    "Permission denied|No such file|Stale file handle|Too many open files|temporarily unavailable"
)
_BROKEN_INSTALL = re.compile(
    "error while loading shared libraries|symbol lookup error|Library not loaded|Symbol not found|"
    "version `.*' not found|Unrecognized option|Option .*not found|No such filter|"
    "Unknown encoder|Encoder not found|Unknown (in|out)put format|Protocol not found|"
    "Requested output format|is not a suitable output format"
)
_MISSING_DECODER = re.compile(
    r"Decoder \(codec \w+\) not found|no decoder found for|Unknown decoder|"
    "doesn't support? hardware accelerated"  # AV1, with neither dav1d nor libaom
)
_FALSE_ALARM = "Error parsing Opus packet header"  # FFmpeg 8.0 logs it for sound that is whole
_CANNOT_RUN = (126, 127, -signal.SIGILL)  # exit statuses; the last is a build for another CPU
_ASKED_TO_STOP = 255
REINSTALL = "install a complete FFmpeg, 4.4 or later"


class Process:
    """A running program, which is killed if it is cancelled or gives no output for too long."""

    def __init__(
        self,
        popen: "subprocess.Popen[bytes]",
        patience_seconds: float,
        cancel: threading.Event | None,
    ) -> None:
        self._popen, self._patience, self._cancel = popen, patience_seconds, cancel
        self._waiting_since: float | None = None
        self.ended = threading.Event()
        self.timed_out = False
        self.complaint = ""  # the first error that it logged, once it has ended
        threading.Thread(target=self._watch, daemon=True).start()

    def read(self, size: int = -1) -> bytes:
        assert self._popen.stdout is not None
        self._waiting_since = time.monotonic()
        content = self._popen.stdout.read(size)
        if size < 0 or len(content) < size:
            self._popen.wait()
        self._waiting_since = None
        return content

    def lines(self) -> Iterator[str]:
        """All of the output, a line at a time."""
        unfinished = b""
        while block := self.read(1 << 16):
            *whole, unfinished = (unfinished + block).split(b"\n")
            yield from (line.decode(errors="replace") for line in whole)

    def _watch(self) -> None:
        while not self.ended.wait(0.2):
            since = self._waiting_since
            if since and time.monotonic() - since > self._patience:
                self.timed_out = True
            if self.timed_out or (self._cancel and self._cancel.is_set()):
                self._popen.kill()


def program(name: str) -> str:
    path = shutil.which(name) or shutil.which(name, path=_OFF_CRONS_PATH)
    if path is None:
        raise SetupError(
            f"FFmpeg's {name} is not on the PATH; install FFmpeg, for example with "
            "'apt install ffmpeg' or 'brew install ffmpeg'"
        )
    return str(Path(path).absolute())


def tied_to_us(command: Sequence[str]) -> list[str]:
    """On Linux, the command then ends if we are killed."""
    return [*_death_signal_prefix(shutil.which("setpriv")), *command]


@cache
def _death_signal_prefix(setpriv: str | None) -> list[str]:
    """Empty without a setpriv that has the option, which came with util-linux 2.33."""
    if setpriv is None:
        return []
    prefix = [setpriv, "--pdeathsig", "KILL"]
    trial = subprocess.run([*prefix, "/bin/sh", "-c", ":"], capture_output=True, check=False)
    return [] if trial.returncode else prefix


def end_with_parent() -> None:
    """The same for this process, if it is another's worker."""
    if sys.platform == "linux" and multiprocessing.parent_process():
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))


def file_url(path: Path) -> str:
    """Keeps a name with a colon or a leading dash from being read as a protocol or an option."""
    return f"file:{path.absolute()}"


def graph_url(url: str) -> str:
    """For ffmpeg-python, which fails on names that are not UTF-8: one character for each byte."""
    return os.fsencode(url).decode("latin-1")


def ffmpeg_command(outputs: Sequence[Any], filter_threads: int = 0) -> list[str]:
    """Timestamps stay the file's own, so they are the same after reading and after seeking."""
    words = ffmpeg.merge_outputs(*outputs).get_args()
    arguments = [os.fsdecode(word.encode("latin-1")) for word in words]
    flags = ["-nostdin", "-v", "error", "-y", "-copyts", "-max_error_rate", "1"]
    flags += ["-filter_complex_threads", str(filter_threads)]  # 0 leaves it to FFmpeg
    return [program("ffmpeg"), *flags, *arguments]


@contextmanager
def running(
    command: Sequence[str],
    task: str,
    folder: Path | None = None,
    pipes: Sequence[int] = (),
    extra_seconds: float = 0,
    cancel: threading.Event | None = None,
) -> Iterator[Process]:
    """Runs a command in `folder`. The block reads its output to the end. `task` words the error."""
    patience = float(os.environ.get("VIDEOGRAPH_FFMPEG_TIMEOUT") or 120) + extra_seconds
    with tempfile.TemporaryFile() as log:
        with _start(command, folder, log, pipes) as popen:
            process = Process(popen, patience, cancel)
            try:
                yield process
            finally:
                process.ended.set()
                popen.kill()
        log.seek(0)
        lines = _log_lines(log.read(1 << 16), command)
    process.complaint = next(iter(lines), "")
    failed = f"FFmpeg could not {task}"
    if process.timed_out:
        raise InputError(f"{failed}: it hung for {patience:.0f} s; check the disk and run again")
    _raise_failure(failed, popen.returncode, lines)


def _start(
    command: Sequence[str], folder: Path | None, log: IO[bytes], pipes: Sequence[int]
) -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(
            tied_to_us(command), cwd=folder, stdout=subprocess.PIPE, stderr=log, pass_fds=pipes
        )
    except OSError as error:
        if error.errno not in (errno.ENOEXEC, errno.ENOENT, errno.EACCES):
            raise
        raise SetupError(f"FFmpeg could not start ({error}); {REINSTALL}") from None


def _log_lines(log: bytes, command: Sequence[str]) -> list[str]:
    """Without the names of files, which must not be mistaken for FFmpeg's own words."""
    for word in command:
        if word.startswith(("file:", "subfile,")):
            log = log.replace(os.fsencode(word), b"the file")
    lines = log.decode(errors="replace").strip().splitlines()
    return [re.sub(r"^(\[[^]]*\] )+", "", line) for line in lines if _FALSE_ALARM not in line]


def _raise_failure(failed: str, status: int, lines: list[str]) -> None:
    """Blames the video only when nothing points to the machine."""

    def logged(pattern: re.Pattern[str]) -> str | None:
        return next(filter(pattern.search, lines), None)

    first_line = next(iter(lines), f"exit status {status}")
    if status in _CANNOT_RUN or (status and logged(_BROKEN_INSTALL)):
        raise SetupError(f"{failed} ({logged(_BROKEN_INSTALL) or first_line}); {REINSTALL}")
    if status and (reason := logged(_MISSING_DECODER)):  # other videos may still be read
        raise InputError(f"{failed} ({reason}); install an FFmpeg that has this decoder")
    if logged(_PASSING_FAULT) or status < 0 or status == _ASKED_TO_STOP:
        reason = logged(_PASSING_FAULT) or next(iter(lines), "it was stopped")
        raise InputError(f"{failed} ({reason}); check the disk and memory, then run again")
    if status:
        raise UnreadableError(f"{failed} ({first_line}); check that the video plays")


def run(outputs: Sequence[Any], task: str, folder: Path, media_seconds: float = 0) -> None:
    """For commands that write files, and so are silent until they end."""
    with running(
        ffmpeg_command(outputs), task, folder, extra_seconds=30 * media_seconds
    ) as process:
        process.read()
