import subprocess
import sys

import numpy as np
import pytest

from tests.talks.lessons import CHATTER, SUBJECTS, lesson, spoken
from videograph.models.runtime.backend import Backend
from videograph.models.sentences.encoder import SentenceEncoder, pack_rows, sentence_encoder_on
from videograph.pipeline.talks import outline
from videograph.pipeline.talks.leaning import find_leaning
from videograph.pipeline.talks.parts import find_parts
from videograph.pipeline.talks.scoring import choose_talk_checkpoint, score_sentences
from videograph.pipeline.talks.wording import fluent

CPU = Backend("cpu", "int8")
ENCODER = sentence_encoder_on(CPU)


def score(sentences, title="", query="", encoder=ENCODER):
    checkpoint = choose_talk_checkpoint("", encoder)
    return score_sentences(spoken(sentences), title, query, checkpoint, encoder)


@pytest.fixture(scope="module")
def sentences():
    return lesson(np.random.default_rng(0), (15, 30, 20))


def test_vectors_agree_with_the_published_model_however_texts_are_packed():
    import torch
    from transformers import BertModel

    texts = ["The cat sleeps.", "Le chat dort.", "猫在睡觉。", "Shares fell sharply on Monday."]
    model = BertModel.from_pretrained(ENCODER.source.download())
    vectors = ENCODER.encode(texts)
    # As the model's own tokenizer gives them.
    tokens = [0, 581, 7515, 60268, 7, 5, 2]
    with torch.no_grad():
        expected = model(torch.tensor([tokens])).last_hidden_state[0].mean(dim=0).numpy()
    assert vectors[0] @ expected / np.linalg.norm(expected) > 0.99
    assert (vectors[1:3] @ vectors[0]).min() > 0.9
    assert vectors[3] @ vectors[0] < 0.3


def test_packing_keeps_every_token_in_order():
    random = np.random.default_rng(1)
    texts = [random.integers(4, 999, random.integers(0, 150)).tolist() for _ in range(60)]
    tokens, positions, owners = pack_rows(texts)
    for number, text in enumerate(texts):
        kept = tokens[(owners == number) & (tokens > 3)].tolist()
        assert kept == text if len(text) <= 62 else sorted(kept) == sorted(text)
    assert (tokens[(positions == 0) & (owners >= 0)] == 0).all()
    assert (owners >= 0).mean() > 0.7


def test_statements_outrank_chatter_and_parts_follow_the_subjects(sentences):
    scores = score(sentences)
    is_chatter = np.isin(sentences, CHATTER)
    assert 0 <= scores.values[is_chatter].max() < scores.values[~is_chatter].min() <= 1
    assert scores.part_of_sentence[::2].tolist() == [0] * 15 + [1] * 30 + [2] * 20
    parts = outline.parts(scores)
    for part, title, words in zip(parts, outline.titles(scores, parts), SUBJECTS, strict=True):
        assert set(title.lower().split(", ")) <= set(words)
        assert not is_chatter[outline.key_sentences(scores, part)].any()
    assert set(outline.keywords(scores)) <= set().union(*SUBJECTS)


@pytest.mark.parametrize(("query", "part"), [("baking bread", 0), ("l'astronomie", 1), ("贷款", 2)])
def test_a_query_in_any_language_lifts_its_subject(sentences, query, part):
    scores = score(sentences, query=query)
    assert (scores.part_of_sentence[np.argsort(-scores.values)[:8]] == part).all()


def test_a_title_lifts_its_subject(sentences):
    lift = score(sentences, "Baking bread").values - score(sentences, "Home loans").values
    assert lift[:30:2].mean() > 0 > lift[90::2].mean()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Alors nous allons parler de la photosynthèse.|La photosynthèse est dans les feuilles."
            "|Donc les feuilles sont vraiment très vertes.|C'est aussi pour la chlorophylle."
            "|Est-ce vrai ?|Est-ce tout ?|Est-ce bon ?"
            "|Et nous avons donc de la chlorophylle dans les feuilles.",
            {"photosynthèse", "feuilles", "chlorophylle"},
        ),
        (
            "Wir haben heute eine Gleichung.|Die Gleichung ist eigentlich nicht so schwer."
            "|Dann haben wir auch die Ableitung.|Die Ableitung ist eine Steigung."
            "|Und die Steigung ist dann auch nicht null.",
            {"Gleichung", "Ableitung", "Steigung"},
        ),
        (
            "今天我们讨论细胞。|这个细胞需要能量。|所以我们可以说能量就是病毒。|因为这个病毒在细胞里。",
            {"细胞", "能量", "病毒"},
        ),
    ],
)
def test_keywords_in_other_languages(text, expected):
    assert set(outline.keywords(score(text.split("|")), 3)) == expected


@pytest.mark.parametrize("odd", [["Hi."], ["..."], ["♪", "♪"], ["Um."] * 300, ["word " * 500]])
def test_talks_with_next_to_nothing_in_them(odd):
    scores = score(odd, query="anything")
    assert np.isfinite(scores.values).all() and len(scores.values) == len(odd)
    assert len(outline.titles(scores, outline.parts(scores))) == scores.part_of_sentence[-1] + 1


def test_no_speech_loads_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("VIDEOGRAPH_MODELS", str(tmp_path))
    scores = score([], "A title", encoder=SentenceEncoder(CPU))
    assert len(scores.values) == 0 and not list(tmp_path.iterdir())
    assert outline.parts(scores) == outline.keywords(scores) == []


def test_later_runs_do_without_torch():
    score(["Le pain lève."])
    program = "from tests.talks.test_scoring import *; score(['Le four chauffe.']); "
    program += "assert not {'torch', 'huggingface_hub'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("sentence", "language", "leans"),
    [
        ("And so this one is larger.", "en", True),
        ("That\N{RIGHT SINGLE QUOTATION MARK}s why we commit often.", "en", True),
        ("Okay, so it grows.", "", True),
        ("So today we look at branches.", "en", False),
        ("This lecture is about waves.", "en", False),
        ("Android phones differ.", "en", False),
        ("Mais il ne marche pas.", "fr", True),
        ("Il y a trois étapes.", "fr", False),
        ("Deshalb steigt der Druck.", "", True),
        ("Das Wasser kocht.", "de", False),
        ("所以它会变大。", "zh", True),
        ("细胞需要能量。", "zh", False),
    ],
)
def test_leaning(sentence, language, leans):
    assert find_leaning(["Hello.", sentence], np.ones(2), language).tolist() == [False, leans]


def test_a_sentence_that_runs_on_leans_in_any_language():
    sentences = ["Vesi kiehuu", "sadassa asteessa.", "Jää sulaa", "Höyry nousee."]
    leans = find_leaning(sentences, np.array([0, 0.1, 0.1, 2]), "fi")
    assert leans.tolist() == [False, True, False, False]


def test_stumbles_are_dropped():
    assert fluent("Um, it 's the the s start of the of the time - line uh.") == (
        "It's the start of the time-line."
    )


@pytest.mark.parametrize("count", [1, 2, 7, 60, 400, 5000])
def test_parts_rise_by_one_and_none_is_short(count):
    random = np.random.default_rng(count)
    transcript = spoken(["word " * random.integers(1, 40) for _ in range(count)])
    terms = [list(map(str, random.integers(0, 300, random.integers(4)))) for _ in range(count)]
    parts = find_parts(transcript, terms, random.random(count) < 0.4)
    steps = np.diff(parts, prepend=-1)
    assert len(parts) == count and steps[0] == 1 and set(steps) <= {0, 1}
    edges = np.append(transcript.start_seconds[steps == 1], transcript.end_seconds[-1])
    assert parts[-1] == 0 or np.diff(edges).min() > 29
