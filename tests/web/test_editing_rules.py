"""What each edit does to a summary, on made-up footage."""

from itertools import pairwise

import numpy as np
import pytest

from videograph.data.errors import InputError
from videograph.data.records.cut import Edits
from videograph.data.records.speech import SentenceScores, Transcript
from videograph.data.records.video import Timeline
from videograph.data.records.vision import Shots
from videograph.pipeline.summary.corrections import disliked_spans
from videograph.pipeline.summary.editing import Draft, Editor
from videograph.pipeline.summary.material import Material, Speech

RATE = 25


def editor_of(edges, sentences=(), pauses=(), seed=0):
    edges, random = np.array(edges, float), np.random.default_rng(seed)
    frames = np.arange(round(edges[-1] * RATE)) / RATE
    shot = edges.searchsorted(np.arange(2 * edges[-1]) / 2 + 1e-6) - 1
    timeline = Timeline(edges[-1], 0, frames, 0 * frames, edges[1:-1], shot >= 0, 0.2 + 0 * shot)
    looks = np.eye(len(edges))[shot]
    speech, count = None, len(sentences)
    if count:
        times = np.array(sentences, float).T
        said = Transcript(["Words."] * count, *times, np.reshape(pauses, (-1, 2)))
        zeros = np.zeros(count, int)
        speech = Speech(said, SentenceScores(random.random(count), zeros > 0, zeros))
    scores = random.random(len(shot))
    return Editor(Material.of(timeline, Shots(edges), looks, scores, speech=speech))


def draft_of(editor, *pieces, length="10s"):
    return editor.draft_of(list(pieces), Edits(length=length))


def times_of(draft):
    return [(first / RATE, stop / RATE) for first, stop in draft.pieces]


def frames_in(spans, rate=1):
    return {frame for a, b in spans for frame in range(round(a * rate), round(b * rate))}


@pytest.fixture(scope="module")
def talk():
    return editor_of([0, 30, 60], [(2, 5), (5.6, 12), (13, 16), (40, 44)], [(8.8, 9.2)])


@pytest.mark.parametrize("seed", range(24))
def test_an_edit_changes_only_what_it_touches_and_any_selection_honours_it(seed):
    random = np.random.default_rng(seed)
    edges = np.append(0, random.integers(1, 14, 12).cumsum())
    starts = np.arange(1, edges[-1] - 6, 6.0) if seed % 2 else np.zeros(0)
    sentences = np.column_stack([starts, starts + random.uniform(1, 5.5, len(starts))])
    editor = editor_of(edges, sentences, seed=seed)
    draft = editor.fit(Draft((), Edits()), "40%")
    for _ in range(25):
        number, edge = int(random.integers(len(draft.pieces))), random.choice(["start", "end"])
        piece, seconds = times_of(draft)[number], random.uniform(0, edges[-1] - 3)
        action, details, (low, high) = [
            (editor.keep, (seconds, seconds + 2), (seconds - 1, seconds + 3)),
            (editor.drop, (seconds, seconds + 2), (seconds - 1.5, seconds + 3.5)),
            (editor.add, (seconds,), (seconds - 8, seconds + 8)),
            (editor.release, piece, (0, 0)),
            (editor.trim, (number, edge, seconds), (min(*piece, seconds), max(*piece, seconds))),
            (editor.nudge, (number, edge, seed % 3 > 0, False), (piece[0] - 6, piece[1] + 6)),
        ][random.integers(6)]
        before, draft = draft, action(draft, *details)

        shown = frames_in(draft.pieces)
        assert shown ^ frames_in(before.pieces) <= frames_in([(low - 0.04, high + 0.04)], RATE)
        assert all(first < stop for first, stop in draft.pieces)
        assert all(earlier[1] <= later[0] for earlier, later in pairwise(draft.pieces))
        kept, dropped = (frames_in(ranges, RATE) for ranges in (draft.edits.keep, draft.edits.drop))
        assert kept <= shown and not dropped & shown
    for length in ("5s", "70%", "auto"):
        fitted = frames_in(editor.fit(draft, length).pieces)
        assert kept <= fitted and not dropped & fitted


def test_dropping_a_sentence_leaves_no_scrap_of_silence(talk):
    draft = draft_of(talk, (1.2, 16.24))
    first, middle, last, _ = (sentence[:2] for sentence in talk.sentences)
    assert times_of(talk.drop(draft, *middle)) == [(1.2, middle[0]), (middle[1], 16.24)]
    assert times_of(talk.drop(draft, *first)) == [(first[1], 16.24)]
    with pytest.raises(InputError, match="at least one piece"):
        talk.drop(draft_of(talk, last), *last)


def test_a_kept_sentence_joins_its_neighbour_and_comes_back_after_a_drop(talk):
    first, middle, _, far = (sentence[:2] for sentence in talk.sentences)
    draft = talk.add(talk.keep(draft_of(talk, first), *middle), 41)
    assert times_of(draft) == [(first[0], middle[1]), far]
    assert times_of(talk.keep(talk.drop(draft, *middle), *middle)) == times_of(draft)
    assert times_of(talk.add(draft, 22))[1] == (20, 24)  # no one speaks there


def test_keys_move_an_edge_to_each_pause_and_cut_and_never_into_a_word(talk):
    draft, ends = draft_of(talk, (1.84, 5.24), (39, 45)), []
    for _ in range(60):
        draft = talk.nudge(draft, 0, "end", later=True, by_frame=False)
        ends.append(times_of(draft)[0][1])
    assert [end for end in ends if 2 < end < 16 and not (5 < end < 5.6 or 12 < end < 13)] == [9]
    assert 30 in ends and max(np.diff([end for end in ends if end > 16])) <= 0.8
    assert ends[-1] == 39  # the next piece
    assert times_of(talk.nudge(draft, 1, "start", later=True, by_frame=True))[1] == (39.04, 45)
    word = draft_of(talk, talk.sentences[0][:2])
    assert talk.nudge(word, 0, "start", later=True, by_frame=False) == word
    assert times_of(talk.trim(draft, 1, "end", 0))[1] == (39, 39.2)


def test_an_edge_inside_a_sentence_stays_where_it_was_put(talk):
    draft = talk.trim(draft_of(talk, (1.84, 5.24)), 0, "end", 9)
    assert times_of(talk.fit(draft, "2s")) == [(1.84, 9)]


def test_a_trim_does_not_count_against_the_look_of_its_shot_as_a_drop_does():
    editor = editor_of([0, 20, 40])
    footage, draft = editor._footage, draft_of(editor, (10, 16), (30, 33))
    draft = editor.keep(editor.trim(draft, 0, "end", 15), 30, 33)
    assert disliked_spans(editor.drop(draft, 30, 33).edits, footage) == [(30 * RATE, 33 * RATE)]


def test_filling_up_moves_no_piece():
    editor = editor_of(np.arange(0, 100, 5))
    draft = editor.fit(Draft((), Edits()), "30s")
    shorter = editor.drop(draft, *times_of(draft)[2])
    filled = editor.fit(shorter, "0:30")
    assert set(shorter.pieces) < set(filled.pieces) and len(frames_in(filled.pieces)) >= 27 * RATE
