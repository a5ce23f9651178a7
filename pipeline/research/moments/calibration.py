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

_EVIDENCE_WEIGHTS = (0.0, 1.0, 2.0, 4.0, 8.0)  # tried for how much CLIP's similarity counts
# Scores are first made with this small scale, so that none rounds to 0 or 1 and loses its logit.
_TRIAL_SCALE = 0.05
_SCALE_BOUNDS = (0.05, 3)  # of the fitted sigmoid's slope

Pair = tuple[Clips, Query]


def calibrated(module: QDDetr, sets: Sequence[Sequence[Case]], device: str) -> MomentConfig:
    """Fits a sigmoid for each weight of CLIP's own evidence, and keeps the best fit.

    The present queries weigh as much in all as the absent ones.
    """
    config = module.config
    present, absent = _present_and_absent(sets)
    if not present or not absent:
        return config
    signs = np.repeat([1, -1], [len(present), len(absent)])
    pair_weights = np.where(signs > 0, 1 / len(present), 1 / len(absent))

    def fit(weight: float) -> tuple[float, MomentConfig]:
        module.config = replace(
            config, evidence_weight=weight, score_scale=_TRIAL_SCALE, score_shift=0
        )
        found = search(
            TorchRunner(module, Backend(device, "fp32")), module.config, present + absent
        )
        logits = scipy.special.logit([moments.scores[0] for moments in found]) / _TRIAL_SCALE
        # Logistic regression: `line` is the slope and the intercept.
        best = scipy.optimize.minimize(
            lambda line: pair_weights @ np.logaddexp(0, -signs * (line[0] * logits + line[1])),
            [1, 0],
            bounds=[_SCALE_BOUNDS, (None, None)],
        )
        scale, shift = best.x.tolist()
        return best.fun, replace(module.config, score_scale=scale, score_shift=shift)

    fits = map(fit, _EVIDENCE_WEIGHTS if config.similarity_inputs else (0.0,))
    return min(fits, key=lambda loss_and_config: loss_and_config[0])[1]


def _present_and_absent(sets: Sequence[Sequence[Case]]) -> tuple[list[Pair], list[Pair]]:
    """From the sets that mark queries as absent. If none does, videos get each other's queries."""
    labelled = [[case for case in cases if case.annotation.windows is not None] for cases in sets]
    with_absences = [cases for cases in labelled if not all(case.is_present for case in cases)]
    cases = [case for chosen_set in with_absences or labelled for case in chosen_set]
    present = [(case.video, case.query) for case in cases if case.is_present]
    absent = [(case.video, case.query) for case in cases if not case.is_present]
    if not absent:
        shuffled = [cases[index] for index in np.random.default_rng(0).permutation(len(cases))]
        absent = [
            (case.video, other.query)
            for case, other in zip(cases, shuffled, strict=True)
            if case.annotation.vid != other.annotation.vid
        ]
    return present, absent
