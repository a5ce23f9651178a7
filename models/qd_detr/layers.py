"""QD-DETR's transformer layers. A mask is true where there is data, and false for padding.

Shapes:  B: pairs of a video and a query    L: clips    Q: moment queries    C: width
"""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from videograph.models.qd_detr.config import MomentConfig


def perceptron(*widths: int) -> nn.Sequential:
    layers = [part for pair in pairwise(widths) for part in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def input_projection(width: int, config: MomentConfig) -> nn.Sequential:
    def block(inputs: int) -> list[nn.Module]:
        dropout = nn.Dropout(config.input_dropout)
        return [nn.LayerNorm(inputs), dropout, nn.Linear(inputs, config.width)]

    return nn.Sequential(*block(width), nn.ReLU(), *block(config.width))


def sinusoids(shares: Tensor, width: int) -> Tensor:
    """Gives a last axis of `width`, with sines and cosines alternating."""
    periods = 10_000 ** (torch.arange(0, width, 2, device=shares.device) / width)
    angles = 2 * math.pi * shares[..., None] / periods
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(-2)


def inverse_sigmoid(shares: Tensor) -> Tensor:
    return (shares.clamp(min=1e-3) / (1 - shares).clamp(min=1e-3)).log()


class Attention(nn.Module):
    """Takes inputs that are already projected and split into heads: (B, length, heads, any)."""

    def __init__(self, config: MomentConfig) -> None:
        super().__init__()
        self.out = nn.Linear(config.width, config.width)
        self.heads, self.dropout = config.heads, config.dropout

    def split(self, rows: Tensor) -> Tensor:
        return rows.unflatten(-1, (self.heads, -1))

    def forward(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
        mixed = functional.scaled_dot_product_attention(
            query.transpose(1, 2),
            key.transpose(1, 2),
            value.transpose(1, 2),
            None if mask is None else mask[:, None, None],
            self.dropout if self.training else 0.0,
        )
        return self.out(mixed.transpose(1, 2).flatten(2))


class _Layer(nn.Module):
    def __init__(self, config: MomentConfig) -> None:
        super().__init__()
        self.dropout = nn.Dropout(config.dropout)
        self.attention = Attention(config)
        self.attention_norm = nn.LayerNorm(config.width)
        self.feedforward = nn.Sequential(
            nn.Linear(config.width, config.feedforward_width),
            nn.PReLU(),
            nn.Dropout(config.dropout),
            nn.Linear(config.feedforward_width, config.width),
            nn.Dropout(config.dropout),
        )
        self.feedforward_norm = nn.LayerNorm(config.width)


class EncoderLayer(_Layer):
    """Attends to its own rows, or, given `text`, to the query's tokens."""

    def __init__(self, config: MomentConfig) -> None:
        super().__init__(config)
        self.query, self.key, self.value = (nn.Linear(config.width, config.width) for _ in range(3))

    def forward(
        self, rows: Tensor, positions: Tensor, mask: Tensor, text: Tensor | None = None
    ) -> Tensor:
        keys, values = (rows + positions, rows) if text is None else (text, text)
        projected = self.query(rows + positions), self.key(keys), self.value(values)
        rows = rows + self.dropout(self.attention(*map(self.attention.split, projected), mask))
        normal = self.attention_norm(rows)
        # The published cross-attention layers carry the unnormalized rows forward.
        return self.feedforward_norm((normal if text is None else rows) + self.feedforward(normal))


class DecoderLayer(_Layer):
    """Moments attend to each other, then to the clips: by content, and by place."""

    def __init__(self, config: MomentConfig, is_first: bool) -> None:
        super().__init__(config)
        names = ["own_query", "own_query_place", "own_key", "own_key_place", "own_value"]
        names += ["query", "query_anchor", "key", "key_place", "value"]
        names += ["query_place"] if is_first else []
        self.project = nn.ModuleDict({n: nn.Linear(config.width, config.width) for n in names})
        self.cross_attention = Attention(config)
        self.cross_norm = nn.LayerNorm(config.width)

    def forward(
        self,
        moments: Tensor,
        places: Tensor,
        anchors: Tensor,
        clips: Tensor,
        positions: Tensor,
        mask: Tensor,
    ) -> Tensor:
        """`places` and `anchors` (B, Q, C) encode where each moment is thought to be."""

        def project(name: str, rows: Tensor) -> Tensor:
            return self.attention.split(self.project[name](rows))

        query = project("own_query", moments) + project("own_query_place", places)
        key = project("own_key", moments) + project("own_key_place", places)
        mixed = self.attention(query, key, project("own_value", moments), None)
        moments = self.attention_norm(moments + self.dropout(mixed))

        query, key = project("query", moments), project("key", clips)
        key_place = project("key_place", positions)
        if "query_place" in self.project:
            query, key = query + project("query_place", places), key + key_place
        query = torch.cat([query, project("query_anchor", anchors)], dim=-1)
        key = torch.cat([key, key_place], dim=-1)
        mixed = self.cross_attention(query, key, project("value", clips), mask)
        moments = self.cross_norm(moments + self.dropout(mixed))
        return self.feedforward_norm(moments + self.feedforward(moments))


class Decoder(nn.Module):
    """With dynamic anchors, each layer moves the moments that the next one looks at."""

    def __init__(self, config: MomentConfig) -> None:
        super().__init__()
        width, self.config = config.width, config
        self.layers = nn.ModuleList(
            DecoderLayer(config, is_first=not index) for index in range(config.decoder_layers)
        )
        self.norm = nn.LayerNorm(width)
        self.classify = nn.Linear(width, 2)
        self.locate = perceptron(width, width, width, 2)
        if not config.dynamic_anchors:
            self.places = nn.Parameter(torch.randn(config.queries, width))
            return
        if not config.proposals:
            self.anchors = nn.Parameter(torch.randn(config.queries, 2))
        self.place = perceptron(width, width, width)
        self.scale = perceptron(width, width, width)
        self.reach = perceptron(width, width, 1)
        self.move = perceptron(width, width, width, 2)
        # A proposal is already good, so its corrections start at zero.
        for head in (self.move, self.locate)[: 1 + config.proposals]:
            for parameter in head[-1].parameters():
                nn.init.zeros_(parameter)

    def forward(
        self, clips: Tensor, positions: Tensor, mask: Tensor, spans: Tensor | None
    ) -> list[tuple[Tensor, Tensor]]:
        """Gives each layer's class logits (B, Q, 2) and spans (B, Q, 2), as centre and width."""
        config = self.config
        moments = torch.zeros_like(clips[:, :1]).expand(-1, config.queries, -1)
        if spans is None and config.dynamic_anchors:
            spans = self.anchors.sigmoid() + moments[..., :2]
        outputs = []
        for index, layer in enumerate(self.layers):
            if spans is None:
                places = anchors = self.places + torch.zeros_like(moments)
                origins = torch.zeros_like(moments[..., :2])
            else:
                seen = spans.detach() if index else spans
                anchors = sinusoids(seen, config.width // 2).flatten(-2)
                places, origins = self.place(anchors), inverse_sigmoid(spans)
                anchors = anchors * self.scale(moments) if index else anchors
                anchors = anchors * self.reach(moments).sigmoid() / seen[..., 1:]
            moments = layer(moments, places, anchors, clips, positions, mask)
            if spans is not None:
                spans = (self.move(moments) + inverse_sigmoid(seen)).sigmoid()
            normal = self.norm(moments)
            outputs.append((self.classify(normal), (self.locate(normal) + origins).sigmoid()))
        return outputs
