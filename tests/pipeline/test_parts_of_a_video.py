"""A summary covers a video's distinct parts, however they score."""

import numpy as np
import pytest

from tests.pipeline.test_material import seconds_inside, timeline_of
from videograph.data.records.cut import Corrections
from videograph.data.records.vision import Shots
from videograph.pipeline.summary.material import Material
from videograph.pipeline.summary.selection import select_shots

SHOT_SECONDS = 5


def video_of(places, scores, seed=0, slates=None):
    """A shot for each place given. Shots of one place are as alike as those of a real film."""
    random, count = np.random.default_rng(seed), len(places)
    axes = np.eye(count + 10)
    looks = np.sqrt(0.6) * axes[9] + np.sqrt(0.25) * axes[places] + np.sqrt(0.15) * axes[10:]
    edges = SHOT_SECONDS * np.arange(count + 1.0)
    by_shot = looks, scores + random.uniform(0, 0.1, count), slates or [False] * count
    by_sample = (np.repeat(values, 2 * SHOT_SECONDS, axis=0) for values in by_shot)
    return Material.of(timeline_of(int(edges[-1]), cuts=edges[1:-1]), Shots(edges), *by_sample)


@pytest.mark.parametrize("seed", range(10))
def test_every_part_is_shown_and_the_best_gets_the_most(seed):
    random = np.random.default_rng(seed)
    counts = random.integers(8, 13, random.integers(2, 5))
    places, best = np.repeat(range(len(counts)), counts), random.integers(len(counts))
    edges = SHOT_SECONDS * np.cumsum([0, *counts])
    material, budget = video_of(places, 0.2 + 0.6 * (places == best), seed), 0.15 * edges[-1]

    chosen = select_shots(material, budget)
    shown = [seconds_inside(chosen, *edges[part : part + 2]) for part in range(len(counts))]
    assert min(shown) >= 1.5 and shown[best] > budget / 2
    assert 0.9 * budget <= sum(shown) <= budget + 1e-6
    assert seconds_inside(select_shots(material, 2.5), *edges[best : best + 2]) > 2


def test_a_dull_stretch_of_one_place_a_brief_aside_and_slates_are_owed_nothing():
    scores = np.repeat([0.8, 0.2], 10)
    for material in (
        video_of([0] * 20, scores),
        video_of([0] * 18 + [1] * 2, scores),
        video_of([0] * 10 + [1] * 10, scores, slates=[False] * 10 + [True] * 10),
    ):
        assert not seconds_inside(select_shots(material, 15), 50, 100)


def test_a_piece_dropped_from_a_dull_part_is_not_replaced_from_there():
    material = video_of([0] * 10 + [1] * 10, np.repeat([0.8, 0.2], 10))
    first = select_shots(material, 15)
    dropped = first.start_seconds[-1], first.end_seconds[-1]
    second = select_shots(material, 15, corrections=Corrections(drop=(dropped,)))
    assert seconds_inside(first, 50, 100) and not seconds_inside(second, 50, 100)
