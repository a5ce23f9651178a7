"""Simple scorers to read VideoGraph's figures against. Each sees the same folds."""

from collections.abc import Callable, Sequence

import numpy as np

from videograph.models.videograph.inputs import smooth
from videograph.pipeline.research.summaries.examples import Example, set_aside
from videograph.pipeline.research.summaries.metrics import rank_correlations
from videograph.pipeline.research.summaries.ridge import fit_ridge
from videograph.pipeline.summary.cues import position_cues

_PENALTIES = (0.001, 0.003, 0.01, 0.03, 0.1)
_SMOOTHING_SAMPLES = 3


def random_scores(train: Sequence[Example], test: Sequence[Example], seed: int) -> list[np.ndarray]:
    generators = (np.random.default_rng([seed, *e.item.key.encode()]) for e in test)
    return [random.random(len(e.inputs)) for random, e in zip(generators, test, strict=True)]


def position_scores(
    train: Sequence[Example], test: Sequence[Example], seed: int
) -> list[np.ndarray]:
    return _regress(lambda example: position_cues(len(example.inputs)), train, test, seed)


def ridge_scores(train: Sequence[Example], test: Sequence[Example], seed: int) -> list[np.ndarray]:
    """On the frames' CLIP embeddings, or stored features, centred in each video."""
    return _regress(lambda e: e.appearance - e.appearance.mean(axis=0), train, test, seed)


BASELINES = {"random": random_scores, "position only": position_scores, "ridge": ridge_scores}


def _regress(
    features_of: Callable[[Example], np.ndarray],
    train: Sequence[Example],
    test: Sequence[Example],
    seed: int,
) -> list[np.ndarray]:
    """Chooses the penalty on a fifth of the training videos, then fits on all of them."""

    def fit(examples: Sequence[Example]) -> np.ndarray:
        targets = [example.standard_importance for example in examples]
        return fit_ridge(list(map(features_of, examples)), targets, _PENALTIES)

    def predict(example: Example, weights: np.ndarray) -> np.ndarray:
        return 0.5 + smooth(features_of(example) @ weights, _SMOOTHING_SAMPLES)

    fitting, validation = set_aside(train, 0.2, seed)
    trial = fit(fitting)
    merits = [
        sum(rank_correlations(predict(e, weights), e.importance[None])[0] for e in validation)
        for weights in trial.T
    ]
    weights = fit(train)[:, np.argmax(merits)]
    return [predict(example, weights) for example in test]
