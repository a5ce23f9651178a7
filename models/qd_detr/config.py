"""QD-DETR's architecture and what it is fed. A checkpoint records these."""

from dataclasses import dataclass

from videograph.models.errors import ModelError


@dataclass(frozen=True)
class MomentConfig:
    clip_seconds: float = 1.0
    window: int = 96  # clips that the network sees at once
    video_width: int = 512  # all streams together, without the two columns of time
    text_width: int = 512
    width: int = 64
    feedforward_width: int = 128
    heads: int = 4
    cross_layers: int = 1
    encoder_layers: int = 1
    decoder_layers: int = 1  # with none, and no proposals, it detects highlights only
    queries: int = 6  # moments from one window
    input_dropout: float = 0.5
    dropout: float = 0.0
    # Three of the paper's four components. The fourth, negative pairs, belongs to training.
    cross_attention: bool = True
    saliency_token: bool = True
    dynamic_anchors: bool = True
    # The rest is not in the paper.
    similarity_inputs: bool = True  # CLIP's similarities and the shot changes, for raw features
    proposals: bool = True  # the anchors are the best of all spans, and not constants
    # The rule's span is favoured among the proposals, and the anchor ranker stands beside it.
    rule_anchors: bool = False
    # The `SimilarityScale` of the encoder that it was trained on. A default is also what a
    # checkpoint means if it lacks that field.
    match_cosine: float = 0.23
    match_spread: float = 0.04
    picture_distance: float = 0.2
    # Calibration: a moment's log-odds gain this much of its best clip's match, then are mapped.
    evidence_weight: float = 0.0
    score_scale: float = 1.0
    score_shift: float = 0.0

    def __post_init__(self) -> None:
        rules = {
            "clip_seconds is at least 0.5": self.clip_seconds >= 0.5,
            "window is 8 to 2000": 8 <= self.window <= 2000,
            "width is a multiple of 4 and of heads": (
                min(self.heads, self.width) > 0 and self.width % 4 == self.width % self.heads == 0
            ),
            "queries is 1 to 100": 1 <= self.queries <= 100,
            "match_spread and picture_distance are above 0": (
                min(self.match_spread, self.picture_distance) > 0
            ),
            "each dropout is below 1": max(self.input_dropout, self.dropout) < 1,
            "similarity_inputs is false unless video and text have CLIP's features alone": (
                not self.similarity_inputs or self.video_width == self.text_width
            ),
            "rule_anchors has similarity_inputs, proposals and a clip_seconds of 1": (
                not self.rule_anchors
                or (self.similarity_inputs and self.proposals and self.clip_seconds == 1)
            ),
            "proposals has dynamic_anchors": self.dynamic_anchors or not self.proposals,
        }
        for rule, holds in rules.items():
            if not holds:
                raise ModelError(f"the network's settings do not fit; change them so that {rule}")

    @property
    def finds_moments(self) -> bool:
        return self.decoder_layers > 0 or self.proposals
