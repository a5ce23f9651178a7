"""Picture corrections that sampling and export share."""

from typing import Any

from videograph.data.records.video import VideoInfo


def tone_mapped(stream: Any, info: VideoInfo) -> Any:
    """Brings HDR into BT.709, where both the encoders and browsers expect it."""
    if not info.hdr:
        return stream
    return (
        stream.filter("zscale", transfer="linear", npl=100)
        .filter("format", "gbrpf32le")
        .filter("zscale", primaries="bt709")
        .filter("tonemap", "mobius", desat=0)
        .filter("zscale", transfer="bt709", matrix="bt709", range="tv")
        .filter("format", "yuv420p")
    )
