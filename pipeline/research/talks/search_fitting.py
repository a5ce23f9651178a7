"""Fitting the regressions that score spoken hits.

Shapes:  S: sentences    F: cues
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from scipy.optimize import linprog, minimize, minimize_scalar

from videograph.data.records.search import MATCH_THRESHOLD
from videograph.pipeline.research.talks.search_trials import Trial, on_excerpts
from videograph.pipeline.search.spoken.cues import Comparison, Cues
from videograph.pipeline.search.spoken.hits import said_in
from videograph.pipeline.search.spoken.model import BIAS, SpokenModel, Weights
from videograph.pipeline.search.spoken.occurrences import exact_runs
from videograph.pipeline.search.spoken.stretches import Stretches

_PENALTY = 1e-3  # on the squares of the weights, with each cue scaled to a deviation of 1
_MEANING_CUES = ("likeness", "worth", "likeness_by_worth", "talk_size", "query_size")
# The shares of unrelated queries that each regression may let through.
_FALSE_BY_WORDS, _FALSE_BY_MEANING = 0.014, 0.008
# What a long query wrongly matches is nearly always talk of a like subject, and what it narrowly
# misses is right almost half the time. So the threshold falls by this much as `query_size` rises.
_LONG_QUERY_LENIENCE = 0.85
_SHORT_QUERY_SIZE = 1.1  # that of two rare words, for which it stays as it is
_RIVALS = 3  # stretches in which an unrelated query might match


def fit_spoken_model(trials: Sequence[Trial]) -> SpokenModel:
    """The trials are on whole talks. Presence is fitted on excerpts of them too."""
    talks = {trial.talk.name: trial.passages for trial in trials}.values()
    common = np.mean([np.average(p.unit_vectors(), 0, np.expm1(p.worth)) for p in talks], axis=0)
    model = SpokenModel(_fit_relevance(trials, common), {}, {}, 1.0, common)
    trials = [*trials, *on_excerpts(trials)]
    by_words, by_meaning = _fit_presence(trials, model)
    by_words["query_size"] = round(by_words["query_size"] + _LONG_QUERY_LENIENCE, 3)
    by_words[BIAS] = round(by_words[BIAS] - _LONG_QUERY_LENIENCE * _SHORT_QUERY_SIZE, 3)
    model = replace(model, presence_by_words=by_words, presence_by_meaning=by_meaning)
    return replace(model, score_slope=_fit_slope(trials, model))


def _fit_relevance(trials: Sequence[Trial], common: np.ndarray) -> Weights:
    """Each query's answers compete with the other sentences of their talk."""
    marked = [(t, t.is_touched(t.passages.start_seconds, t.passages.end_seconds)) for t in trials]
    answered, marks = zip(*(pair for pair in marked if pair[1].any()), strict=True)
    cues = [Comparison(trial.passages, trial.query, common).relevance_cues() for trial in answered]
    return _fit_softmax(cues, marks)


def _fit_softmax(groups: Sequence[Cues], marks: Sequence[np.ndarray]) -> Weights:
    rows, firsts, group_of_row = _stacked(groups, list(groups[0]))
    scales = rows.std(axis=0)
    rows, targets = rows / scales, np.concatenate([mark / mark.sum() for mark in marks])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = rows @ weights
        logits -= np.maximum.reduceat(logits, firsts)[group_of_row]
        logits -= np.log(np.add.reduceat(np.exp(logits), firsts))[group_of_row]
        value, slope = -targets @ logits, (np.exp(logits) - targets) @ rows
        penalty = _PENALTY * weights
        return value / len(groups) + penalty @ weights / 2, slope / len(groups) + penalty

    fitted = minimize(loss, np.zeros(len(scales)), jac=True, method="L-BFGS-B").x
    return _named(list(groups[0]), fitted / scales)


def _fit_presence(trials: Sequence[Trial], model: SpokenModel) -> tuple[Weights, Weights]:
    """Tells the right first hits from the best stretches of unrelated queries."""
    examples = [(trial, cues) for trial in trials if (cues := _presence_example(trial, model))]
    # A long query has words in common with its answer, and would teach the other one to want them.
    short = [(trial, cues) for trial, cues in examples if trial.is_short or not trial.answer]
    return (
        _fit_best_of(examples, list(examples[0][1]), _FALSE_BY_WORDS, ["talk_size", "query_size"]),
        _fit_best_of(short, list(_MEANING_CUES), _FALSE_BY_MEANING, ["talk_size"]),
    )


def _presence_example(trial: Trial, model: SpokenModel) -> Cues | None:
    """The cues of the sentences that should match, or for an unrelated query, that might."""
    passages, comparison = trial.passages, Comparison(trial.passages, trial.query, model.common)
    if exact_runs(passages, trial.query):
        return None  # it matches whatever the weights
    stretches = Stretches(comparison, model.relevance(comparison)).most_relevant()
    rows = [n for run, _ in islice(stretches, 1 if trial.answer else _RIVALS) for n in range(*run)]
    if trial.answer:
        is_usable = any(trial.is_touched(passages.start_seconds[rows], passages.end_seconds[rows]))
    else:  # if a sentence has all its keywords, it is not unrelated after all
        is_usable = bool(rows) and not comparison.has_all().any()
        rows.append(int((comparison.likeness * passages.worth).argmax()))
    cues = comparison.presence_cues()
    return {name: cue[rows] for name, cue in cues.items()} if is_usable else None


def _fit_best_of(
    examples: Sequence[tuple[Trial, Cues]],
    names: list[str],
    false_share: float,
    evened: Sequence[str],
) -> Weights:
    """A logistic regression on each example's best row.

    Its bias lets `false_share` of the unrelated queries pass 0, at any value of the cues `evened`.
    """
    rows, firsts, group_of_row = _stacked([cues for _, cues in examples], names)
    is_right = np.array([trial.answer is not None for trial, _ in examples])
    scales = rows.std(axis=0)
    rows = np.column_stack([rows / scales, np.ones(len(rows))])
    signs = np.where(is_right, 1, -1)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        best = rows[np.lexsort((-rows @ weights, group_of_row))[firsts]]
        margins = signs * (best @ weights)
        penalty = _PENALTY * np.append(weights[:-1], 0)
        slope = -signs / (1 + np.exp(margins)) @ best / len(best)
        return np.logaddexp(0, -margins).mean() + penalty @ weights / 2, slope + penalty

    start = np.append(np.array(names) == "likeness", 0).astype(float)
    weights = minimize(loss, start, jac=True, method="L-BFGS-B").x[:-1]
    false_logits = np.maximum.reduceat(rows[:, :-1] @ weights, firsts)[~is_right]
    columns = [names.index(name) for name in evened]
    threshold = _fit_quantile(
        rows[firsts[~is_right]][:, [*columns, -1]], false_logits, 1 - false_share
    )
    weights[columns] -= threshold[:-1]
    return _named([*names, BIAS], np.append(weights / scales, -threshold[-1]))


def _fit_quantile(rows: np.ndarray, values: np.ndarray, share: float) -> np.ndarray:
    """The linear function of the rows that this share of the values lie under."""
    # The dual of the linear program of Koenker and Bassett (1978).
    solved = linprog(-values, A_eq=rows.T, b_eq=(1 - share) * rows.sum(axis=0), bounds=(0, 1))
    return -solved.eqlin.marginals


def _fit_slope(trials: Sequence[Trial], model: SpokenModel) -> float:
    """Makes the score of a first hit that is shown the chance that it touches the answer."""
    margins = []
    for trial in trials:
        if trial.answer and not exact_runs(trial.passages, trial.query):
            for hit in said_in(trial.passages, trial.query, model)[:1]:
                if MATCH_THRESHOLD <= hit.score < 1:
                    edges = np.array([[hit.start_seconds], [hit.end_seconds]])
                    sign = 1 if trial.is_touched(*edges)[0] else -1
                    margins.append(sign * np.log(hit.score / (1 - hit.score)))
    fitted = minimize_scalar(
        lambda slope: np.logaddexp(0, -slope * np.array(margins)).sum(), bounds=(0.01, 10)
    )
    return round(float(fitted.x), 3)


def _stacked(groups: Sequence[Cues], names: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All the groups' rows (S, F), the first row of each group, and the group of each row."""
    blocks = [np.column_stack([cues[name] for name in names]) for cues in groups]
    counts = np.array(list(map(len, blocks)))
    group_of_row = np.repeat(np.arange(len(blocks)), counts)
    return np.vstack(blocks).astype(float), counts.cumsum() - counts, group_of_row


def _named(names: list[str], values: np.ndarray) -> Weights:
    return dict(zip(names, values.round(3).tolist(), strict=True))
