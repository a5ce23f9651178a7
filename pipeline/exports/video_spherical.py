"""Marking an MP4 as a 360° video, with the boxes of Google's Spherical Video V2.

FFmpeg has no option that sets them.
"""

import shutil
import struct
from pathlib import Path
from typing import Any

import numpy as np

from videograph.data.records.video import VideoInfo

_PARENTS = (b"moov", b"trak", b"mdia", b"minf", b"stbl")
_OFFSET_TYPES = {b"stco": ">u4", b"co64": ">u8"}
_TABLE_START = 8  # bytes of version, flags and count
_STEREO_MODES = {"top and bottom": 1, "side by side": 2}
_VERSION_AND_FLAGS = bytes(4)
_HEADER_BYTES = 8  # a box's size and type


def copy_with_projection(source: Path, target: Path, info: VideoInfo) -> None:
    """`source` is an MP4 of ours: H.264, with its index (the moov box) before its frames."""
    boxes = _projection_boxes(info)
    with source.open("rb") as original, target.open("wb") as copy:
        while True:
            header = original.read(_HEADER_BYTES)
            size, kind = struct.unpack(">I4s", header)
            content = header + original.read(size - _HEADER_BYTES)
            copy.write(_with_boxes_added(content, boxes))
            if kind == b"moov":
                break
        shutil.copyfileobj(original, copy)


def _with_boxes_added(content: bytes, boxes: bytes) -> bytes:
    """Rebuilds a series of boxes, so that `boxes` end the picture's description."""
    rebuilt, position = [], 0
    while position < len(content):
        size, kind = struct.unpack_from(">I4s", content, position)
        body = content[position + _HEADER_BYTES : position + size]
        if kind in _PARENTS:
            body = _with_boxes_added(body, boxes)
        elif kind == b"stsd":
            body = body[:_TABLE_START] + _with_boxes_added(body[_TABLE_START:], boxes)
        elif kind == b"avc1":
            body += boxes
        elif kind in _OFFSET_TYPES:  # the frames move by as much as the index grows
            offsets = np.frombuffer(body[_TABLE_START:], _OFFSET_TYPES[kind])
            body = body[:_TABLE_START] + (offsets + len(boxes)).astype(offsets.dtype).tobytes()
        rebuilt.append(_box(kind, body))
        position += size
    return b"".join(rebuilt)


def _projection_boxes(info: VideoInfo) -> bytes:
    assert info.spherical
    mapping = _mapping_box(info.spherical, info.width, info.height)
    if not mapping:
        return b""
    pose = (int(info.spherical.get(angle, 0)) << 16 for angle in ("yaw", "pitch", "roll"))
    stereo_mode = _STEREO_MODES.get(info.spherical["stereo"], 0)
    stereo = _box(b"st3d", _VERSION_AND_FLAGS, bytes([stereo_mode])) if stereo_mode else b""
    return stereo + _box(
        b"sv3d",
        _box(b"svhd", _VERSION_AND_FLAGS, b"VideoGraph\0"),
        _box(b"proj", _box(b"prhd", _VERSION_AND_FLAGS, struct.pack(">3i", *pose)), mapping),
    )


def _mapping_box(spherical: dict[str, Any], width: int, height: int) -> bytes:
    """Empty for a projection that these boxes cannot describe, such as a fisheye's."""
    projection = spherical["projection"]
    if projection == "cubemap":
        return _box(b"cbmp", _VERSION_AND_FLAGS, struct.pack(">2I", 0, spherical.get("padding", 0)))
    if "equirectangular" not in projection:
        return b""
    # How much of the whole sphere is missing at each edge: in pixels, then as 32-bit fractions.
    top, bottom, left, right = (
        spherical.get(f"bound_{edge}", 0) for edge in ("top", "bottom", "left", "right")
    )
    if projection == "half equirectangular":
        left = right = width // 2
    bounds = [(edge << 32) // (top + height + bottom) for edge in (top, bottom)]
    bounds += [(edge << 32) // (left + width + right) for edge in (left, right)]
    return _box(b"equi", _VERSION_AND_FLAGS, struct.pack(">4I", *bounds))


def _box(kind: bytes, *contents: bytes) -> bytes:
    body = b"".join(contents)
    return struct.pack(">I4s", _HEADER_BYTES + len(body), kind) + body
