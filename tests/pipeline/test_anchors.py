"""The default search of the picture, on made-up videos whose right answers are known."""

import numpy as np
import pytest

from videograph.data.records.search import MATCH_THRESHOLD, Hit
from videograph.models.qd_detr.checkpoint import MomentCheckpoint
from videograph.pipeline.research.moments.anchor_examples import Example, draw_part
from videograph.pipeline.search import ranking
from videograph.pipeline.search.anchors.moments import best_score, moments_in
from videograph.pipeline.search.anchors.signals import Signals
from videograph.pipeline.search.clips import Clips, Query
from videograph.pipeline.search.seen import hits_of


@pytest.fixture(scope="module")
def ranker():
    return MomentCheckpoint.choose("").ranker


@pytest.fixture(scope="module")
def detector():
    return MomentCheckpoint.choose("").runner("cpu")


def unit(rows):
    return (rows / np.linalg.norm(rows, axis=-1, keepdims=True)).astype(np.float32)


def film(ranker, random, lengths, is_shown):
    """Shots of everyday pictures, some of which are moved towards the query."""
    query = unit(ranker.query_bank[random.integers(256)] + random.normal(size=512) / 30)
    pictures = ranker.picture_bank[np.argsort(ranker.picture_bank @ query)[20:150]]
    shots = pictures[random.integers(len(pictures), size=len(lengths))]
    shots[is_shown] = shots[np.argmax(is_shown)] + query / 5
    rows = unit(np.repeat(shots, lengths, axis=0) + random.normal(size=(sum(lengths), 512)) / 120)
    edges = np.cumsum([0, *lengths]) + np.r_[0, random.uniform(-0.4, 0.4, len(lengths) - 1), 0]
    return Clips(rows, 1.0, edges[-1], edges[1:-1]), Query(query, np.zeros((10, 512))), edges


@pytest.mark.parametrize("seed", range(30))
def test_every_showing_is_listed_once_from_cut_to_cut(ranker, detector, seed):
    random = np.random.default_rng(seed)
    count = random.choice([5, 20, 200])
    is_shown = np.arange(count) % 5 == random.integers(5)
    lengths = random.choice([2, 4, 9, 30], count)
    lengths[np.argmax(is_shown)] = random.choice([3, 9, 150])
    video, query, edges = film(ranker, random, lengths, is_shown)
    hits = hits_of(moments_in(video, query, ranker, detector))
    spans = [(h.start_seconds, h.end_seconds) for h in hits if h.score >= MATCH_THRESHOLD]
    assert sorted(spans) == list(zip(edges[:-1][is_shown], edges[1:][is_shown], strict=True))


@pytest.mark.parametrize("seconds", [1, 4, 60, 2000])
def test_a_thing_that_fills_the_video_is_one_match(ranker, detector, seconds):
    video, query, _ = film(ranker, np.random.default_rng(seconds), [seconds], np.ones(1, bool))
    found = moments_in(video, query, ranker, detector)
    assert (found.start_seconds[0], found.end_seconds[0]) == (0, seconds)
    assert len(found.scores) == 1 and found.scores[0] > MATCH_THRESHOLD


@pytest.mark.parametrize("seed", range(60))
def test_any_video_gives_ordered_moments_that_do_not_overlap(ranker, detector, seed):
    random = np.random.default_rng(seed)
    duration = random.choice([0.04, 0.6, 1.2, 2.1, 3, 12.4, 90])
    rows = ranker.picture_bank[
        random.integers(random.choice([1, 256]), size=int(np.ceil(duration)))
    ]
    cuts = np.sort(random.uniform(0, duration, random.choice([0, 1, 40])))
    video = Clips(rows.astype(np.float16), 1.0, duration, cuts)
    query = Query(ranker.query_bank[seed], np.zeros((5, 512)))
    hits = hits_of(moments_in(video, query, ranker, detector))
    assert hits and hits == sorted(hits, key=lambda hit: -hit.score)
    assert all(
        0 <= h.score <= 1 and h.start_seconds <= h.best_seconds < h.end_seconds for h in hits
    )
    assert hits[0].score == pytest.approx(best_score(video, query, ranker))
    edges = np.ravel(sorted((hit.start_seconds, hit.end_seconds) for hit in hits))
    assert (np.diff([0, *edges, duration]) >= 0).all()


def test_a_scene_change_is_between_the_most_alike_pictures_across_it(ranker):
    rows = ranker.picture_bank[[0, 0, 1, 1, 0, 0, 2, 2]]
    video, query = Clips(rows, 1.0, 8, np.zeros(0)), Query(ranker.query_bank[0], np.zeros((5, 512)))
    signals = Signals(video, query, ranker)
    assert np.flatnonzero(signals.change > 0.01).tolist() == [2, 4, 6]
    assert np.flatnonzero(signals.scene_change > 0.01).tolist() == [6]


def test_a_part_keeps_its_labels_and_its_cuts():
    random = np.random.default_rng(0)
    video = Clips(np.eye(100), 1.0, 100, np.array([20.2, 29.9]))
    example = Example(video, None, np.array([[20.0, 30], [70, 71]]))
    for part in (draw_part(example, random) for _ in range(200)):
        seconds = (part.video.features - part.video.features.mean(axis=0) / 2).argmax(axis=1)
        is_labelled = np.zeros(len(seconds), bool)
        for first, stop in part.windows.astype(int):
            is_labelled[first:stop] = True
        is_shot = (seconds >= 20) & (seconds < 30)
        assert is_labelled.any() and (is_labelled == is_shot | (seconds == 70)).all()
        cuts = (np.flatnonzero(np.diff(is_shot)) + 1).tolist()
        assert part.video.cut_seconds.tolist() in (cuts, [])  # a fixed camera has none


class Scored:
    """A collection and a sight in one, whose videos are their hits' scores."""

    direction = np.zeros(1)

    def __init__(self, *videos):
        self.videos = videos

    def pictured(self, direction, count):
        return range(len(self.videos))

    def clips(self, key):
        return self.videos[key]

    best_score = staticmethod(max)

    def seen_in(self, scores):
        return [Hit(0, 1, score, 0.5) for score in scores]


def test_one_video_does_not_crowd_out_the_rest():
    videos = Scored([0.99] * 20, [0.6, 0.1], [0.7])
    found = ranking.search(videos, videos, None, 10)
    assert [key for key, _ in found.hits] == [0] * 8 + [2, 1] and found.has_more
    assert [key for key, _ in ranking.search(videos, videos, None, 1).hits] == [0]
    everything = ranking.search(videos, videos, None, 23, min_score=0)
    assert len(everything.hits) == 23 and not everything.has_more
