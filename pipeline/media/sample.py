"""A sample video, composed from the photographs that scikit-image ships.

python -m videograph.pipeline.media.sample sample.mp4
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import ffmpeg
from PIL import Image, ImageOps

from videograph.data.files import atomic_path
from videograph.pipeline.media import process
from videograph.pipeline.media.encoding import h264_options
from videograph.pipeline.media.toolchain import h264_encoder

PHOTOGRAPHS = ("astronaut", "chelsea", "coffee", "rocket", "camera", "hubble_deep_field", "coins")
BLACK = "black"
_RATE = 25


def photograph(name: str, size: tuple[int, int]) -> Image.Image:
    import skimage.data

    if name == BLACK:
        return Image.new("RGB", size)
    return ImageOps.fit(Image.fromarray(getattr(skimage.data, name)()).convert("RGB"), size)


def compose(
    target: Path, shots: Sequence[tuple[str, float]], size: tuple[int, int] = (640, 360)
) -> None:
    """Each shot, a photograph's name and its seconds, is a slow pan with a tone of its own."""
    width, height = size
    streams = []
    with tempfile.TemporaryDirectory() as scratch, atomic_path(target) as draft:
        for number, (name, seconds) in enumerate(shots):
            photograph(name, (width * 5 // 4, height)).save(Path(scratch, f"{number}.png"))
            still = ffmpeg.input(f"{number}.png", framerate=_RATE)
            held = still.filter("loop", loop=round(seconds * _RATE) - 1, size=1).setpts(
                f"N/{_RATE}/TB"
            )
            streams.append(held.crop(f"(iw-ow)*t/{seconds}", 0, width, height))
            streams.append(ffmpeg.input(f"sine={220 + 55 * number}:d={seconds}", f="lavfi"))
        joined = ffmpeg.concat(*streams, v=1, a=1).node
        options = {"f": "mp4", "pix_fmt": "yuv420p", "r": _RATE, **_encoder(size)}
        url = process.graph_url(process.file_url(draft))
        output = ffmpeg.output(joined[0], joined[1], url, **options)
        process.run([output], "compose the sample", Path(scratch))


def _encoder(size: tuple[int, int]) -> dict[str, object]:
    if h264_encoder() == "libx264":
        return {"vcodec": "libx264", "preset": "veryfast"}  # a smaller file than a summary's
    return h264_options(*size, _RATE)


if __name__ == "__main__":
    compose(Path(sys.argv[1]), [(BLACK, 2), *((name, 8) for name in PHOTOGRAPHS), (BLACK, 2)])
