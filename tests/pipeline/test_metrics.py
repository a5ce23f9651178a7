from itertools import product

import h5py
import numpy as np
import pytest
from scipy.stats import spearmanr

from tests.support import SHARED, needs_shared
from videograph.data.datasets.reading import read_dataset
from videograph.data.datasets.records import Labels
from videograph.pipeline.research.summaries import metrics


def test_the_knapsack_is_optimal():
    random = np.random.default_rng(0)
    choices = np.array(list(product([False, True], repeat=8)))
    for _ in range(200):
        values, weights, capacity = random.random(8), random.integers(1, 9, 8), random.integers(25)
        chosen = metrics.knapsack(values, weights, capacity)
        best = (choices @ values)[choices @ weights <= capacity].max()
        assert weights[chosen].sum() <= capacity and values[chosen].sum() == pytest.approx(best)


def test_rank_correlations():
    scores, people = np.array([1, 2, 3, 4.0]), np.array([[1, 2, 4, 3], [1, 1, 2, 2], [3, 3, 3, 3]])
    tau, rho = metrics.rank_correlations(scores, people)
    assert tau == pytest.approx((4 / 6 + 4 / 24**0.5) / 2)
    assert rho == pytest.approx(np.mean([spearmanr(scores, row)[0] for row in people[:2]]))


def test_semantic_f_pairs_shots_as_well_as_possible():
    # Pairing the most alike first, shots 0 and 2, would leave shots 1 and 3 with nothing shared.
    tags = np.array([[1, 1, 1, 0], [0, 1, 0, 0], [1, 1, 0, 0], [1, 0, 1, 1], [0, 0, 0, 0]], bool)
    oracle = np.array([[0, 0, 1, 1, 1]], bool)
    labels = Labels(0.2, oracle[0], oracle, oracle, shot_tags=tags)
    figures = metrics.overlap(np.array([1, 1, 0, 0, 0], bool), labels)
    assert figures == pytest.approx((100 / 2, 100 / 3, 40))


@needs_shared
@pytest.mark.parametrize("dataset", ["tvsum", "summe"])
def test_stored_f_scores_are_reproduced(dataset):
    labels = {item.key: item.labels for item in read_dataset(SHARED / dataset)}
    checked = 0
    for path in (SHARED / "scored").glob(f"{dataset}_*.h5"):
        with h5py.File(path) as file:
            for key, stored in file.items():
                f_score = metrics.overlap(stored["machine_summary"][()] > 0, labels[key])[2]
                assert f_score / 100 == pytest.approx(stored["fm"][()], abs=1e-4), key
                checked += 1
    assert checked == {"tvsum": 50, "summe": 25}[dataset]


@needs_shared
def test_people_agree_on_tvsum_as_published():
    people = [metrics.measure_people(item.labels) for item in read_dataset(SHARED / "tvsum")]
    assert np.mean([own.tau for own in people]) == pytest.approx(0.177, abs=5e-4)
    assert np.mean([own.rho for own in people]) == pytest.approx(0.204, abs=5e-4)
