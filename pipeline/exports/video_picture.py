"""The picture of summary.mp4: one piece of the source, cut to the frame and encoded."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from videograph.data.errors import InputError, UnreadableError
from videograph.data.records.video import VideoInfo
from videograph.pipeline.exports.excerpts import Excerpt, PictureFormat
from videograph.pipeline.media import filters, process
from videograph.pipeline.media.encoding import h264_options
from videograph.pipeline.media.segments import seconds_into
from videograph.pipeline.media.source import STAMP_SLACK_SECONDS, Stretch, open_picture

# How long before its first frame a piece is sought. A seek that misses the frame is tried again
# with the next of these, and at last the segment is read from its start.
_INDEXED_LEADS_SECONDS = (0.0, 20.0)
_UNINDEXED_LEADS_SECONDS = (20.0,)
_SAME_SHAPE = 0.02  # aspect ratios that differ by a smaller share get no bars
_LEAST_INTERLACED_SIDE = 16
# Pieces are joined as they are, so their headers must agree whatever their sources' tags say.
_BT709 = {"colorspace": "bt709", "color_primaries": "bt709", "color_trc": "bt709"}
_BT709_TAGS = _BT709 | {"color_range": "tv", "chroma_sample_location": "left"}
_YUV_FORMATS = ("yuv", "nv", "gray", "uyvy", "yuyv")


@dataclass(frozen=True)
class Piece:
    name: str  # of its file
    excerpt: Excerpt
    stretch: Stretch
    frame_count: int
    picture: PictureFormat

    @property
    def seconds(self) -> float:
        return float(self.frame_count / self.picture.rate)


def encode_piece(piece: Piece, threads: int, folder: Path) -> None:
    source, info, picture = piece.excerpt.source, piece.excerpt.info, piece.picture
    stretch, times = piece.stretch, piece.excerpt.timeline.frame_seconds
    first, stop = times.searchsorted([stretch.start_seconds + 1e-6, stretch.end_seconds])
    on_screen = float(times[first - 1])  # the frame that shows at the start
    offset = on_screen - stretch.start_seconds
    source_frames = int(stop - first) + 1
    log = folder / f"{piece.name}.txt"

    def encode_from(stamp: float | None) -> None:
        stream = open_picture(source, info, stretch.segment, stamp, threads=threads)
        stream = filters.with_stamps_logged(_trimmed(stream, info, stretch, offset), log.name)
        stream = _at_constant_rate(corrected(stream, piece), piece, source_frames)
        codec = h264_options(picture.width, picture.height, float(picture.rate))
        plain = {"map_metadata": -1, "map_chapters": -1, "r": str(picture.rate)}
        plain |= _BT709_TAGS if picture.is_bt709 else {}
        output = stream.output(piece.name, threads=threads, **plain, **codec)
        seconds = stretch.end_seconds - stretch.start_seconds
        process.run([output], f"cut {str(source)!r}", folder, seconds)

    is_indexed = info.container in process.INDEXED_CONTAINERS or info.stored_segments
    for lead in _INDEXED_LEADS_SECONDS if is_indexed else _UNINDEXED_LEADS_SECONDS:
        if on_screen - lead <= stretch.segment_start_seconds + STAMP_SLACK_SECONDS:
            break
        try:
            encode_from(stretch.stamp_at(on_screen - lead + STAMP_SLACK_SECONDS))
        except UnreadableError:
            continue
        stamps = filters.logged_stamps(log)
        if len(stamps) and stamps[0] < offset + 2 * STAMP_SLACK_SECONDS:
            return
    try:
        encode_from(None)
    except UnreadableError as error:
        # Every frame was decoded in sampling, so the encoder is at fault, as with a size too large.
        cause = str(error).rpartition("; ")[0]
        raise InputError(f"{cause}; try a complete FFmpeg with libx264") from None


def _trimmed(stream: Any, info: VideoInfo, stretch: Stretch, offset: float) -> Any:
    """The stretch's frames, timed from its start. The first is at `offset`, which is at most 0."""
    length = stretch.end_seconds - stretch.start_seconds
    end = max(length - STAMP_SLACK_SECONDS, offset + STAMP_SLACK_SECONDS)
    return (
        stream.filter("settb", "AVTB")  # an AVI's own ticks are whole frames, too coarse to cut by
        .setpts(stretch.pts_from_start(info))
        .trim(start=f"{offset - STAMP_SLACK_SECONDS:.6f}", end=f"{end:.6f}")
    )


def corrected(stream: Any, piece: Piece) -> Any:
    """Progressive, opaque 8-bit 4:2:0 of one size, which is what browsers play."""
    info, stretch, picture = piece.excerpt.info, piece.stretch, piece.picture
    is_yuv = info.pixel_format.startswith(_YUV_FORMATS)
    if (is_yuv or info.interlaced) and min(info.width, info.height) >= _LEAST_INTERLACED_SIDE:
        # The deinterlacer needs frames of one size. Those that have it pass through untouched.
        stream = stream.filter("scale", info.width, info.height, interl=-1)
        which = "all" if info.interlaced else "interlaced"
        stream = stream.filter("bwdif", mode="send_frame", deint=which)

    # A part with another shape than the output's is fitted inside it.
    width, height = (
        side + side % 2 for side in (picture.width, picture.height)
    )  # 4:2:0 needs even
    widening = f"{_aspect_ratio_of_frame(info, stretch)}/{picture.aspect_ratio:.6f}"
    fitted = (
        f"if(lt({widening},{1 - _SAME_SHAPE}),2*ceil({width / 2}*{widening}),{width})",
        f"if(gt({widening},{1 + _SAME_SHAPE}),2*ceil({height / 2}/({widening})),{height})",
    )
    to_bt709 = {"eval": "frame", "out_range": "tv", "out_color_matrix": "bt709"}
    if not is_yuv or filters.needs_rgb(info):
        # Tone mapping is slow, so it gets no more pixels than the output needs.
        scale = min(1, max(width / info.width, height / info.height))
        size = (max(1, round(scale * side)) for side in (info.width, info.height))
        stream = filters.scaled(stream, info, *size).filter("scale", *fitted, **to_bt709)
        stream = stream.filter("setparams", colorspace="bt709")
    elif picture.is_bt709:
        matrix = filters.colour_matrix(info)
        stream = stream.filter("scale", *fitted, in_color_matrix=matrix, **to_bt709)
    else:
        stream = stream.filter("scale", *fitted, eval="frame", out_range="tv")
    if picture.is_bt709:
        stream = stream.filter("format", "yuv420p").filter("setparams", range="tv", **_BT709)
    return (
        stream.filter("format", "yuv420p")
        .filter("pad", width, height, "(ow-iw)/2", "(oh-ih)/2", eval="frame")
        .filter("setsar", str(picture.pixel_aspect), max=65535)
        .filter("sidedata", "delete")  # the rotation and HDR tags, which no longer hold
    )


def _aspect_ratio_of_frame(info: VideoInfo, stretch: Stretch) -> str:
    """An expression for the scale filter."""
    segment = info.segment(stretch.segment)
    if not segment or not segment.picture.shapes:
        return "dar"
    start = seconds_into(segment.picture, stretch.stamp_at(stretch.start_seconds))
    (_, first), *changes = segment.picture.shapes
    expression = f"{first:.6f}"
    for seconds, aspect_ratio in changes:
        into_piece = seconds - start - STAMP_SLACK_SECONDS
        if into_piece < 0:
            expression = f"{aspect_ratio:.6f}"
        elif into_piece < stretch.end_seconds - stretch.start_seconds:
            expression = f"if(gte(t,{into_piece:.6f}),{aspect_ratio:.6f},{expression})"
    return expression


def _at_constant_rate(stream: Any, piece: Piece, source_frames: int) -> Any:
    """Exactly the piece's count of frames. The last is held for as long as it takes.

    Copies of the last frame get no useful timestamps from some versions of FFmpeg, so those well
    past the expected count are put after the end. That makes the fps filter fill the gap.
    """
    after_end = f"({piece.seconds:.6f}+N)/TB"
    most_frames = 2 * source_frames
    return (
        stream.filter("tpad", stop=most_frames + 3, stop_mode="clone")
        .setpts(f"if(lt(N,{most_frames}),if(N,max(PTS,0),0),{after_end})")
        .filter("fps", str(piece.picture.rate), start_time=0)
        .trim(end_frame=piece.frame_count)
    )
