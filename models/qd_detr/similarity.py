"""Clips described by how CLIP matches them with the query, and by how the picture changes.

A network that is given raw features must relearn what CLIP already knows. This one starts from it.

Shapes:  B: pairs of a video and a query    L: clips    D: CLIP's width    C: the network's width
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from videograph.models.qd_detr.config import MomentConfig

BANK_SIZE = 256
_MEASURES = 5
_CHANGES = 10
_RANK = 16
_OUTSIDE = -1e4  # stands for a cosine with padding
_LOOKALIKE_SHARPNESS = (2, 6)  # for each usual distance between pictures
_BANK_SOFTNESS = 0.5  # in match spreads: how near the best of a bank the others must be to count
_BANK_LEAD = 3.0  # in match spreads: how far a bank's best match usually leads


class SimilarityInputs(nn.Module):
    def __init__(self, config: MomentConfig) -> None:
        super().__init__()
        self.config = config
        features, width = config.video_width, config.width
        # Cluster centres of the training clips and queries. Some pictures match any sentence, and
        # some sentences any picture; comparing with the banks takes that out.
        self.clip_bank = nn.Buffer(torch.zeros(BANK_SIZE, features))
        self.query_bank = nn.Buffer(torch.zeros(BANK_SIZE, features))
        self.dropout = nn.Dropout(config.input_dropout)
        self.adapt_clips = nn.Linear(features, _RANK, bias=False)
        self.adapt_query = nn.Linear(features, _RANK, bias=False)
        self.embed = nn.Linear(5 * _MEASURES + _CHANGES + _RANK + 3, width)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(width, width, 3, padding=step, dilation=step) for step in (1, 2, 4)
        )
        self.norm = nn.LayerNorm(width)

    def forward(
        self, clips: Tensor, cuts: Tensor, times: Tensor, mask: Tensor, query: Tensor
    ) -> Tensor:
        """Takes unit vectors (B, L, D), cuts (B, L), times (B, L, 2) and the query (B, D)."""
        weights = mask[..., None].to(clips.dtype)
        likeness = torch.where(mask[:, None], clips @ clips.transpose(1, 2), _OUTSIDE)
        measures, content = self._measures(clips, query[:, None])

        mean = (measures * weights).sum(dim=1, keepdim=True) / weights.sum(dim=1, keepdim=True)
        best = torch.where(mask[..., None], measures, _OUTSIDE).amax(dim=1, keepdim=True)
        distance = self.config.picture_distance
        shared = [
            (sharpness / distance * likeness).softmax(dim=-1) @ measures
            for sharpness in _LOOKALIKE_SHARPNESS
        ]
        changes = _changes(likeness, distance)
        inputs = [measures, measures - mean, measures - best, *shared, content, changes]
        rows = self.embed(torch.cat([*inputs, cuts[..., None], times], dim=-1))
        for convolution in self.convolutions:
            rows = rows + convolution((functional.gelu(rows) * weights).transpose(1, 2)).transpose(
                1, 2
            )
        return self.norm(rows)

    def evidence(self, clips: Tensor, query: Tensor) -> Tensor:
        """(B, L, 1): how much better each clip matches the query (B, 1, D) than other sentences."""
        return self._against_bank(clips @ query.transpose(1, 2), clips, self.query_bank)

    def _measures(self, clips: Tensor, query: Tensor) -> tuple[Tensor, Tensor]:
        """Five readings of the match, each spread over a few units, and a little of the content."""
        plain = clips @ query.transpose(1, 2)
        centred_clips = functional.normalize(clips - self.clip_bank.mean(dim=0), dim=-1)
        centred_query = functional.normalize(query - self.query_bank.mean(dim=0), dim=-1)
        content = self.dropout(self.adapt_clips(4 * centred_clips))
        measures = [
            (plain - self.config.match_cosine) / self.config.match_spread,
            self.evidence(clips, query),
            self._against_bank(plain, query, self.clip_bank),
            10 * centred_clips @ centred_query.transpose(1, 2),
            content @ self.adapt_query(4 * self.dropout(centred_query)).transpose(1, 2),
        ]
        return torch.cat(measures, dim=-1), content

    def _against_bank(self, likeness: Tensor, rows: Tensor, bank: Tensor) -> Tensor:
        """In match spreads: how a match compares with the best that the bank offers each row."""
        spread = self.config.match_spread
        softness = _BANK_SOFTNESS * spread
        usual = (rows @ bank.t() / softness).logsumexp(dim=-1, keepdim=True) * softness
        return (likeness - usual) / spread + _BANK_LEAD


def _changes(likeness: Tensor, usual_distance: float) -> Tensor:
    """How alike each clip is to those before it and after it, and whether there are any."""
    index = torch.arange(likeness.shape[-1], device=likeness.device)
    columns = []
    for distance in (index[:, None] - index, index - index[:, None]):
        for near, far in ((1, 1), (2, 3), (4, 8), (9, 20)):
            chosen = (distance >= near) & (distance <= far)
            closest = torch.where(chosen, likeness, _OUTSIDE).amax(dim=-1)
            nearness = 1.2 * (1 - (1 - closest) / usual_distance)  # 0 for a usual pair
            columns.append(torch.where(closest > -1, nearness, 0))
            if far == 1:
                columns.append((closest <= -1).to(likeness.dtype))
    return torch.stack(columns, dim=-1)
