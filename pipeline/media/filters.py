"""Picture filters that sampling and export share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from videograph.data.records.video import VideoInfo
from videograph.pipeline.media.tone_mapping import cube_file

_TALLEST_STANDARD_DEFINITION = 576
# FFmpeg's names for a stream's matrix, and the scale filter's.
_SCALE_MATRICES = {"bt709": "bt709", "smpte170m": "bt601", "bt470bg": "bt601", "bt2020nc": "bt2020"}


def write_filter_files(sources: Iterable[VideoInfo], folder: Path) -> None:
    """What `scaled` needs in the folder where FFmpeg runs."""
    for name, info in {_tone_table(info): info for info in sources if info.hdr}.items():
        (folder / name).write_text(cube_file(info.transfer, info.primaries), "ascii")


def _tone_table(info: VideoInfo) -> str:
    return f"tone-{info.transfer}-{info.primaries}.cube"


def colour_matrix(info: VideoInfo) -> str:
    """The scale filter's name for it. An untagged picture gets the one that players assume."""
    is_small = min(info.width, info.height) <= _TALLEST_STANDARD_DEFINITION
    assumed = "bt2020" if info.hdr else "bt601" if is_small else "bt709"
    return _SCALE_MATRICES.get(info.matrix, assumed)


def needs_rgb(info: VideoInfo) -> bool:
    return info.hdr or info.has_alpha


def scaled(stream: Any, info: VideoInfo, width: object, height: object, **options: object) -> Any:
    """Also lays transparency on black and tone-maps HDR. After either, the picture is RGB."""
    if info.hdr:
        options["in_color_matrix"] = colour_matrix(info)
    stream = stream.filter("scale", width, height, **options)
    depth = "10le" if info.hdr else ""
    if info.has_alpha:
        stream = on_black(stream, depth)
    if needs_rgb(info):
        stream = stream.filter("format", f"gbrp{depth}")
    if info.hdr:
        stream = stream.filter("lut3d", _tone_table(info))
        stream = stream.filter("setparams", color_primaries="bt709", color_trc="bt709")
    return stream


def on_black(stream: Any, depth: str = "") -> Any:
    """`depth` ends the name of a pixel format, such as 10le."""
    multiplied = stream.filter("format", f"gbrap{depth}").filter("premultiply", inplace=1)
    return multiplied.filter("format", f"gbrap{depth}")


def with_stamps_logged(stream: Any, name: str) -> Any:
    """The stream's time base must be microseconds (AVTB)."""
    marked = stream.filter("metadata", "add", key="seen", value=1)
    return marked.filter("metadata", "print", key="seen", file=name)


def logged_stamps(path: Path) -> np.ndarray:
    """In seconds. Each frame has a line such as `frame:1 pts:40000 pts_time:0.04`."""
    if not path.exists():  # no frame reached the filters
        return np.zeros(0)
    with path.open(encoding="ascii") as log:
        stamps = (line.split()[1] for line in log if line.startswith("frame:"))
        known = (int(stamp.removeprefix("pts:")) for stamp in stamps)
        return np.fromiter(known, np.int64) / 1e6
