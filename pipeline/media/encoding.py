"""Settings for whichever H.264 encoder this FFmpeg has."""

from videograph.pipeline.media.toolchain import h264_encoder

# The deblocking filter, which the preset drops, is what keeps the picture clean. A fixed
# quantizer needs no analysis of the frames, which saves a quarter of the encoding.
_X264 = {"preset": "ultrafast", "qp": 22, "x264-params": "stitchable=1:deblock=0,0"}
_BITS_A_PIXEL = 0.25  # in each frame, for other encoders, which share no setting but a bit rate
_LEAST_BITS_A_SECOND = 500_000
_KEYFRAME_SECONDS = 5


def h264_options(width: int, height: int, frame_rate: float) -> dict[str, object]:
    """Output options. No encoder reorders frames, so pieces can be joined as they are."""
    encoder = h264_encoder()
    if encoder == "libx264":
        return {"vcodec": encoder, **_X264}
    bit_rate = max(_LEAST_BITS_A_SECOND, round(_BITS_A_PIXEL * width * height * frame_rate))
    keyframe_interval = round(_KEYFRAME_SECONDS * frame_rate)
    return {"vcodec": encoder, "video_bitrate": bit_rate, "g": keyframe_interval, "bf": 0}
