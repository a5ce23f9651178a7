"""Pictures of keyframes: storyboard.jpg, and the small ones that pages show."""

import base64
import io
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from videograph.data.cache.entries import Entry
from videograph.data.cache.pictures import read_pictures
from videograph.data.times import format_time
from videograph.pipeline.exports.summary import Summary
from videograph.pipeline.progress import Progress

VERSION = 2
THUMBNAIL = ".thumbnail.jpg"
_SIDE = 384
_MAX_TILES = 240
_GAP, _CAPTION = 8, 26


def stills(frames: Entry, samples: Sequence[int], aspect_ratio: float) -> Iterator[Image.Image]:
    """In the video's own shape."""
    width, height = (_SIDE * np.minimum([aspect_ratio, 1 / aspect_ratio], 1)).round().clip(8)
    for pixels in read_pictures(frames, np.array(samples, int), _SIDE):
        yield Image.fromarray(pixels).resize((int(width), int(height)), Image.Resampling.LANCZOS)


def data_url(picture: Image.Image) -> str:
    stream = io.BytesIO()
    picture.save(stream, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(stream.getvalue()).decode()


def thumbnail(summary: Summary) -> Image.Image:
    picture = next(stills(summary.frames, [summary.best_sample()], summary.info.aspect_ratio))
    picture.thumbnail((256, 256))
    return picture


def write_thumbnail(summary: Summary, target: Path, progress: Progress) -> None:
    thumbnail(summary).save(target, "JPEG", quality=80)


def write_storyboard(summary: Summary, target: Path, progress: Progress) -> None:
    every = summary.shots
    shots = [
        every[i] for i in np.linspace(0, len(every) - 1, min(len(every), _MAX_TILES)).astype(int)
    ]
    samples = [summary.keyframe(start, end) for start, end, _ in shots]
    tiles = list(stills(summary.frames, samples, summary.info.aspect_ratio))
    columns = int(np.ceil(np.sqrt(len(tiles))))
    width, height = max(tiles[0].width, 180) + _GAP, tiles[0].height + _CAPTION + _GAP
    size = columns * width + _GAP, -(-len(tiles) // columns) * height + _GAP
    board = Image.new("RGB", size, "#16181d")
    pen = ImageDraw.Draw(board)
    for index, (tile, (start, end, _)) in enumerate(zip(tiles, shots, strict=True)):
        left, top = _GAP + index % columns * width, _GAP + index // columns * height
        board.paste(tile, (left, top))
        caption = f"{format_time(start)} - {format_time(end)}"
        pen.text((left, top + tile.height + 4), caption, "#e8eaf0", font_size=16)
    board.save(target, "JPEG", quality=88)
