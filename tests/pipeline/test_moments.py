import json

import numpy as np
import pytest

from tests.support import SHARED, needs_shared
from videograph.data.datasets import moments
from videograph.data.errors import InputError
from videograph.models.qd_detr.config import MomentConfig
from videograph.pipeline.research.moments import metrics
from videograph.pipeline.research.moments.splicing import draw_splice
from videograph.pipeline.search.clips import Clips, Query
from videograph.pipeline.search.moments import search


def perfect_in_each_window(clips, cuts, mask, *text):
    """Stands where the network would, and finds each run of marked clips that its window holds."""
    logits, spans = np.tile([-9.0, 0], (len(clips), 6, 1)), np.full((len(clips), 6, 2), 0.02)
    for row, marks in enumerate(clips[..., 0] > 0.5):
        runs = np.flatnonzero(np.diff(marks, prepend=False, append=False)).reshape(-1, 2)
        for slot, (first, stop) in enumerate(runs / mask[row].sum()):
            logits[row, slot, 0], spans[row, slot] = 4, ((first + stop) / 2, stop - first)
    return [clips[..., 0], logits, spans]


@pytest.mark.parametrize("seed", range(60))
def test_moments_of_any_length_come_out_whole_and_once(seed):
    random = np.random.default_rng(seed)
    lengths = random.choice([6, 15, 40, 130], 2 * random.integers(1, 5) + 1) + random.integers(5)
    edges = lengths.cumsum()
    marks = np.repeat(np.arange(len(lengths)) % 2, lengths)
    video = Clips(marks[:, None].astype(np.float32), 1.0, float(edges[-1]), np.zeros(0))
    pair = video, Query(np.ones(1), np.ones((1, 1)))
    found = next(
        search(perfect_in_each_window, MomentConfig(window=32, similarity_inputs=False), [pair])
    )
    matches = np.column_stack([found.start_seconds, found.end_seconds])[found.scores > 0.5]
    assert np.sort(matches.ravel()) == pytest.approx(edges[:-1], abs=1e-4)
    assert np.allclose(found.saliency, marks.repeat(2))


def test_splices_vary_and_always_show_their_target():
    random = np.random.default_rng(0)
    counts = random.integers(1, 50, 40).tolist()
    windows = []
    for _ in range(400):
        splice = draw_splice(counts, length := int(random.integers(16, 200)), random)
        assert (
            len(splice.clips) == length and (splice.samples < np.take(counts, splice.clips)).all()
        )
        assert np.array_equal(splice.gather(list(map(np.arange, counts))), splice.samples)
        windows.append(splice.target_windows())
        assert 2 * np.diff(windows[-1]).sum() == (splice.clips == splice.target).sum() > 0
    assert {len(own) for own in windows} == {1, 2}
    assert np.ptp([own[0, 1] - own[0, 0] for own in windows]) > 40


@needs_shared
def test_the_authors_metrics_are_reproduced():
    folder = SHARED / "qvhighlights"
    truth = moments.read_annotations(folder / "highlight_val_release.jsonl")
    found = {own.qid: own for own in moments.read_predictions(folder / "best_hl_val_preds.jsonl")}
    expected = json.loads((folder / "best_hl_val_preds_metrics.json").read_text())
    assert metrics.measure([(own, found[own.qid]) for own in truth]) == expected


def test_top_five_precision():
    ratings = np.array([[4, 0, 4, 0, 0, 0, 0]]).T
    expected = ((1 + 1) / 2 + (1 / 2 + 2 / 3) / 2) / 2
    assert metrics.top_clips_precision(ratings, -np.arange(7)) == pytest.approx(expected)


def test_both_forms_of_annotation(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"\xef\xbb\xbfAO8RW 0.0 6.9##a person reads.\r\n\r\n")
    row = {"qid": 0, "query": "a person reads.", "vid": "AO8RW", "relevant_windows": [[0, 6.9]]}
    (tmp_path / "a.jsonl").write_text(json.dumps(row))
    for name in ("a.txt", "a.jsonl"):
        (own,) = moments.read_annotations(tmp_path / name)
        assert (own.qid, own.query, own.vid, own.windows.tolist()) == tuple(row.values())
    (tmp_path / "a.jsonl").write_text(json.dumps(row) + '\n{"qid": 1}')
    with pytest.raises(InputError, match="line 2"):
        moments.read_annotations(tmp_path / "a.jsonl")


def test_streams_are_normalized_and_joined(tmp_path):
    for name in ("clip", "sound"):
        (tmp_path / name).mkdir()
    np.savez(tmp_path / "clip" / "v.npz", features=np.tile([3.0, 4], (5, 1)))
    np.save(tmp_path / "sound" / "v.npy", np.full((4, 1), 7.0))
    files = moments.video_feature_files([tmp_path / "clip", tmp_path / "sound"], "v")
    assert np.allclose(moments.read_video_features(files), [[0.6, 0.8, 1]] * 4, atol=1e-4)
