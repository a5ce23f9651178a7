"""QD-DETR, after Moon et al., "Query-Dependent Video Representation for Moment Retrieval and
Highlight Detection". docs/models.md says what the shipped model adds.

Shapes:  B: pairs of a video and a query    L: clips    T: tokens    Q: moment queries
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from videograph.models.qd_detr import layers
from videograph.models.qd_detr.config import MomentConfig
from videograph.models.qd_detr.proposals import RulePrior, SpanProposals
from videograph.models.qd_detr.similarity import SimilarityInputs


@dataclass(frozen=True)
class Detection:
    saliency: Tensor  # (B, L)
    # For each decoder layer: logits (B, Q, 2), the moment's first, and centres and widths (B, Q, 2)
    moments: list[tuple[Tensor, Tensor]]
    span_logits: Tensor | None  # (B, L, L), with proposals


class QDDetr(nn.Module):
    def __init__(self, config: MomentConfig) -> None:
        super().__init__()
        self.config = c = config
        if c.similarity_inputs:
            self.similarity = SimilarityInputs(c)
        else:
            self.video_projection = layers.input_projection(c.video_width + 2, c)
        self.text_projection = layers.input_projection(c.text_width, c)
        self.token = nn.Parameter(torch.randn(c.width))
        self.token_position = nn.Parameter(torch.randn(c.width))
        self.cross_layers, self.encoder_layers = (
            nn.ModuleList(layers.EncoderLayer(c) for _ in range(count))
            for count in (c.cross_layers, c.encoder_layers)
        )
        self.clip_saliency = nn.Linear(c.width, c.width if c.saliency_token else 1)
        if c.saliency_token:
            self.token_saliency = nn.Linear(c.width, c.width)
        if c.proposals:
            self.proposals = SpanProposals(c)
        if c.rule_anchors:
            self.rule = RulePrior()
        if c.decoder_layers:
            self.decoder = layers.Decoder(c)

    def forward(
        self,
        clips: Tensor,
        cuts: Tensor,
        clip_mask: Tensor,
        tokens: Tensor,
        token_mask: Tensor,
        query: Tensor,
    ) -> tuple[Tensor, ...]:
        """Gives the saliency and, unless it detects highlights only, the logits and spans."""
        found = self.detect(clips, cuts, clip_mask, tokens, token_mask, query)
        if not found.moments:
            return (found.saliency,)
        logits, spans = found.moments[-1]
        if self.config.evidence_weight:
            middles = (clip_mask.float().cumsum(dim=1) - 0.5) / clip_mask.float().sum(dim=1)[
                :, None
            ]
            inside = (middles[:, None] - spans[..., :1]).abs() <= spans[..., 1:] / 2
            evidence = self.similarity.evidence(clips, query[:, None]).transpose(1, 2)
            best = torch.where(inside & clip_mask[:, None], evidence, -3).amax(dim=-1, keepdim=True)
            logits = logits + self.config.evidence_weight * torch.cat([best, 0 * best], dim=-1)
        return found.saliency, logits, spans

    def detect(
        self,
        clips: Tensor,
        cuts: Tensor,
        clip_mask: Tensor,
        tokens: Tensor,
        token_mask: Tensor,
        query: Tensor,
    ) -> Detection:
        """Clips, cuts and their mask have (B, L) first, and tokens and theirs (B, T)."""
        c = self.config
        ends, count = clip_mask.float().cumsum(dim=1), clip_mask.float().sum(dim=1, keepdim=True)
        times = torch.stack([ends - 1, ends], dim=-1) / count[..., None]
        positions = layers.sinusoids(ends / (count + 1e-6), c.width)
        if c.similarity_inputs:
            rows = self.similarity(clips, cuts, times, clip_mask, query)
        else:
            rows = self.video_projection(torch.cat([clips, times], dim=-1))

        text = self.text_projection(tokens)
        whole, rows = self._encode(rows, positions, clip_mask, text, token_mask)
        saliency = self.clip_saliency(rows)
        if c.saliency_token:
            saliency = saliency @ self.token_saliency(whole)[..., None] / c.width**0.5

        if not c.proposals:
            moments = self.decoder(rows, positions, clip_mask, None) if c.decoder_layers else []
            return Detection(saliency[..., 0], moments, None)
        span_logits = self.proposals(rows, whole, clip_mask)
        if c.rule_anchors:
            span_logits = self.rule(span_logits, (clips @ query[..., None])[..., 0], clip_mask)
        spans, odds = self.proposals.best(span_logits.detach(), clip_mask)
        prior = torch.stack([odds, torch.zeros_like(odds)], dim=-1)
        moments = [(prior, spans)]
        if c.decoder_layers:
            moments = [(prior + a, b) for a, b in self.decoder(rows, positions, clip_mask, spans)]
        return Detection(saliency[..., 0], moments, span_logits)

    def _encode(
        self, rows: Tensor, positions: Tensor, mask: Tensor, text: Tensor, text_mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Gives the saliency token's state (B, width) and the clips' (B, L, width)."""
        length, self_attention_layers = rows.shape[1], list(self.encoder_layers)
        if self.config.cross_attention:
            for layer in self.cross_layers:
                rows = layer(rows, positions, text_mask, text)
        else:  # the words join the clips, and every layer attends to both
            rows, mask = torch.cat([rows, text], dim=1), torch.cat([mask, text_mask], dim=1)
            positions = torch.cat([positions, torch.zeros_like(text)], dim=1)
            self_attention_layers = [*self.cross_layers, *self_attention_layers]
        blank = torch.zeros_like(rows[:, :1])
        rows = torch.cat([blank + self.token, rows], dim=1)
        positions = torch.cat([blank + self.token_position, positions], dim=1)
        mask = torch.cat([torch.ones_like(mask[:, :1]), mask], dim=1)
        for layer in self_attention_layers:
            rows = layer(rows, positions, mask)
        return rows[:, 0], rows[:, 1 : length + 1]
