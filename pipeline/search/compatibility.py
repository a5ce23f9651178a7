"""Refusing a QD-DETR checkpoint that does not fit the features."""

from videograph.data.errors import InputError
from videograph.models.embedding.clip import Clip
from videograph.models.qd_detr.checkpoint import MomentCheckpoint


def moment_features(clip: Clip, from_videos: bool) -> dict[str, str]:
    """What a checkpoint records. Published features are of the frame's centre."""
    return {"framing": "whole", "clip": clip.identity} if from_videos else {"framing": "centre"}


def check_fits(
    checkpoint: MomentCheckpoint, clip: Clip, widths: tuple[int, int] | None = None
) -> None:
    """`widths` are those of a clip and of a token, if they are not the encoder's."""
    widths = widths or (clip.spec.width, clip.spec.width)
    taken = checkpoint.config.video_width, checkpoint.config.text_width
    if taken != widths:
        problem = (
            f"takes {taken[0]} values a clip and {taken[1]} a word, not {widths[0]} and {widths[1]}"
        )
    elif checkpoint.features.get("clip", clip.identity) != clip.identity:
        problem = f"was trained on {checkpoint.features['clip']}, not on {clip.identity}"
    else:
        return
    raise InputError(
        f"the checkpoint {problem}; give a CLIP-only one, or train one that fits with "
        "'videograph train moments --annotations A.jsonl --videos DIR'"
    )
