"""Fitting the logistic regressions of a sentence scorer."""

from collections.abc import Sequence

import numpy as np

from videograph.models.sentences.checkpoint import (
    BASELINE_CUE_COUNT,
    CUE_COUNT,
    SHIPPED_TALKS,
    TalkCheckpoint,
)
from videograph.models.sentences.encoder import SENTENCE_WIDTH
from videograph.pipeline.research.talks.examples import TalkExample
from videograph.pipeline.research.talks.settings import TalkTraining
from videograph.pipeline.talks.cues import query_cues
from videograph.pipeline.talks.scoring import linear_inputs, regress, sigmoid

_MAX_STEPS = 200
_SETTLED_STEP = 1e-3  # the fit ends when no weight moves further
_QUERY_PENALTY = 1e-5  # small, as is the loss itself when few sentences answer a query


def fit_regressions(
    examples: Sequence[TalkExample], settings: TalkTraining
) -> dict[str, np.ndarray]:
    """Data that has no queries keeps the shipped weights for them."""
    rows = np.vstack([linear_inputs(example.inputs) for example in examples])
    targets = np.concatenate([example.targets for example in examples])
    weights = np.concatenate([example.weights for example in examples])
    penalties = np.repeat(
        [settings.cue_penalty, settings.vector_penalty], [CUE_COUNT, SENTENCE_WIDTH]
    )
    pick_weights = fit_logistic(rows, targets, weights, penalties)
    baseline_rows = rows[:, :BASELINE_CUE_COUNT]
    return {
        "pick_weights": pick_weights,
        "baseline_weights": fit_logistic(baseline_rows, targets, weights, settings.cue_penalty),
        "query_weights": _fit_queries(examples, pick_weights)
        if any(example.talk.queries for example in examples)
        else TalkCheckpoint.open(SHIPPED_TALKS).regressions["query_weights"],
    }


def fit_logistic(
    rows: np.ndarray, targets: np.ndarray, weights: np.ndarray, penalties: np.ndarray | float
) -> np.ndarray:
    """Minimizes the weighted mean cross-entropy, with a ridge penalty. The intercept comes last."""
    rows = np.column_stack([rows, np.ones(len(rows))]).astype(np.float32)
    weights = (weights / weights.sum()).astype(np.float32)
    ridge = np.append(np.broadcast_to(penalties, rows.shape[1] - 1), 1e-6)
    # Newton's steps, but with the loss's greatest curvature, so that none can overshoot and the
    # matrix is inverted once (Böhning and Lindsay 1988). Momentum makes up for their shortness.
    inverse = np.linalg.inv(rows.T @ (rows * weights[:, None]) / 4 + np.diag(ridge))
    fitted = ahead = np.zeros(rows.shape[1])
    for count in range(_MAX_STEPS):
        errors = sigmoid(rows @ ahead.astype(np.float32)) - targets.astype(np.float32)
        stepped = ahead - inverse @ (rows.T @ (weights * errors) + ridge * ahead)
        step, fitted = stepped - fitted, stepped
        ahead = fitted + count / (count + 3) * step
        if np.abs(step).max() < _SETTLED_STEP:
            break
    return fitted.astype(np.float32)


def _fit_queries(examples: Sequence[TalkExample], pick_weights: np.ndarray) -> np.ndarray:
    rows, targets, weights = [], [], []
    for example in examples:
        logits = regress(linear_inputs(example.inputs), pick_weights)
        for (query, answer), vector in zip(
            example.talk.queries, example.query_vectors, strict=True
        ):
            rows.append(query_cues(example.reading, query, vector, logits))
            targets.append(answer.shares_of(example.talk.transcript))
            # Queries count alike, though a broad one has many more sentences that answer it.
            weights.append(example.weights / (targets[-1] @ example.weights + 1))
    return fit_logistic(
        np.vstack(rows), np.concatenate(targets), np.concatenate(weights), _QUERY_PENALTY
    )
