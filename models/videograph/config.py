"""VideoGraph's architecture and what it is fed. A checkpoint records these."""

from dataclasses import dataclass

from videograph.models.errors import ModelError

GUIDES = ("none", "words", "sentences", "title", "query")
USER_GUIDES = ("title", "query")  # their text can only come from the user
VIDEO_CUE_COUNT = 10
GUIDE_CUE_COUNT = 4


@dataclass(frozen=True)
class NetworkConfig:
    """A default is also what a checkpoint means if it lacks that field."""

    guide: str = "words"
    words: int = 8  # words or sentences in the guide
    objects: int = 16
    object_width: int = 512  # of the detector's features
    clip_width: int = 512  # of the image-text encoder's vectors
    embed_width: int = 64
    word_width: int = 8
    node_width: int = 48
    hidden_width: int = 48
    attention_width: int = 32
    heads: int = 4
    layers: int = 1
    iterations: int = 2
    spatial_graph: bool = True
    temporal_graph: bool = True
    spatial_scale: float = 1.6
    temporal_scale: float = 30.0
    nodes: int = 64  # frames in one temporal graph
    window: int = 1280  # samples that one temporal graph is drawn from
    # The rest is not in the paper.
    context: bool = True  # the frame's CLIP embedding and cues join its objects
    linear_share: float = 0.5  # of the score, from a linear map of that context
    shortcuts: bool = True  # each iteration adds to the nodes instead of replacing them
    dropout: float = 0.4
    smoothing_seconds: float = 1.5

    def __post_init__(self) -> None:
        rules = {
            f"guide is one of {', '.join(GUIDES)}": self.guide in GUIDES,
            "words is 1 to 25": 1 <= self.words <= 25,
            "objects is 1 to 36": 1 <= self.objects <= 36,
            "layers is 1 to 4": 1 <= self.layers <= 4,
            "iterations is 0 to 20": 0 <= self.iterations <= 20,
            "nodes is 2 to 2048, and at most window": 2 <= self.nodes <= min(2048, self.window),
            "each width is 4 to 8192": all(
                4 <= value <= 8192 for name, value in vars(self).items() if name.endswith("_width")
            ),
            "hidden_width is a multiple of 4": self.hidden_width % 4 == 0,
            "heads divides attention_width": (
                self.heads > 0 and self.attention_width % self.heads == 0
            ),
            "dropout and linear_share are below 1": max(self.dropout, self.linear_share) < 1,
            "linear_share is 0 without context": self.context or not self.linear_share,
        }
        for rule, holds in rules.items():
            if not holds:
                raise ModelError(f"the network's settings do not fit; change them so that {rule}")

    @property
    def guide_slots(self) -> int:
        return {"none": 0, "title": 1, "query": 1}.get(self.guide, self.words)

    @property
    def context_width(self) -> int:
        guide_cues = GUIDE_CUE_COUNT if self.guide_slots else 0
        return self.clip_width + VIDEO_CUE_COUNT + guide_cues if self.context else 0

    def graph_widths(self) -> tuple[list[int], list[int]]:
        """Table 2: the widths through the spatial layers, and back through the temporal ones."""
        spatial = [self.node_width] + [self.hidden_width] * self.layers
        if self.layers < 4:
            return spatial, spatial[::-1]
        spatial[-1] //= 2
        return spatial, [spatial[-1], spatial[-1], *spatial[2::-1]]
