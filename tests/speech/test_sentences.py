"""From cues and timed words to sentences, and from those to lines for a screen."""

import numpy as np
import pytest

from videograph.data.records.speech import VoiceActivity
from videograph.data.subtitles import Cue
from videograph.models.speech.whisper import WINDOW_SECONDS
from videograph.pipeline.speech.lines import subtitle_lines
from videograph.pipeline.speech.subtitles import transcript_of_cues
from videograph.pipeline.speech.transcription import pack_windows
from videograph.pipeline.speech.voice import FRAME_SECONDS, voice_of


def cues_of(*texts, seconds=2.0):
    return [Cue(seconds * n, seconds * (n + 1), text) for n, text in enumerate(texts)]


def voice(*spans):
    return VoiceActivity(*np.array(spans, float).T)


def spans_of(transcript):
    return np.column_stack([transcript.start_seconds, transcript.end_seconds])


@pytest.mark.parametrize(
    ("texts", "sentences"),
    [
        (
            ["It swings and", "comes back. Why", "is that?"],
            ["It swings and comes back.", "Why is that?"],
        ),
        (
            ["Dr. Lee met J. Doe, e.g. at 3.5 km.", "Fine."],
            ["Dr. Lee met J. Doe, e.g. at 3.5 km.", "Fine."],
        ),
        (["Wait...", "...for it."], ["Wait... ...for it."]),
        (['He said "Go." She went.'], ['He said "Go."', "She went."]),
        (["Tu viens ? Oui !"], ["Tu viens ?", "Oui !"]),
        (["今日は晴れ", "です。明日は雨です。"], ["今日は晴れです。", "明日は雨です。"]),
        (["- Ready? - Yes", ">> Go on."], ["Ready?", "Yes", "Go on."]),
        (
            ["[Music]", "(applause)", "♪ la la ♪", "Hello [laughs] there.", "- ..."],
            ["Hello there."],
        ),
        (["[Music]"], []),
        (["We will go.", "We will go."], ["We will go.", "We will go."]),
        (
            ["so we take", "so we take the first one", "the first one and add it"],
            ["so we take the first one and add it"],
        ),
        (["now", "now we", "now we start", "now we start here"], ["now we start here"]),
    ],
)
def test_cues_are_joined_and_split(texts, sentences):
    assert transcript_of_cues(cues_of(*texts)).sentences == sentences


def test_captions_with_no_punctuation_are_divided_at_pauses_and_cue_ends():
    cues = cues_of(*(f"word{n} and more{n}" for n in range(20)))
    said = transcript_of_cues([*cues, Cue(41, 43, "after a pause")])
    assert said.sentences[-1] == "after a pause"
    assert np.diff(spans_of(said)).max() <= 12
    assert all(text.startswith("word") for text in said.sentences[:-1])


def test_sentences_with_no_pause_between_stay_together_and_list_their_pauses():
    cues = cues_of("First one.", "Second one,", "which goes on.", "Third one.")
    said = transcript_of_cues(cues, voice((0.2, 3.8), (4.2, 5.7), (6.3, 7.9)))
    assert said.sentences == ["First one. Second one, which goes on.", "Third one."]
    assert spans_of(said).tolist() == [[0.2, 5.7], [6.3, 7.9]]
    assert said.pause_seconds == pytest.approx(np.array([[2, 2], [3.8, 4.2]]), abs=0.01)


def test_a_long_run_with_no_pause_is_divided_at_full_stops():
    said = transcript_of_cues(cues_of(*["It goes", "on and on."] * 25), voice((0, 100)))
    assert np.diff(spans_of(said)).max() <= 35
    assert all(text.endswith("on.") for text in said.sentences)


def test_a_cue_that_the_detector_missed_keeps_its_own_place():
    said = transcript_of_cues([Cue(0, 2, "Loud."), Cue(9, 11, "Whispered.")], voice((0.2, 1.8)))
    assert spans_of(said) == pytest.approx(np.array([[0.2, 1.8], [9, 11]]), abs=0.2)


def random_talk(random):
    """Sentences, their true spans, and cues that ignore both and are up to 0.3 s out."""
    sentences, spans, timed_words, clock = [], [], [], 1.0
    for number in range(30):
        words = [
            f"Start{number}",
            *("w" * n for n in random.integers(2, 9, random.integers(4, 15))),
        ]
        words[-1] += "."
        start = clock
        for word in words:
            timed_words.append((clock, clock := clock + 0.06 * (len(word) + 1), word))
        sentences.append(" ".join(words))
        spans.append((start, clock))
        clock += random.uniform(0.25, 2)
    lag = random.uniform(-0.3, 0.3)
    rows = [timed_words[first : first + 7] for first in range(0, len(timed_words), 7)]
    cues = [Cue(r[0][0] + lag, r[-1][1] + lag, " ".join(word for *_, word in r)) for r in rows]
    return sentences, spans, cues


@pytest.mark.parametrize("seed", range(10))
def test_edges_move_to_the_pauses_of_the_voice(seed):
    sentences, spans, cues = random_talk(np.random.default_rng(seed))
    said = transcript_of_cues(cues, voice(*spans))
    assert said.sentences == sentences
    assert spans_of(said) == pytest.approx(np.array(spans))


@pytest.mark.parametrize("seed", range(40))
def test_any_cues_give_ordered_sentences_with_every_word(seed):
    random = np.random.default_rng(seed)
    starts = np.sort(random.uniform(0, 60, 25).round())
    texts = [f"A{n} b{n}{random.choice(['.', ',', ''])} C{n}." for n in range(25)]
    cues = [Cue(a, a + random.choice([0, 1, 9]), t) for a, t in zip(starts, texts, strict=True)]
    heard = voice(*np.sort(random.uniform(0, 70, 30)).reshape(-1, 2)) if seed % 2 else None
    said = transcript_of_cues(cues, heard)
    assert " ".join(said.sentences) == " ".join(texts)
    assert (np.diff(spans_of(said).ravel()) >= 0).all() and (np.diff(spans_of(said)) > 0).all()
    assert (np.diff(said.word_seconds.ravel()) >= 0).all()


@pytest.mark.parametrize("seed", range(5))
def test_lines_fit_a_screen_and_follow_the_summary(seed):
    sentences, spans, cues = random_talk(np.random.default_rng(seed))
    kept = [(spans[2][0] - 0.1, spans[4][1] + 0.1), (spans[9][0] - 0.1, spans[9][1] + 0.1)]
    lines = subtitle_lines(transcript_of_cues(cues, voice(*spans)), kept)
    assert " ".join(line.text for line in lines) == " ".join([*sentences[2:5], sentences[9]])
    assert max(len(line.text) for line in lines) <= 84
    times = [time for line in lines for time in (line.start_seconds, line.end_seconds)]
    assert times == sorted(times) and times[-1] <= np.diff(kept).sum() + 1e-6
    last = next(line for line in lines if line.text.startswith("Start9"))
    assert last.start_seconds == pytest.approx(np.diff(kept[0])[0] + 0.1)


@pytest.mark.parametrize("seed", range(10))
def test_windows_hold_all_of_the_voice_once(seed):
    random = np.random.default_rng(seed)
    spans = np.cumsum(0.1 + random.exponential(random.choice([1, 20]), 60)).reshape(-1, 2)
    windows = list(pack_windows(voice(*spans)))
    heard = np.concatenate([window.spans for window in windows])
    assert max(window.seconds for window in windows) < WINDOW_SECONDS
    assert (np.diff(heard.ravel()) > -1e-9).all()
    moments = random.uniform(spans[:, 0], spans[:, 1], (20, len(spans))).ravel()
    assert (np.searchsorted(heard.ravel(), moments) % 2).all()


def test_a_weak_blip_is_no_voice_unless_it_is_among_speech():
    probabilities = np.zeros(1000)
    probabilities[100:110], probabilities[500:550], probabilities[570:580] = 0.6, 0.95, 0.6
    assert voice_of(probabilities).start_seconds / FRAME_SECONDS == pytest.approx([500, 570])
