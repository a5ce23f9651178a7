"""What training a moment model can be told, and the presets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from videograph.data.errors import InputError
from videograph.models.qd_detr.config import MomentConfig
from videograph.pipeline.research.overrides import build_configs, parse_changes

TRAINING_VERSION = 2


@dataclass(frozen=True)
class MomentTraining:
    epochs: int = 10  # at most; validation chooses where to stop
    batch_size: int = 32
    learning_rate: float = 2e-3
    weight_decay: float = 0.1
    gradient_limit: float = 5.0  # gradients are clipped to this norm
    negative_pairs: bool = True  # also train on videos paired with a query from elsewhere
    negative_share: float = 1.0  # the share of a batch's videos that get such a pair
    # The weights of the losses
    l1: float = 10.0  # on a moment's centre and width
    giou: float = 1.0  # on its generalized overlap with the true one
    classification: float = 4.0  # on whether it is a moment at all
    margin: float = 1.0  # on relevant clips scoring above others
    rank_aware: float = 0.3  # on the order of all the clips' saliency
    negative: float = 0.02  # on the saliency of a negative pair's clips
    # The rest is not in the paper.
    proposal: float = 2.0  # the weight of the loss on the spans offered to the decoder
    absent_moments: bool = True  # a negative pair also teaches that there is no moment
    splices: int = 3200  # new videos from --clips in each epoch
    averaging: float = 0.99  # the decay, per step, of a running mean of the weights
    # Only for the anchor ranker
    part_share: float = 0.4  # of its examples, that are made from parts of a video
    leniency: float = 1.0  # log-odds added to each score: fewer misses, and more false matches

    def __post_init__(self) -> None:
        if min(self.epochs, self.batch_size) < 1 or self.averaging >= 1 or self.negative_share > 1:
            raise InputError(
                "the training settings do not fit; change them so that epochs and batch_size are "
                "at least 1, averaging is below 1 and negative_share is at most 1"
            )


_PAPER: dict[str, Any] = {
    "clip_seconds": 2.0,
    "window": 75,
    "width": 256,
    "feedforward_width": 1024,
    "heads": 8,
    "cross_layers": 2,
    "encoder_layers": 2,
    "decoder_layers": 2,
    "queries": 10,
    "dropout": 0.1,
    "learning_rate": 1e-4,
    "weight_decay": 1e-4,
    "gradient_limit": 0.1,
    "rank_aware": 1.0,
    "negative": 1.0,
    # None of our additions
    "similarity_inputs": False,
    "proposals": False,
    "absent_moments": False,
    "averaging": 0.0,
}
PRESETS: dict[str, dict[str, Any]] = {
    "default": {"rule_anchors": True, "epochs": 8, "negative_share": 0.25},
    "windows": {},
    "qvhighlights": _PAPER | {"epochs": 200},
    "charades": _PAPER | {"epochs": 100, "batch_size": 8, "clip_seconds": 1.0, "window": 200},
    "tvsum": _PAPER
    | {"epochs": 2000, "batch_size": 4, "learning_rate": 1e-3, "window": 1000, "decoder_layers": 0},
}


def make_settings(
    preset: str, changes: Sequence[str], **of_features: float
) -> tuple[MomentConfig, MomentTraining]:
    if preset not in PRESETS:
        raise InputError(f"--preset {preset!r} is unknown; use one of {', '.join(PRESETS)}")
    kinds = (MomentConfig, MomentTraining)
    network, training = build_configs(
        PRESETS[preset] | parse_changes(changes, kinds) | of_features, kinds
    )
    return network, training
