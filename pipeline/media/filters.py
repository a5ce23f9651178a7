"""Picture filters that sampling and export share."""

from pathlib import Path
from typing import Any

import numpy as np

from videograph.data.records.video import VideoInfo
from videograph.pipeline.media.tone_mapping import cube_file

_TONE_TABLE = "tone.cube"
# FFmpeg's names for a stream's matrix, and the scale filter's. HDR with any other is BT.2020.
_SCALE_MATRICES = {"bt709": "bt709", "smpte170m": "bt601", "bt470bg": "bt601"}


def write_filter_files(info: VideoInfo, folder: Path) -> None:
    """What `scaled` needs in the folder where FFmpeg runs."""
    if info.hdr:
        (folder / _TONE_TABLE).write_text(cube_file(info.transfer, info.primaries), "ascii")


def needs_rgb(info: VideoInfo) -> bool:
    return info.hdr or info.has_alpha


def scaled(stream: Any, info: VideoInfo, width: object, height: object, **options: object) -> Any:
    """Also lays transparency on black and tone-maps HDR. After either, the picture is RGB."""
    if info.hdr:
        options["in_color_matrix"] = _SCALE_MATRICES.get(info.matrix, "bt2020")
    stream = stream.filter("scale", width, height, **options)
    depth = "10le" if info.hdr else ""
    if info.has_alpha:
        stream = on_black(stream, depth)
    if needs_rgb(info):
        stream = stream.filter("format", f"gbrp{depth}")
    if info.hdr:
        stream = stream.filter("lut3d", _TONE_TABLE)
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
