import json

import numpy as np
import pytest

from tests.talks.lessons import CHATTER, lesson, spoken
from videograph.data.datasets.talks import read_talks
from videograph.data.errors import InputError
from videograph.models.runtime.backend import Backend
from videograph.models.sentences.encoder import sentence_encoder_on
from videograph.models.videograph.checkpoint import shipped_path
from videograph.pipeline.research.talks.evaluation import deal_folds, picked_percent
from videograph.pipeline.research.talks.regressions import fit_logistic
from videograph.pipeline.talks.scoring import choose_talk_checkpoint, score_sentences, sigmoid
from videograph.tasks.catalogue import make_request
from videograph.tasks.cli.main import main


def clock(seconds):
    return f"00:{seconds // 60:02.0f}:{seconds % 60:06.3f}"


def write_talks(folder, names):
    """People pick only what is said about space, which comes early in some talks."""
    folder.mkdir()
    rows = []
    for seed, name in enumerate(names):
        talk = spoken(
            lesson(np.random.default_rng(seed), (4 + 6 * (seed % 2), 8, 10 - 6 * (seed % 2)))
        )
        cues = list(zip(talk.start_seconds, talk.end_seconds, talk.sentences, strict=True))
        blocks = [f"{clock(start)} --> {clock(end)}\n{text}\n" for start, end, text in cues]
        (folder / f"{name}.vtt").write_text("\n".join(["WEBVTT\n", *blocks]))
        spans = [[start, end] for start, end, text in cues if is_about_space(text)]
        rows.append({"vid": name, "duration": talk.end_seconds[-1], "spans": spans})
    (folder / "picked.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder


def is_about_space(text):
    return any(word in text for word in ("telescope", "galaxy", "orbit"))


def test_a_user_trains_on_their_own_picks_and_summarizes_by_them(tmp_path, capsys):
    data = write_talks(tmp_path / "mine", ["one", "two", "three"])
    unseen = lesson(np.random.default_rng(9), (7, 7, 7))
    out, report, cache = tmp_path / "mine.safetensors", tmp_path / "report.json", tmp_path / "cache"
    common = ["summary", "--data", str(data), "--cache", str(cache), "--quiet"]
    assert main(["train", *common, "--out", str(out), "--set", "epochs=2"]) == 0

    encoder = sentence_encoder_on(Backend("cpu", "int8"))
    checkpoint = choose_talk_checkpoint(str(out), encoder)
    values = score_sentences(spoken(unseen), "", "", checkpoint, encoder).values
    assert all(is_about_space(unseen[index]) for index in np.argsort(-values)[:7])
    assert values[np.isin(unseen, CHATTER)].max() < 0.5

    for scorer in (["--checkpoint", str(out)], ["--set", "epochs=1", "--fold", "2"]):
        assert main(["evaluate", *common, *scorer, "--report", str(report)]) == 0
        figures = json.loads(report.read_text())["scorers"]["mine"]
        assert figures["VideoGraph"]["ranked"] > figures["longest sentences"]["ranked"] + 40
        assert figures["VideoGraph"]["delivered"] > figures["any stretch"]["delivered"] + 20
        assert "logistic baseline" in capsys.readouterr().out

    request = make_request("SummarizeVideo", {"video": "talk.mp4", "checkpoint": str(out)})
    chooser = request.chooser("talk.mp4", "", request.given_corrections)
    assert chooser.sources.sentence_scores.scorer == checkpoint
    assert chooser.sources.scores.scorer.path == shipped_path("words")


def test_folds_keep_a_series_together(tmp_path):
    talks = read_talks(write_talks(tmp_path / "t", ["ES01a", "ES02a", "ES01b", "intro"]))
    assert deal_folds(talks) == [[0, 2], [1], [3]]
    with pytest.raises(InputError, match="two groups"):
        deal_folds(talks[:1])


def test_overlapping_picks_count_once(tmp_path):
    folder = write_talks(tmp_path / "t", ["one"])
    row = {"vid": "one", "duration": 99, "spans": [[30, 40], [10, 20], [15, 25], [16, 17]]}
    (folder / "picked.jsonl").write_text(json.dumps(row))
    (talk,) = read_talks(folder)
    assert picked_percent(talk, np.array([0, 35]), np.array([20, 65])) == pytest.approx(30)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "is empty"),
        ("{", "line 1"),
        ("[]", "line 1"),
        ('{"vid": "one", "spans": []}', "duration"),
        ('{"vid": "one", "duration": 9, "spans": [[5, 2]]}', "not a span"),
        ('{"vid": "absent", "duration": 9, "spans": []}', "absent.vtt"),
    ],
)
def test_bad_picks_get_one_line(tmp_path, line, message):
    folder = write_talks(tmp_path / "t", ["one"])
    (folder / "picked.jsonl").write_text(line)
    with pytest.raises(InputError, match=message):
        read_talks(folder)


def test_the_regression_recovers_known_weights():
    rows = np.random.default_rng(0).normal(size=(2000, 3))
    chances = sigmoid(rows @ [1.5, 0, -0.7] - 2)
    fitted = fit_logistic(rows, chances, np.ones(len(rows)), 1e-7)
    assert fitted == pytest.approx([1.5, 0, -0.7, -2], abs=0.05)
