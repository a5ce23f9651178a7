"""Selection among clips, on made-up features."""

from pathlib import Path

import numpy as np
import pytest

from videograph.data.clip_corrections import parse_clip_corrections
from videograph.data.errors import InputError
from videograph.data.length import Length
from videograph.data.records.cut import Corrections
from videograph.data.records.search import Moments
from videograph.data.records.speech import SentenceScores, Transcript
from videograph.data.records.video import Timeline
from videograph.data.records.vision import Shots
from videograph.pipeline.reel.levels import Sketch, clip_levels
from videograph.pipeline.reel.selection import Candidate, select_pieces
from videograph.pipeline.summary.material import Material, Speech


def clip(name, seconds=8, view=None, rate=25, flatness=0.0, sentences=(), **options):
    """Clips of one `view` look alike."""
    random = np.random.default_rng(name)
    frames, count = np.arange(round(seconds * rate)) / rate, int(np.ceil(2 * seconds))
    duration, changed = len(frames) / rate, np.ones(count, bool)
    timeline = Timeline(duration, 0, frames, 0 * frames, frames[:0], changed, flatness * changed)
    looks = np.random.default_rng(name if view is None else view).normal(size=64)
    looks = looks + 0.15 * random.normal(size=(count, 64))
    looks /= np.linalg.norm(looks, axis=1, keepdims=True)
    starts, ends = np.reshape(sentences, (-1, 2)).T
    zeros = np.zeros(len(starts), int)
    said = Transcript(["Words."] * len(starts), starts, ends, np.zeros((0, 2)))
    speech = Speech(said, SentenceScores(random.random(len(starts)), zeros, zeros))
    shots = Shots(np.array([0, duration]))
    material = Material.of(timeline, shots, looks, random.random(count), speech=speech)
    return Candidate(str(name), f"{name}.mp4", lambda: material, **options)


def chosen(clips, length):
    pieces = select_pieces(clips, Length.parse(length))
    return [(int(piece.source), piece.start_seconds, piece.end_seconds) for piece in pieces]


@pytest.mark.parametrize("seed", range(12))
def test_pieces_stay_in_their_clip_and_break_no_sentence(seed):
    random = np.random.default_rng(seed)
    lengths = random.uniform(0.3, 14, 9)
    talks = [
        [(start, min(start + 2.2, seconds)) for start in np.arange(0, seconds - 1, 2.6)]
        if seed % 2 and random.random() < 0.5
        else []
        for seconds in lengths
    ]
    clips = [
        clip(n, seconds, rate=random.choice([12, 25, 29.97]), sentences=said, level=random.random())
        for n, (seconds, said) in enumerate(zip(lengths, talks, strict=True))
    ]
    budget = round(random.uniform(0.1, 0.6) * lengths.sum(), 1)
    pieces = chosen(clips, f"{budget}s")
    least = 0.5 if any(talks) else 0.9
    assert least * budget - 1e-6 <= sum(end - start for _, start, end in pieces) <= budget + 1e-6
    assert pieces == sorted(pieces)
    for number, start, end in pieces:
        assert 0 <= start < end <= clips[number].load().footage.ticks[-1]
        assert not any(a + 0.1 < t < b - 0.1 for a, b in talks[number] for t in (start, end))


def test_levels_follow_the_joint_scores_and_retakes_do_not_lower_them():
    def sketch(view):
        looks, objects = np.eye(64)[[view] * 12], (np.zeros((12, 1)),) * 4
        return lambda: Sketch(looks, np.full(12, float(view)), objects, [], None)

    def score(timeline, regions, embeddings, guide):
        """Movement counts, common pictures count less, and so does a late position."""
        looks = embeddings.per_sample()
        lateness = np.linspace(0, 1, len(looks))
        return timeline.frame_differences - (looks @ looks.T).sum(axis=1) - lateness

    views = np.random.default_rng(0).permutation([*range(50), 49, 49, 49, 49])
    levels = clip_levels([sketch(view) for view in views], score)
    assert np.corrcoef(levels, views)[0, 1] > 0.95 and levels[views == 49].min() > 0.9


def test_a_dull_clip_gives_nothing():
    clips = [clip(n, level=0.1 if n % 2 else 0.8) for n in range(8)]
    assert {number for number, _, _ in chosen(clips, "12s")} == {0, 2, 4, 6}


@pytest.mark.parametrize("length", ["12s", "1m", "auto"])
def test_five_takes_give_one_piece_and_a_lens_cap_none(length):
    takes = [clip(n, 4, view=99, level=0.5 + 0.5 * (n == 3)) for n in range(5)]
    others = [clip(5, 4, level=0.5), clip(6, 4, flatness=1, level=1), clip(7, 4, level=0.5)]
    assert [number for number, _, _ in chosen(takes + others, length)] == [3, 5, 7]


def test_a_long_clip_leaves_room_for_the_rest():
    talk = clip(0, 120, sentences=[(t, t + 2.5) for t in range(0, 117, 3)], level=0.55)
    pieces = chosen([talk, *(clip(n, 12, level=0.5) for n in range(1, 11))], "30s")
    assert len({number for number, _, _ in pieces}) >= 5


def test_a_kept_range_is_in_however_dull_and_a_dropped_take_is_not_replaced_by_another():
    clips = [clip(n, level=0.6) for n in range(20)]
    clips[4] = clip(4, level=0, corrections=Corrections.parse("5-", ""))
    clips[7] = clip(7, view=99, level=1.5, corrections=Corrections.parse("", "0-"))
    clips[8] = clip(8, view=99, level=0.9)
    pieces = chosen(clips, "12s")
    assert (4, 5, 8) in pieces and not {7, 8} & {number for number, _, _ in pieces}


def test_a_query_takes_only_matches_near_the_best_of_any_clip():
    def matching(score):
        return lambda: Moments(np.array([2.0]), np.array([9.0]), np.array([score]), np.zeros(16))

    scores = [0.95, 0.6, 0.01, 0.9]
    clips = [clip(n, matches=matching(score)) for n, score in enumerate(scores)]
    assert chosen(clips, "1m") == [(0, 2, 8), (3, 2, 8)]
    assert chosen(clips[2:3], "1m") == []


CLIPS = [Path("/trip", name) for name in ("a.mp4", "one/b.mp4", "two/b.mp4", "me@home, 1.mp4")]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("a.mp4@0:03-0:08", {0: "keep 0:03.0-0:08.0"}),
        ("/trip/a.mp4@1-2,4-", {0: "keep 0:01.0-0:02.0, 0:04.0-end"}),
        ("a.mp4@1-2,two/b.mp4", {0: "keep 0:01.0-0:02.0", 2: "keep 0:00.0-end"}),
        ("a.mp4@1-2,two/b.mp4@3-4", {0: "keep 0:01.0-0:02.0", 2: "keep 0:03.0-0:04.0"}),
        ("me@home, 1.mp4", {3: "keep 0:00.0-end"}),
        ("me@home, 1.mp4@1-2", {3: "keep 0:01.0-0:02.0"}),
    ],
)
def test_corrections_name_a_clip(typed, expected):
    parsed = parse_clip_corrections([typed], [], CLIPS)
    assert {CLIPS.index(path): str(made) for path, made in parsed.items()} == expected


@pytest.mark.parametrize("typed", ["b.mp4", "c.mp4", "3-8", "a.mp4@", "a.mp4@8-3", "", "@1-2"])
def test_an_unclear_correction_is_refused(typed):
    with pytest.raises(InputError):
        parse_clip_corrections([], [typed], CLIPS)
