"""What the training of a sentence scorer can be told."""

from collections.abc import Sequence
from dataclasses import dataclass

from videograph.data.errors import InputError
from videograph.models.sentences.checkpoint import TalkConfig
from videograph.pipeline.research.overrides import build_configs, parse_changes

TRAINING_VERSION = 1
# These describe the inputs, so they are not the user's to change.
_FIXED = ("objects", "object_width", "clip_width", "linear_share", "smoothing_seconds")


@dataclass(frozen=True)
class TalkTraining:
    epochs: int = 3
    batch_size: int = 16  # graphs
    learning_rate: float = 3e-3
    weight_decay: float = 0.3
    averaging: float = 0.98  # the decay, per step, of a running mean of the weights
    cue_penalty: float = 1e-3  # the ridge penalty on the linear map's weights for cues
    vector_penalty: float = 0.005  # and on its weights for the sentence's vector

    def __post_init__(self) -> None:
        if min(self.epochs, self.batch_size, self.cue_penalty, self.vector_penalty) <= 0:
            raise InputError("epochs, batch_size or a penalty is 0; --set it higher")
        if self.averaging >= 1:
            raise InputError("averaging is 1 or more; --set it lower")


@dataclass(frozen=True)
class TalkRecipe:
    network: TalkConfig
    training: TalkTraining

    @classmethod
    def with_changes(cls, changes: Sequence[str]) -> "TalkRecipe":
        kinds = TalkConfig, TalkTraining
        values = parse_changes(changes, kinds)
        if fixed := [name for name in _FIXED if name in values]:
            raise InputError(f"{fixed[0]} is fixed for talks; leave it out of --set")
        if values.get("guide", "none") not in ("none", "title"):
            raise InputError("a talk's guide is title or none; --set one of those")
        return cls(*build_configs(values, kinds))

    def as_dict(self) -> dict[str, object]:
        return vars(self.network) | vars(self.training)
