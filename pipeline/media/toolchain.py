"""What the installed FFmpeg can do. A fault found here is the machine's, never a video's."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache

from videograph.data.errors import InputError, SetupError
from videograph.pipeline.media.process import REINSTALL, program, running

# Releases are told apart by libavformat's version, which builds from git have too.
_FFMPEG_4_4 = (58, 76)
_FFMPEG_6 = (60, 0)

# Tried in this order when there is no libx264. Each takes ordinary frames from memory.
_OTHER_H264_ENCODERS = (
    "libopenh264",
    "h264_videotoolbox",
    "h264_nvenc",
    "h264_qsv",
    "h264_amf",
    "h264_v4l2m2m",
)


@dataclass(frozen=True)
class _Build:
    libavformat: tuple[int, int]
    configure_flags: list[str]


def check_toolchain(needs_encoder: bool) -> None:
    """Raises `SetupError` unless videos can be read and, if asked, written. Success is cached."""
    paths = program("ffprobe"), program("ffmpeg")
    with ThreadPoolExecutor(len(paths)) as pool:
        list(pool.map(_build_of, paths))
    if needs_encoder:
        h264_encoder()


def has_library(name: str) -> bool:
    """Whether FFmpeg was built with an external library, such as libvpx."""
    return f"--enable-{name}" in _build_of(program("ffmpeg")).configure_flags


def every_frame_once() -> dict[str, str]:
    """The output option that stops FFmpeg from dropping and repeating frames."""
    is_renamed = _build_of(program("ffmpeg")).libavformat >= _FFMPEG_6
    return {"fps_mode" if is_renamed else "vsync": "passthrough"}


def h264_encoder() -> str:
    return "libx264" if has_library("libx264") else _other_h264_encoder(program("ffmpeg"))


@cache
def _build_of(path: str) -> _Build:
    try:
        report = _output_of([path, "-version"], "start")
    except InputError as error:
        raise SetupError(f"{path} does not run ({_reason(error)}); {REINSTALL}") from None
    found = re.search(r"^libavformat +(\d+)\. *(\d+)", report, re.MULTILINE)
    if not found:
        raise SetupError(f"{path} does not give FFmpeg's version; {REINSTALL}")
    build = _Build((int(found[1]), int(found[2])), report.split())
    if build.libavformat < _FFMPEG_4_4:
        release = report.partition(" Copyright")[0].splitlines()[0]
        raise SetupError(f"{path} is too old ({release}); install FFmpeg 4.4 or later")
    return build


@cache
def _other_h264_encoder(path: str) -> str:
    """An encoder may be listed without the hardware or library that it needs, so each is tried."""
    trial = [path, "-nostdin", "-v", "error", "-f", "lavfi", "-i", "color=s=320x240:d=0.2"]
    for name in _OTHER_H264_ENCODERS:
        try:
            if _output_of([*trial, "-c:v", name, "-f", "h264", "-"], "encode"):
                return name
        except InputError:
            continue
    raise SetupError(
        f"{path} has no H.264 encoder that works; install an FFmpeg with libx264 or libopenh264, "
        "or leave summary.mp4 and clips out of --formats"
    )


def _output_of(command: list[str], task: str) -> str:
    with running(command, task) as process:
        output = process.read()
    return output.decode(errors="replace")


def _reason(error: InputError) -> str:
    """The cause in one of `running`'s messages, without the remedy that is meant for a video."""
    cause = str(error).rpartition("; ")[0].removeprefix("FFmpeg could not start")
    return cause.removeprefix(": ").removeprefix(" (").removesuffix(")")
