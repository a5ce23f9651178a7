"""Simple scorers to read VideoGraph's figures against. Each sees the same folds."""

from collections.abc import Callable, Sequence

import numpy as np

from videograph.models.videograph.inputs import smooth
from videograph.pipeline.research.summaries.examples import Example, set_aside
from videograph.pipeline.research.summaries.metrics import rank_correlations
from videograph.pipeline.research.summaries.ridge import fit_ridge
from videograph.pipeline.summary.cues import position_cues

_PENALTIES = (0.001, 0.003, 0.01, 0.03, 0.1)  # the ridge penalties that validation chooses among
_SMOOTHING_SAMPLES = 3  # how far a regression's scores are smoothed in time
_VALIDATION_SHARE = 0.2  # of the training videos


def random_scores(train: Sequence[Example], test: Sequence[Example], seed: int) -> list[np.ndarray]:
    generators = (np.random.default_rng([seed, *example.item.key.encode()]) for example in test)
    return [
        random.random(len(example.inputs)) for random, example in zip(generators, test, strict=True)
    ]


def position_scores(
    train: Sequence[Example], test: Sequence[Example], seed: int
) -> list[np.ndarray]:
    return _regress(lambda example: position_cues(len(example.inputs)), train, test, seed)


def ridge_scores(train: Sequence[Example], test: Sequence[Example], seed: int) -> list[np.ndarray]:
    """On the frames' CLIP embeddings, or stored features, centred in each video."""
    return _regress(
        lambda example: example.appearance - example.appearance.mean(axis=0), train, test, seed
    )


BASELINES = {"random": random_scores, "position only": position_scores, "ridge": ridge_scores}


def _regress(
    features_of: Callable[[Example], np.ndarray],
    train: Sequence[Example],
    test: Sequence[Example],
    seed: int,
) -> list[np.ndarray]:
    """Chooses the penalty on some of the training videos, then fits on all of them."""

    def fit(examples: Sequence[Example]) -> np.ndarray:
        targets = [example.standard_importance for example in examples]
        return fit_ridge(list(map(features_of, examples)), targets, _PENALTIES)

    def predict(example: Example, weights: np.ndarray) -> np.ndarray:
        return 0.5 + smooth(features_of(example) @ weights, _SMOOTHING_SAMPLES)

    fitting, validation = set_aside(train, _VALIDATION_SHARE, seed)
    weights_by_penalty = fit(fitting)
    taus = [
        sum(
            rank_correlations(predict(example, weights), example.importance[None])[0]
            for example in validation
        )
        for weights in weights_by_penalty.T
    ]
    weights = fit(train)[:, np.argmax(taus)]
    return [predict(example, weights) for example in test]
