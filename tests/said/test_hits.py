"""Searching one transcript, with the real encoder and the shipped weights."""

import sqlite3
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from tests.talks.lessons import CHATTER, lesson, spoken
from videograph.data.records.passages import Passages
from videograph.data.records.speech import Transcript
from videograph.models.runtime.backend import Backend
from videograph.models.sentences.encoder import SentenceEncoder
from videograph.pipeline.search.spoken.hits import SpokenQuery, said_in
from videograph.pipeline.search.spoken.passages import prepare_passages
from videograph.pipeline.speech.sentences import no_transcript

NEWS = [
    "Rents in the city have doubled, and young people cannot afford a flat.",
    "Zoë Müller's café sold forty-two pies on its first day.",
    "About 1,000 runners started, in nineteen eighty-four.",
    "The bridge cost 2.5 million, or twelve point five for each of us.",
    "Puppies need to be walked at least twice a day.",
    "We had to, um, repaint the harbour wall.",
    "Nobody expected the comet.",
    "Astronomers in Paris saw two comets.",
    "It doesn't compile as C++ any more.",
    "Take care of the forty designers.",
]


@pytest.fixture(scope="module")
def news(talk_of):
    return talk_of([text for sentence in NEWS for text in (sentence, *CHATTER, *CHATTER)])


@pytest.mark.parametrize(
    ("query", "numbers"),
    [
        ("housing is too expensive", [0]),
        ("dog", [4]),
        ("comet", [6, 7]),
        ("zoe muller", [1]),
        ("MÜLLER", [1]),
        ("Paris", [7]),
        ("42", [1]),
        ("forty two", [1]),
        ("40", [9]),
        ("1000", [2]),
        ("one thousand", [2]),
        ("1984", [2]),
        ("2,500,000", [3]),
        ("12.50", [3]),
        ('"42 pies"', [1]),
        ('"two pies"', [1]),
        ("\u201cthe COMET\u201d", [6]),
        ("« harbour wall »", [5]),
        ("'harbour wall'", [5]),
        ('"had to repaint"', [5]),
        ('"doesn\u2019t compile"', [8]),
        ("c++", [8]),
        ('repaint the 12" by 12" harbour wall in the sun this summer', [5]),
        ('"comets" "Paris"', [7]),
        ('"comets" telescope', [7]),
    ],
)
def test_it_finds_just_these_sentences(news, matches, query, numbers):
    assert sorted(hit.words for hit in matches(news, query)) == sorted(NEWS[n] for n in numbers)


@pytest.mark.parametrize(
    "query",
    [
        "43",
        "43 pies",
        "100",
        "London",
        "Anna Schmidt",
        "a man rides a motorbike",
        '"wall harbour"',
        '"the harbours"',
        '"40 designs"',
        '"housing is too expensive"',
        '"comets" "harbour"',
        '"(.*"x',
        "?",
    ],
)
def test_what_is_not_said_has_no_match(news, matches, query):
    assert matches(news, query) == []


def test_a_neighbour_that_says_the_same_is_not_lost(talk_of, matches):
    said = ["They demolish buildings with it.", "That is how you demolish an old building."]
    hits = matches(talk_of(["Good morning.", *said, "Any questions?"]), "demolishing a building")
    assert sorted(" ".join(hit.words for hit in hits).split()) == sorted(" ".join(said).split())


def test_a_phrase_may_run_into_the_next_sentence(talk_of, matches):
    talk = talk_of(["Hello.", "We tried it twice.", "Nothing happened.", "Goodbye."])
    (hit,) = matches(talk, '"twice nothing happened"')
    assert hit.words == "We tried it twice. Nothing happened."
    assert (hit.start_seconds, hit.end_seconds) == (talk.start_seconds[1], talk.end_seconds[2])


@pytest.mark.parametrize(
    ("language", "sentences", "queries"),
    [
        (
            "fr",
            [
                "Il pleut depuis ce matin.",
                "L'élève a payé quatre-vingt-dix-sept euros son téléphone.",
            ],
            ["eleve", "97", '"son telephone"', "le prix d'un portable"],
        ),
        (
            "de",
            ["Die Katze schläft.", "Die Steuererklärung kostet in der Straße zweiundvierzig Euro."],
            ["Steuern", "42", "strasse", "\u201eder Straße\u201c", "Erklärung"],
        ),
        (
            "ru",
            ["Кошка спит на диване.", "Мы долго говорили про новую библиотеку."],
            ["библиотека", '"новую библиотеку"'],
        ),
        (
            "ja",
            ["私の猫はよく寝ています。", "明日は東京で大雨が三日も降るでしょう。"],
            ["東京", "天気予報", "「大雨が」", "3日", "東京の雨"],
        ),
        (
            "zh",
            ["我的猫喜欢睡觉。", "我们公司明年计划招聘四十二名工程师。"],
            ["工程师", "42", "雇用新员工", "\u201c明年计划\u201d"],
        ),
    ],
)
@pytest.mark.parametrize("is_named", [True, False])
def test_speech_is_searched_in_its_own_language(
    talk_of, matches, language, sentences, queries, is_named
):
    talk = talk_of(sentences, language if is_named else "")
    found = {query: [hit.words for hit in matches(talk, query)] for query in queries}
    assert found == dict.fromkeys(queries, sentences[1:])


@pytest.mark.parametrize("has_word_times", [True, False])
def test_an_endless_sentence_is_divided(encoder, matches, has_word_times):
    words = [f"item{number}" for number in range(200)]
    transcript = spoken([" ".join(words)])
    if has_word_times:
        times = np.arange(200.0)[:, None] + [0, 0.9]
        timed = [f" {word}" for word in words], times, np.zeros(200, int)
        transcript = Transcript(
            transcript.sentences, times[:1, 0], times[-1:, 1], times[:0], "", *timed
        )
    talk = prepare_passages(transcript, encoder)
    assert len(talk) > 3 and " ".join(talk.sentences).split() == words
    for pair in (
        words[0:2],
        words[99:101],
        [talk.sentences[0].split()[-1], talk.sentences[1].split()[0]],
    ):
        (hit,) = matches(talk, f'"{" ".join(pair)}"')
        assert " ".join(pair) in hit.words and hit.end_seconds - hit.start_seconds <= 30 + 1e-6


def test_with_no_speech_the_encoder_is_never_touched(encoder, tmp_path, monkeypatch):
    query = SpokenQuery.of("comet", encoder)
    monkeypatch.setenv("VIDEOGRAPH_MODELS", str(tmp_path))
    silence = prepare_passages(no_transcript(), SentenceEncoder(Backend("cpu", "int8")))
    assert not len(silence) and said_in(silence, query) == [] and not list(tmp_path.iterdir())


@pytest.mark.parametrize("seed", range(3))
def test_hits_are_whole_sentences_that_are_short_apart_and_in_order(talk_of, encoder, seed):
    random = np.random.default_rng(seed)
    talk = talk_of(lesson(random, random.integers(1, 25, 3)))
    stretch = random.uniform(0.5, 6)
    talk = replace(
        talk, start_seconds=stretch * talk.start_seconds, end_seconds=stretch * talk.end_seconds
    )
    for text in (
        "baking bread",
        "the orbit of a comet around a galaxy",
        "loan",
        "okay",
        "a bicycle",
    ):
        hits = said_in(talk, SpokenQuery.of(text, encoder))
        assert hits and all(1 >= a.score >= b.score >= 0 for a, b in pairwise(hits))
        for hit in hits:
            first = talk.start_seconds.tolist().index(hit.start_seconds)
            last = talk.end_seconds.tolist().index(hit.end_seconds)
            assert hit.words == " ".join(talk.sentences[first : last + 1])
            assert hit.start_seconds < hit.best_seconds < hit.end_seconds <= hit.start_seconds + 30
        hits.sort(key=lambda hit: hit.start_seconds)
        assert all(a.end_seconds <= b.start_seconds for a, b in pairwise(hits))


def test_every_occurrence_of_any_phrase_is_listed_and_indexed(talk_of, encoder):
    """A full-text index of the terms must not rule out a video in which the phrase is said."""
    random = np.random.default_rng(0)
    pool = "the a one two twenty nineteen hundred and point five um oh once six 7 ovens oven's café"
    sentences = [" ".join(random.choice(pool.split(), 6)) + "." for _ in range(40)]
    talk: Passages = talk_of(sentences, "en")
    index = sqlite3.connect(":memory:")
    index.execute("CREATE VIRTUAL TABLE said USING fts5(terms, tokenize='ascii')")
    index.execute("INSERT INTO said VALUES (?)", [talk.terms])
    for _ in range(60):
        words, first = random.choice(sentences)[:-1].split(), random.integers(5)
        phrase = " ".join(words[first : first + random.integers(1, 5)])
        query = SpokenQuery.of(f'"{phrase}"', encoder)
        hits = said_in(talk, query)
        assert all(hit.score >= 0.9 for hit in hits)
        for sentence in sentences:
            if f" {phrase} " in f" {sentence[:-1]} ":
                assert any(sentence in hit.words for hit in hits), phrase
        for terms in query.phrases:
            assert index.execute("SELECT 1 FROM said(?)", [f'"{terms}"']).fetchall(), phrase
    index.close()
