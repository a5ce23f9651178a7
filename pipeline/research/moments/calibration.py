"""Making a video's best score the chance that its query is present."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy

from videograph.models.qd_detr.config import MomentConfig
from videograph.models.qd_detr.network import QDDetr
from videograph.models.runtime.backend import Backend
from videograph.models.runtime.torch_runner import TorchRunner
from videograph.pipeline.research.moments.evaluation import Case
from videograph.pipeline.search.clips import Clips, Query
from videograph.pipeline.search.moments import search

_EVIDENCE_WEIGHTS = (0.0, 1.0, 2.0, 4.0, 8.0)
_GENTLE_SCALE = 0.05  # so that no score rounds to 0 or 1


def calibrated(module: QDDetr, sets: Sequence[Sequence[Case]], device: str) -> MomentConfig:
    """Fits a sigmoid for each weight of CLIP's own evidence, and keeps the best fit.

    Presence and absence weigh the same.
    """
    config = module.config
    present, absent = _pairs(sets)
    if not present or not absent:
        return config
    signs = np.repeat([1, -1], [len(present), len(absent)])
    shares = np.where(signs > 0, 1 / len(present), 1 / len(absent))

    def fit(weight: float) -> tuple[float, MomentConfig]:
        module.config = replace(
            config, evidence_weight=weight, score_scale=_GENTLE_SCALE, score_shift=0
        )
        found = search(
            TorchRunner(module, Backend(device, "fp32")), module.config, present + absent
        )
        odds = scipy.special.logit([moments.scores[0] for moments in found]) / _GENTLE_SCALE
        best = scipy.optimize.minimize(
            lambda line: shares @ np.logaddexp(0, -signs * (line[0] * odds + line[1])),
            [1, 0],
            bounds=[(0.05, 3), (None, None)],
        )
        scale, shift = best.x.tolist()
        return best.fun, replace(module.config, score_scale=scale, score_shift=shift)

    fits = map(fit, _EVIDENCE_WEIGHTS if config.similarity_inputs else (0.0,))
    return min(fits, key=lambda own: own[0])[1]


def _pairs(sets: Sequence[Sequence[Case]]) -> tuple[list[tuple[Clips, Query]], ...]:
    """From the sets that mark queries as absent. If none does, videos get each other's queries."""
    known = [
        [(c, len(w) > 0) for c in own if (w := c.annotation.windows) is not None] for own in sets
    ]
    marked = [own for own in known if not all(is_in for _, is_in in own)]
    cases = [pair for own in marked or known for pair in own]
    present, absent = ([(c.video, c.query) for c, is_in in cases if is_in == k] for k in (1, 0))
    if not absent:
        order = np.random.default_rng(0).permutation(len(cases)).tolist()
        drawn = ((case, cases[other][0]) for (case, _), other in zip(cases, order, strict=True))
        absent = [(a.video, b.query) for a, b in drawn if a.annotation.vid != b.annotation.vid]
    return present, absent
