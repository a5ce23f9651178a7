from itertools import combinations, pairwise

import numpy as np
import pytest

from tests.conftest import STORY
from tests.support import SHARED, ffmpeg, needs_shared
from videograph.data.cache.pictures import read_pictures
from videograph.data.records.video import Timeline
from videograph.data.records.vision import DescribedFrames, FrameEmbeddings
from videograph.models.embedding.specs import ENCODER
from videograph.pipeline.media.sample import photograph
from videograph.pipeline.vision.features import (
    embed_frames,
    embed_glances,
    samples_to_detect,
    samples_to_embed,
)
from videograph.pipeline.vision.shots import change_points, find_shots


def test_cuts_are_exact_to_the_frame_and_black_is_flat(story, sampled):
    _, timeline, _ = sampled(story)
    edges = np.cumsum([seconds for _, seconds in STORY])
    assert timeline.cut_seconds == pytest.approx(edges[:-1], abs=1e-3)
    assert timeline.flatness[:4].min() == 1 and timeline.flatness[4:].max() < 0.8


@needs_shared
def test_cuts_in_fast_action_and_none_in_one_take(sampled):
    film = sampled(SHARED / "videos" / "tears-of-steel.webm")[1].cut_seconds
    # Model-labelled, from the frames on either side.
    assert {122, 788, 901, 987, 1157, 1525, 1618} <= set(np.round(film * 24))
    assert len(film) <= 27
    assert not len(sampled(SHARED / "videos" / "fixed-camera.mp4")[1].cut_seconds)


def test_a_small_one_second_event_in_a_still_scene_is_seen(tmp_path, sampled):
    photograph("coffee", (640, 360)).save(tmp_path / "still.png")
    event = "drawbox=40:40:24:24:blue:fill:enable='between(t,6.2,7.2)',noise=alls=6:allf=t"
    still = ("-loop", 1, "-r", 10, "-i", tmp_path / "still.png", "-t", 12)
    ffmpeg(*still, "-vf", event, "-pix_fmt", "yuv420p", "-preset", "veryfast", tmp_path / "a.mp4")
    timeline = sampled(tmp_path / "a.mp4")[1]
    assert np.flatnonzero(timeline.changed).tolist() == [0, 13, 15]
    detected = samples_to_detect(timeline.changed, timeline.cut_seconds)
    assert np.flatnonzero(detected).tolist() == [0, 13, 17]


@pytest.mark.parametrize("every_change", [False, True])
def test_each_embedded_sample_has_its_own_vector_and_boxes(story, sampled, encoders, every_change):
    _, timeline, frames = sampled(story)
    encoder, glances, embeddings = (
        encoders[1],
        frames.beside("glances"),
        frames.beside("embeddings"),
    )
    with glances.writing() as writer:
        embed_glances(frames, encoder, False, writer)
    with embeddings.writing() as writer:
        embed_frames(frames, glances, encoder, every_change, False, writer)
    pictures = np.stack(list(read_pictures(frames, np.flatnonzero(timeline.changed), encoder.side)))
    expected, shown = encoder.encode(pictures), timeline.changed.cumsum() - 1
    once_a_second = glances.load(FrameEmbeddings)
    assert len(once_a_second.rows) <= 20 < len(pictures)
    glanced = expected["rows"][shown[1::2]].repeat(2, axis=0)
    assert np.allclose(once_a_second.per_sample(), glanced, atol=0.005)

    seen = embeddings.load(DescribedFrames)
    _, embedded = np.unique(seen.row_of_sample, return_index=True)
    assert (len(embedded) == len(pictures)) == every_change
    for name in ("rows", "confidences"):
        assert np.allclose(getattr(seen, name), expected[name][shown[embedded]], atol=0.02)


def test_no_sample_borrows_from_another_shot_or_from_over_half_a_second_before():
    random, times = np.random.default_rng(0), np.arange(121) / 2
    for _ in range(50):
        cuts = np.sort(random.uniform(0.1, 59, random.integers(40))).round(2)
        timeline = Timeline(60.5, 0, times, times, cuts, times >= 0, times)
        samples = samples_to_embed(timeline, every_change=False, every_frame=False)
        lent = times[samples[samples.searchsorted(np.arange(121), "right") - 1]]
        assert (cuts.searchsorted(lent, "right") == cuts.searchsorted(times, "right")).all()
        assert (times - lent).max() == 0.5 and len(samples) <= 62 + len(cuts)


def test_the_detector_runs_at_cuts_and_otherwise_two_seconds_apart():
    random = np.random.default_rng(0)
    for _ in range(50):
        cuts = np.sort(random.uniform(0.1, 59, random.integers(12))).round(2)
        wanted = np.flatnonzero(samples_to_detect(np.ones(120, bool), cuts))
        at_cuts = {0, *np.ceil(2 * cuts)}
        assert at_cuts <= set(wanted) and np.diff(wanted).max() <= 5
        assert all(b in at_cuts or b - a >= 4 for a, b in pairwise(wanted))


def test_kts_finds_the_optimum():
    def cost(vectors, points):
        parts = np.split(vectors, points)
        if min(map(len, parts)) < 3:
            return np.inf
        return sum(np.square(part - part.mean(axis=0)).sum() + 0.5 for part in parts)

    random = np.random.default_rng(0)
    for _ in range(25):
        vectors = random.normal(size=(random.integers(3, 14), 3)).cumsum(axis=0) / 3
        choices = (c for k in range(4) for c in combinations(range(1, len(vectors)), k))
        best = min(cost(vectors, list(choice)) for choice in choices)
        assert cost(vectors, change_points(vectors, 0.5)) == pytest.approx(best)


def test_a_change_that_only_clip_sees_is_moved_to_its_frame(story, sampled):
    timeline = sampled(story)[1]
    blind = type(timeline)(**vars(timeline) | {"cut_seconds": np.zeros(0)})
    rows = (np.arange(timeline.sample_count) / 2 > 6.12).astype(int)
    edges = find_shots(blind, FrameEmbeddings(rows, np.eye(2)), ENCODER.scale).edge_seconds
    assert edges == pytest.approx([0, 6.12, 20], abs=1e-3)
    late = FrameEmbeddings(np.r_[0, rows[:-1]], np.eye(2))  # the first sample after was passed over
    assert find_shots(blind, late, ENCODER.scale).edge_seconds == pytest.approx(edges)
