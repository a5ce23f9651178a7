"""What a training run can be told, and the presets."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from videograph.data.errors import InputError
from videograph.models.videograph.config import NetworkConfig
from videograph.pipeline.research.overrides import build_configs, parse_changes

TRAINING_VERSION = 1
OBJECTIVES = ("scores", "binary", "unsupervised")


@dataclass(frozen=True)
class TrainingConfig:
    objective: str = "scores"
    epochs: int = 8  # at most; validation videos choose where to stop
    batch_size: int = 5
    learning_rate: float = 2e-3
    decay_every: int = 0  # epochs between tenfold drops of the learning rate
    weight_decay: float = 1.0
    sparsity: float = 1e-4  # weight of the loss on the edges' entropy; the paper's alpha
    temporal_sparsity: float = 5.0  # how much more the temporal graph's entropy counts; rho
    summed_entropy: bool = False  # over nodes, as in the paper; the mean is far weaker
    diversity: float = 0.0  # weight of the loss on keyframes that are alike; beta
    reconstruction: float = 0.0  # weight of the loss on rebuilding frames from keyframes; gamma
    # The rest is not in the paper.
    budget: float = 0.0  # weight of the loss that holds the mean score near a summary's share
    salience: float = 0.01  # weight of the loss that pulls scores towards label-free cues
    min_draws: int = 32  # graphs in an epoch; a small data set is repeated to come near it
    standardize_targets: bool = True  # give every video's labels the same mean and spread
    averaging: float = 0.95  # the decay, per step, of a running mean of the weights
    validation_share: float = 0.2  # of the videos, held out if no validation set is given
    refit: bool = True  # train again on all videos, for the number of epochs that validated best
    linear_penalty: float = 0.3  # the ridge penalty of the network's linear part

    def __post_init__(self) -> None:
        rules = {
            f"objective is one of {', '.join(OBJECTIVES)}": self.objective in OBJECTIVES,
            "epochs and batch_size are at least 1": min(self.epochs, self.batch_size) >= 1,
            "averaging and validation_share are below 1": (
                max(self.averaging, self.validation_share) < 1
            ),
            "learning_rate and linear_penalty are above 0": (
                min(self.learning_rate, self.linear_penalty) > 0
            ),
        }
        for rule, holds in rules.items():
            if not holds:
                raise InputError(f"the training settings do not fit; change them so that {rule}")


@dataclass(frozen=True)
class Recipe:
    network: NetworkConfig
    training: TrainingConfig

    def as_dict(self) -> dict[str, Any]:
        return asdict(self.network) | asdict(self.training)

    def for_stored_features(self, width: int) -> "Recipe":
        """An HDF5 file has one vector a frame, and no objects, CLIP or words."""
        network = replace(
            self.network,
            guide="none",
            objects=1,
            object_width=width,
            spatial_graph=False,
            context=False,
            linear_share=0.0,
        )
        return Recipe(network, replace(self.training, salience=0.0))


_PAPER: dict[str, Any] = {
    # Table 2
    "embed_width": 1024,
    "word_width": 128,
    "node_width": 512,
    "hidden_width": 256,
    "layers": 3,
    # Section 5.2.3
    "attention_width": 256,
    "iterations": 5,
    "nodes": 320,
    "epochs": 200,
    "learning_rate": 1e-4,
    "decay_every": 80,
    "summed_entropy": True,
    "diversity": 0.1,
    "reconstruction": 0.1,
    # None of our additions
    "context": False,
    "linear_share": 0.0,
    "shortcuts": False,
    "dropout": 0.0,
    "smoothing_seconds": 0.0,
    "weight_decay": 0.0,
    "standardize_targets": False,
    "averaging": 0.0,
    "refit": False,
    "salience": 0.0,
    "min_draws": 0,
}
_UNSUPERVISED: dict[str, Any] = {"sparsity": 1e-3, "linear_share": 0.0, "budget": 10.0}

# For each preset: its settings, and what changes without labels.
PRESETS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "default": ({}, _UNSUPERVISED | {"diversity": 1.0, "reconstruction": 1.0, "salience": 1.0}),
    "paper": (_PAPER, _UNSUPERVISED | {"diversity": 10.0, "reconstruction": 10.0}),
}


def make_recipe(
    preset: str = "default",
    guide: str = "words",
    objective: str = "scores",
    changes: Sequence[str] = (),
) -> Recipe:
    """`changes` are the user's `name=value` settings, which override the preset."""
    if preset not in PRESETS:
        raise InputError(f"--preset {preset!r} is unknown; use one of {', '.join(PRESETS)}")
    kinds = (NetworkConfig, TrainingConfig)
    requested = {"guide": guide, "objective": objective} | parse_changes(changes, kinds)
    settings, unsupervised = PRESETS[preset]
    values = settings | (unsupervised if requested["objective"] == "unsupervised" else {})
    if requested.get("context") is False:
        values = values | {"linear_share": 0.0, "salience": 0.0}
    values = values | requested
    recipe = Recipe(*build_configs(values, kinds))
    if recipe.training.salience and not recipe.network.context:
        raise InputError("salience is computed from the context; add --set context=true")
    if recipe.network.linear_share and recipe.training.objective == "unsupervised":
        raise InputError("the linear part is fitted to labels; leave linear_share at 0")
    return recipe
