"""VideoGraph: language-guided graphs of objects and frames, refined in turns.

Equation numbers are those of Park et al., "Language-guided Recursive Spatiotemporal Graph Modeling
for Video Summarization". docs/models.md says where we depart from it.

Shapes:  B: videos    T: frames    N: objects    W: words or sentences    K: iterations
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from videograph.models.videograph import layers
from videograph.models.videograph.config import NetworkConfig


@dataclass(frozen=True)
class Reasoning:
    scores: Tensor  # (B, T, K + 1) keyframe probabilities, before and after each iteration
    frames: Tensor  # (B, T, node_width) the final frame nodes
    spatial_edges: Tensor | None  # (B, T, N, N) final, with rows that sum to 1
    temporal_edges: Tensor | None  # (B, T, T) likewise


class SummarizationHead(nn.Module):
    """Eq. 17. One logit through a sigmoid equals the paper's two through a softmax."""

    def __init__(self, width: int, hidden_width: int, passes: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(width, hidden_width, bias=False)
        self.norm = layers.RecurrentNorm(hidden_width, passes)
        self.logit = nn.Linear(hidden_width, 1)
        nn.init.zeros_(self.logit.weight)

    def forward(self, frames: Tensor, edges: Tensor | None, turn: int) -> Tensor:
        def spread(nodes: Tensor) -> Tensor:
            return nodes if edges is None else (nodes + edges @ nodes) / 2

        hidden = self.norm(self.hidden(spread(frames)), turn).relu()
        return self.logit(spread(hidden))[..., 0].sigmoid()


class VideoGraph(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = c = config
        passes = c.iterations + 1
        spatial_widths, temporal_widths = c.graph_widths()
        frame_width = spatial_widths[-1]

        self.embed_objects = nn.Linear(c.object_width, c.embed_width)
        self.reduce = nn.Linear(c.embed_width, c.node_width)
        self.dropout = nn.Dropout(c.dropout)
        if c.context:
            self.embed_context = nn.Linear(c.context_width, c.embed_width, bias=False)
        if c.linear_share:
            self.linear_weights = nn.Buffer(torch.zeros(c.context_width))  # fitted in closed form
        if c.guide_slots:
            self.embed_guide = layers.GuideEncoder(
                c.clip_width, c.word_width, c.guide_slots, c.embed_width
            )
            self.guide_objects, self.guide_frames = (
                layers.GuidedAttention(c.embed_width, width, c.attention_width, c.heads)
                for width in (c.node_width, frame_width)
            )
        self.spatial = layers.GraphConvolutions(spatial_widths, passes)
        self.temporal = layers.GraphConvolutions(temporal_widths, passes)
        self.spatial_residual = layers.EdgeResidual(c.node_width, c.attention_width)
        self.temporal_residual = layers.EdgeResidual(frame_width, c.attention_width)
        self.head = SummarizationHead(c.node_width, c.hidden_width, passes)

    def forward(
        self, objects: Tensor, positions: Tensor, context: Tensor, guide: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Gives scores (B, T, K + 1) and the dominance of each object (B, T, N)."""
        reasoning = self.reason(objects, positions, context, guide)
        scores, share = reasoning.scores, self.config.linear_share
        if share:
            linear = (0.5 + context @ self.linear_weights[:, None]).clamp(0, 1)
            scores = (1 - share) * scores + share * linear
        if reasoning.spatial_edges is None:
            return scores, torch.zeros_like(objects[..., 0], dtype=scores.dtype)
        return scores, dominance(reasoning.spatial_edges)

    def reason(
        self, objects: Tensor, positions: Tensor, context: Tensor, guide: Tensor
    ) -> Reasoning:
        """Takes (B, T, N, object_width), (B, T), (B, T, context_width) and (B, W, clip_width)."""
        c = self.config
        nodes = self.embed_objects(objects.float())
        if c.context:
            nodes = nodes + self.embed_context(self.dropout(context))[:, :, None]
        nodes = self.reduce(self.dropout(nodes))
        if c.guide_slots:
            query = self.embed_guide(self.dropout(guide))
            nodes = self.guide_objects(nodes, query)

        spatial = layers.affinities(nodes, c.spatial_scale) if c.spatial_graph else None
        temporal = None
        scores = []
        for turn in range(c.iterations + 1):
            if turn and spatial is not None:
                spatial = spatial + self.spatial_residual(nodes)
            spatial_edges = layers.normalize_rows(spatial)
            within = self.spatial.within_frames(nodes, spatial_edges, turn)

            frames = within.mean(dim=2)
            if not turn:
                # The nodes are about 1 in each component, and time should not drown their content.
                frames = frames + 0.25 * layers.encode_positions(positions, frames.shape[-1])
                if c.guide_slots:
                    frames = self.guide_frames(frames[:, None], query)[:, 0]
                temporal = layers.affinities(frames, c.temporal_scale) if c.temporal_graph else None
            elif temporal is not None:
                temporal = temporal + self.temporal_residual(frames)
            temporal_edges = layers.normalize_rows(temporal)
            across = self.temporal.across_frames(within, frames, temporal_edges, turn)

            nodes = nodes + across if c.shortcuts else across
            frames = nodes.mean(dim=2)
            scores.append(self.head(self.dropout(frames), temporal_edges, turn))
        return Reasoning(torch.stack(scores, dim=-1), frames, spatial_edges, temporal_edges)


def dominance(edges: Tensor) -> Tensor:
    """Eq. 28 and 29, summing columns: how much the other objects draw on each, from 0 to 1."""
    others = 1 - torch.eye(edges.shape[-1], device=edges.device)
    drawn = (edges * others).sum(dim=-2)
    drawn = drawn - drawn.amin(dim=-1, keepdim=True)
    return drawn / drawn.amax(dim=-1, keepdim=True).clamp(min=1e-9)
