"""The anchor ranker's weights as a torch module, for training."""

import torch
from torch import Tensor, nn

from videograph.models.qd_detr.config import MomentConfig
from videograph.models.qd_detr.network import QDDetr
from videograph.models.qd_detr.ranker import MEASURES, Ranker, perceptron
from videograph.models.qd_detr.similarity import BANK_SIZE

COMMON_AXES = 96


class Perceptron(nn.Module):
    def __init__(self, measures: int, width: int) -> None:
        super().__init__()
        self.mean, self.spread = nn.Buffer(torch.zeros(measures)), nn.Buffer(torch.ones(measures))
        self.hidden = nn.Parameter(torch.randn(measures, width) / (2 * measures) ** 0.5)
        self.hidden_bias = nn.Parameter(torch.zeros(width))
        self.output = nn.Parameter(torch.randn(width) / width)
        self.line = nn.Parameter(torch.zeros(measures))
        self.bias = nn.Parameter(torch.zeros(()))

    def forward(self, rows: Tensor) -> Tensor:
        return perceptron(self.state_dict(prefix=".", keep_vars=True), "", rows)


class AnchorRanker(nn.Module):
    def __init__(self, config: MomentConfig) -> None:
        super().__init__()
        self.config = config
        self.locate = Perceptron(MEASURES["locate"], config.width)
        self.presence = Perceptron(MEASURES["presence"], config.width)
        self.repeat = Perceptron(MEASURES["repeat"], config.width)
        self.picture_bank = nn.Buffer(torch.zeros(BANK_SIZE, config.video_width))
        self.query_bank = nn.Buffer(torch.zeros(BANK_SIZE, config.video_width))
        self.common_axes = nn.Buffer(torch.zeros(config.video_width, COMMON_AXES))

    def as_ranker(self) -> Ranker:
        weights = {name: value.cpu().numpy() for name, value in self.state_dict().items()}
        return Ranker(self.config, weights)


class AnchoredDetr(QDDetr):
    """QD-DETR with the ranker's weights beside its own, as one checkpoint holds them."""

    def __init__(self, config: MomentConfig) -> None:
        super().__init__(config)
        self.ranker = AnchorRanker(config)
