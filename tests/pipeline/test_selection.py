import numpy as np
import pytest

from videograph.data.records.cut import Corrections
from videograph.data.records.summary import Scores
from videograph.data.records.video import Timeline
from videograph.data.records.vision import FrameEmbeddings, Shots
from videograph.pipeline.summary.selection import select_shots

BLANK = -1


def select(shots, budget, rate=25.0, scores=None, **options):
    """Each shot is its seconds, its subject and its score. Equal subjects look the same."""
    seconds, subjects, shot_scores = map(np.array, zip(*shots, strict=True))
    edges = np.append(0, np.maximum(1, np.round(seconds * rate)).cumsum()) / rate
    frames = np.arange(round(edges[-1] * rate)) / rate
    shot = edges.searchsorted(np.arange(np.ceil(2 * edges[-1] - 1e-6)) / 2 + 1e-6) - 1
    flatness = np.where(subjects[shot] == BLANK, 1, 0.2)
    timeline = Timeline(edges[-1], 0, frames, 0 * frames, edges[1:-1], shot >= 0, flatness)
    embeddings = FrameEmbeddings(subjects[shot], np.eye(subjects.max() + 2))
    values = shot_scores[shot] if scores is None else scores(len(shot))
    chosen = select_shots(
        timeline, Shots(edges), embeddings, Scores(values[:, None], shot), budget, **options
    )
    return chosen, edges, edges.searchsorted(chosen.start_seconds + 1e-6) - 1


@pytest.mark.parametrize("seed", range(300))
def test_any_video_gets_a_full_summary_of_whole_frames(seed):
    random = np.random.default_rng(seed)
    rate = random.choice([1, 3, 10, 23.976, 25, 60])
    scale = random.choice([0.4, 2, 6, 60])
    shots = [
        (random.exponential(scale), random.integers(-1, 8), 0)
        for _ in range(random.integers(1, 30))
    ]
    duration = sum(max(1, round(seconds * rate)) for seconds, _, _ in shots) / rate
    budget = min(duration, max(1.0, duration * random.choice([0.02, 0.15, 0.5, 0.97, 1])))
    chosen, _, _ = select(shots, budget, rate, random.random)

    assert 0.9 * budget - 1e-5 <= chosen.duration_seconds <= budget + 1e-5
    assert (chosen.start_seconds[1:] >= chosen.end_seconds[:-1]).all()
    if rate >= 10:
        frames = np.append(chosen.start_seconds, chosen.end_seconds) * rate
        assert np.allclose(frames, frames.round())


@pytest.mark.parametrize("seed", range(150))
def test_with_enough_good_footage_there_is_no_flash_blank_repeat_or_stray_frame(seed):
    random = np.random.default_rng(seed)
    shots = [(random.uniform(2.8, 9), subject, random.random()) for subject in range(14)]
    shots += [(random.uniform(0.1, 1.3), 14 + n, 1.0) for n in range(4)]
    shots += [(random.uniform(1, 8), BLANK, 1.0) for _ in range(3)]
    shots += [(4.0, subject, 1.0) for subject in range(3)]
    shots = [shots[index] for index in random.permutation(len(shots))]
    budget = random.uniform(1.6, 25)
    chosen, edges, own = select(shots, budget)

    subjects = [shots[index][1] for index in own]
    assert 0.9 * budget <= chosen.duration_seconds <= budget + 1e-6
    assert (chosen.end_seconds - chosen.start_seconds).min() >= 1.5 - 1e-6
    assert (chosen.end_seconds <= edges[own + 1] + 1e-9).all()
    assert BLANK not in subjects and len(set(subjects)) == len(subjects)


def test_important_shots_win():
    shots = [(4, n, 0.9 if n in (2, 5, 9) else 0.2) for n in range(12)]
    assert select(shots, 6)[2].tolist() == [2, 5, 9]


def test_equal_shots_are_drawn_from_the_whole_video():
    starts = select([(4, n, 0.5) for n in range(100)], 60)[0].start_seconds
    assert np.diff([0, *starts, 400]).max() < 70


def test_one_still_take_is_not_chopped_into_jumps():
    chosen = select([(200, 0, 0.5)], 30)[0]
    assert len(chosen.start_seconds) == 1 and chosen.duration_seconds == pytest.approx(30)


def test_blank_footage_is_only_a_last_resort():
    chosen = select([(20, BLANK, 1), (3, 0, 0), (20, BLANK, 1)], 6)[0]
    overlap = np.minimum(chosen.end_seconds, 23) - np.maximum(chosen.start_seconds, 20)
    assert (
        overlap.clip(min=0).sum() == pytest.approx(3, abs=0.05) and chosen.duration_seconds >= 5.4
    )
    assert select([(20, BLANK, 1)], 3)[0].duration_seconds >= 2.7


def test_a_budget_under_one_frame_still_gives_a_frame():
    assert select([(5, 0, 1)], 0.001)[0].duration_seconds == pytest.approx(0.04)


@pytest.mark.parametrize("seed", range(60))
def test_kept_ranges_are_in_and_dropped_ones_out(seed):
    random = np.random.default_rng(seed)
    shots = [(random.uniform(4, 9), subject, random.random()) for subject in range(15)]
    ranges = random.permutation(np.sort(random.choice(60, 6, replace=False)).reshape(3, 2)).tolist()
    budget = random.uniform(5, 30)
    chosen = select(shots, budget, corrections=Corrections(ranges[:1], ranges[1:]))[0]
    inside = [
        (chosen.end_seconds.clip(*own) - chosen.start_seconds.clip(*own)).sum() for own in ranges
    ]
    kept = ranges[0][1] - ranges[0][0]
    assert inside == pytest.approx([kept, 0, 0])
    assert chosen.duration_seconds <= max(budget, kept) + 1e-6
