import numpy as np
import pytest
from scipy.stats import kendalltau

from videograph.data.datasets.records import Item, Labels, StoredFeatures
from videograph.data.errors import InputError
from videograph.models.errors import ModelError
from videograph.pipeline.research.summaries.examples import Example
from videograph.pipeline.research.summaries.settings import make_recipe
from videograph.pipeline.research.summaries.trainer import predict, train

SMALL = ["nodes=32", "dropout=0.1", "smoothing_seconds=0", "min_draws=16", "learning_rate=0.01"]


def examples(count, seed):
    """Videos of one repeated picture and a few unique ones, which are the ones that matter."""
    random = np.random.default_rng(seed)
    made = []
    for number in range(count):
        rare = np.repeat(random.permutation(20) < 3, 2)
        vectors = random.normal(size=16) + random.normal(size=(40, 16)) * (0.1 + rare[:, None])
        vectors[:, 0] += 3 * rare
        labels = Labels(2, rare * 1.0, rare[None], rare[None], np.arange(41))
        stored = StoredFeatures(vectors, np.arange(40))
        made.append(Example.of_stored(Item("toy", str(number), str(number), None, stored, labels)))
    return made


def recipe(objective="scores", *changes):
    return make_recipe(objective=objective, changes=[*SMALL, *changes]).for_stored_features(16)


@pytest.mark.parametrize("objective", ["scores", "binary", "unsupervised"])
def test_each_objective_learns(tmp_path, objective):
    settings = recipe(objective, "epochs=20" if objective == "unsupervised" else "epochs=4")
    trained = train(settings, examples(10, 0), (), 0, "cpu", tmp_path / "state")
    taus = [
        kendalltau(predict(trained.module, example, "cpu")[:, -1], example.importance)[0]
        for example in examples(5, 1)
    ]
    assert np.mean(taus) > 0.35  # 0.51 is perfect, given the ties in the labels


def test_scores_and_labels_meet_by_time_on_any_grid():
    example = examples(1, 0)[0]
    scores = np.arange(40.0)
    for rate, expected in ((0.2, [4.5, 14.5, 24.5, 34.5]), (4, np.repeat(scores, 2))):
        labels = Labels(rate, np.array(expected), np.array([expected]))
        own = Example(example.item, example.inputs, example.appearance, labels, scores / 2 * rate)
        assert own.to_steps(scores) == pytest.approx(expected)
        assert own.importance == pytest.approx(np.repeat(expected, 10) if rate < 1 else scores)


def test_unsupervised_training_never_reads_labels(tmp_path):
    labelled = examples(4, 0)
    bare = [Example(e.item, e.inputs, e.appearance) for e in labelled]
    first, second = (
        train(recipe("unsupervised", "epochs=2"), own, own, 0, "cpu", tmp_path / "state").weights()
        for own in (labelled, bare)
    )
    assert all(np.array_equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize("stop_at", [0.3, 0.9])
def test_a_resumed_run_equals_an_undisturbed_one(tmp_path, stop_at):
    arguments = (recipe("scores", "epochs=4"), examples(6, 0), (), 3, "cpu", tmp_path / "state")
    whole = train(*arguments)

    def interrupt(share):
        if share > stop_at:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(*arguments, interrupt)
    shares = []
    resumed = train(*arguments, shares.append)
    assert shares[0] > 0.25 and resumed.curve == whole.curve
    assert all(np.array_equal(value, resumed.weights()[n]) for n, value in whole.weights().items())
    assert not list(tmp_path.iterdir())


def test_validation_chooses_the_epoch(tmp_path):
    trained = train(recipe("scores", "epochs=5"), examples(6, 0), (), 0, "cpu", tmp_path / "s")
    taus = [row["validation"] for row in trained.curve if row["phase"] == "search"]
    assert len(taus) == 5 and taus[trained.epochs - 1] == max(taus)
    assert len(trained.curve) == 5 + trained.epochs


def test_the_paper_preset_has_the_papers_settings():
    supervised, unsupervised = (
        make_recipe("paper", objective=name).as_dict() for name in ("binary", "unsupervised")
    )
    names = ("sparsity", "diversity", "reconstruction", "temporal_sparsity", "salience")
    assert [supervised[name] for name in names] == [1e-4, 0.1, 0.1, 5, 0]
    assert [unsupervised[name] for name in names] == [1e-3, 10, 10, 5, 0]
    names = ("nodes", "batch_size", "epochs", "learning_rate", "decay_every", "heads", "iterations")
    assert [supervised[name] for name in names] == [320, 5, 200, 1e-4, 80, 4, 5]


@pytest.mark.parametrize("change", ["colour=red", "layers=9", "epochs=x", "dropout=nan", "refit=2"])
def test_bad_settings_are_named(change):
    with pytest.raises((InputError, ModelError), match=change.split("=")[0]):
        make_recipe(changes=[change])
