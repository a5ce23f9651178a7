"""Training and evaluation through the commands."""

import json

import h5py
import numpy as np
import pytest

from tests.support import SHARED, needs_shared, run, snapshot, stages_added, summary_of
from videograph import summarize
from videograph.data.datasets.reading import read_dataset
from videograph.pipeline.media.sample import compose
from videograph.pipeline.research.summaries.delivered import share_of_the_way, terms_of
from videograph.pipeline.research.summaries.metrics import rank_correlations

QUICK = ("--set", "epochs=3", "--set", "nodes=16")


@pytest.fixture(scope="module")
def lab(tmp_path_factory, encoders):
    """Three short videos, labelled by someone who wants only the cat."""
    folder = tmp_path_factory.mktemp("lab")
    rows = ["video,start,end"]
    for number, others in enumerate(
        [("coffee", "rocket"), ("rocket", "coins"), ("coins", "coffee")]
    ):
        names = [*others[:number], "chelsea", *others[number:]]
        compose(folder / "videos" / f"{number}.mp4", [(name, 3) for name in names], (320, 180))
        rows.append(f"videos/{number}.mp4,{3 * number},{3 * number + 3}")
    (folder / "spans.csv").write_text("\n".join(rows))
    return folder


def videograph(folder, *arguments, **options):
    return run("videograph", *arguments, "--cache", "cache", cwd=folder, **options)


def test_a_model_trained_on_own_spans_summarizes_to_that_taste(lab):
    train = ("train", "summary", "--data", "spans.csv", *QUICK, "--out", "cat.safetensors")
    videograph(lab, *train)
    assert (lab / "cat.curve.csv").read_text().startswith("phase,epoch,loss,validation")
    assert "<polyline" in (lab / "cat.curve.svg").read_text()
    before = snapshot(lab)
    videograph(lab, *train)
    assert snapshot(lab)[lab / "cat.safetensors"] == before[lab / "cat.safetensors"]

    videograph(
        lab, "summarize", "videos/1.mp4", "--checkpoint", "cat.safetensors", "--length", "2s"
    )
    (shot,) = summary_of(lab / "summaries", "1.mp4")["shots"]
    assert 3 <= shot["start"] < shot["end"] <= 6
    assert stages_added(lab / "cache", before) >= {"scores", "selection"} and not {
        "frames",
        "embeddings",
        "regions",
    } & stages_added(lab / "cache", before)

    tested = ("evaluate", "summary", "--data", "spans.csv", "--checkpoint", "cat.safetensors")
    videograph(lab, *tested, "--report", "report.json")
    report = json.loads((lab / "report.json").read_text())
    assert report["scorers"]["VideoGraph"]["tau"]["mean"] > 0.5
    assert report["cuts"]["delivered"]["mean"] > 90


def test_a_plain_folder_trains_only_without_labels(lab):
    train = ("train", "summary", "--data", "videos", *QUICK, "--out", "own.safetensors")
    assert "--objective unsupervised" in videograph(lab, *train, check=False).stderr
    luigi = ("luigi", "--module", "tasks", "TrainSummary", "--data", "videos", "--cache", "cache")
    run(*luigi, "--objective", "unsupervised", "--set", "nodes=16", cwd=lab)
    losses = np.loadtxt(lab / "summary.curve.csv", delimiter=",", skiprows=1, usecols=2)
    assert losses[-1] < 0.7 * losses[0]


def test_results_never_replace_the_users_files(lab):
    for command, flag in (("train", "--out"), ("evaluate", "--report"), ("evaluate", "--scores")):
        result = videograph(
            lab, command, "summary", "--data", "spans.csv", flag, "spans.csv", check=False
        )
        assert result.returncode and "another file name" in result.stderr
    assert (lab / "spans.csv").read_text().startswith("video,start,end")


def test_stored_features_cross_validate_and_do_not_fit_videos(lab):
    random = np.random.default_rng(0)
    with h5py.File(lab / "toy.h5", "w") as file:
        for number in range(1, 6):
            truth = np.repeat(random.permutation(6) / 5, 10)
            group = file.create_group(f"video_{number}")
            group["features"] = random.normal(size=(60, 8)) + 9 * np.outer(
                truth - 0.5, np.eye(8)[0]
            )
            group["gtscore"], group["picks"], group["n_frames"] = truth, 15 * np.arange(60), 900
            group["change_points"] = 30 * np.arange(30)[:, None] + [0, 29]
            group["user_summary"] = np.repeat([truth > 0.9, truth > 0.7], 15, axis=1)
    evaluate = ("evaluate", "summary", "--data", "toy.h5", *QUICK, "--baselines")
    table = videograph(lab, *evaluate, "--scores", "oof.json", "--report", "toy.json").stdout
    scorers = json.loads((lab / "toy.json").read_text())["scorers"]
    assert list(scorers) == ["VideoGraph", "random", "position only", "ridge", "people"]
    assert scorers["VideoGraph"]["tau"]["mean"] > 0.4 > scorers["random"]["tau"]["mean"]
    assert f"{scorers['ridge']['tau']['mean']:.3f}" in table

    whole = json.loads((lab / "oof.json").read_text())
    videograph(lab, *evaluate[:-1], "--fold", 2, "--scores", "oof.json")  # trains that fold again
    assert json.loads((lab / "oof.json").read_text()) == whole
    assert {name: len(scores) for name, scores in whole.items()} == {
        f"video_{number}": 60 for number in range(1, 6)
    }

    videograph(lab, "train", "summary", "--data", "toy.h5", *QUICK, "--out", "toy.safetensors")
    result = videograph(
        lab, "summarize", "videos/0.mp4", "--checkpoint", "toy.safetensors", check=False
    )
    assert result.returncode and "videograph train summary --data" in result.stderr


@needs_shared
def test_the_product_agrees_with_people_on_real_videos(tmp_path, encoders):
    """The shipped weights saw these five, so this guards the whole path and is no benchmark."""
    items = sorted(read_dataset(SHARED / "tvsum"), key=lambda item: item.video.stat().st_size)[:5]
    taus, terms = [], []
    for item in items:
        options = {"cache": tmp_path / "cache", "out": tmp_path, "formats": ["json"]}
        result, labels = summarize(item.video, **options), item.labels
        samples = 2 * np.arange(len(labels.importance)) / labels.steps_per_second
        scores = np.take(result.scores, samples.astype(int), mode="clip")
        taus.append(rank_correlations(scores, labels.user_scores)[0])
        times = np.array([(shot.start_seconds, shot.end_seconds) for shot in result.shots])
        terms.append(terms_of(times, labels))
    assert np.mean(taus) >= 0.25 and share_of_the_way(terms) >= 45
