"""Guessing, for hundreds of blocks at once, how well each would score for a sentence.

The best match alone orders videos badly, since the ranker also asks how a picture matches other
queries. So the ranker itself is given a rough form of `presence_evidence`. It only orders the
shortlist, and no score depends on it.

Shapes:  N: blocks    L: seconds in a block    D: CLIP's width
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from videograph.data.library.vectors import BLOCK_ROWS, Block
from videograph.models.qd_detr.ranker import Ranker
from videograph.pipeline.search.anchors.evidence import rough_presence_evidence
from videograph.pipeline.search.anchors.signals import directions_of
from videograph.pipeline.search.clips import Query
from videograph.pipeline.search.ranking import Sight
from videograph.pipeline.search.seen import Description


@dataclass(frozen=True)
class RoughJudge:
    query: Query
    ranker: Ranker

    # The ranker favours a match that stands out, so this much of a video's mean counts against it.
    mean_weight = 0.25

    @classmethod
    def of(cls, sight: Sight | None) -> "RoughJudge | None":
        """There is none for a picture, or for a checkpoint with no ranker."""
        if isinstance(sight, Description) and sight.finder.config.rule_anchors:
            return cls(sight.query, sight.finder.ranker)
        return None

    @property
    def direction(self) -> np.ndarray:
        return self._directions[0]

    def log_odds(self, blocks: Iterable[Block]) -> np.ndarray:
        products, pictures = [], []
        for block in blocks:
            of_rows = block.products(self._directions)
            pictures.append(block.vector(of_rows[:, 0].argmax()))
            products.append(_filled(of_rows[block.row_of_second]))
        stacked = np.stack(products), np.array(pictures, np.float32)
        evidence = rough_presence_evidence(*stacked, self.query, self.ranker)
        return self.ranker.log_odds("presence", evidence)

    @cached_property
    def _directions(self) -> np.ndarray:
        return directions_of(self.query, self.ranker)


def _filled(products: np.ndarray) -> np.ndarray:
    """A short block is filled up with its usual second."""
    if len(products) == BLOCK_ROWS:
        return products
    usual = products[np.argsort(products[:, 0])[len(products) // 2]]
    return np.concatenate([products, np.broadcast_to(usual, (BLOCK_ROWS - len(products), 3))])
