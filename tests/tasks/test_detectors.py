"""The checkpoint chooses the detector. Those named `-owlvit` are version 0.1's, byte for byte."""

import shutil

import h5py

from tests.support import assert_refused, snapshot, summarize, summary_of
from videograph.models.videograph.checkpoint import shipped_path


def test_a_checkpoint_of_version_0_1_gets_the_features_that_it_was_trained_on(folder):
    shutil.copy(shipped_path("words", "owlvit"), "mine.safetensors")
    mine = ("--formats", "summary.json", "--checkpoint", "mine.safetensors")
    assert_refused(summarize(*mine, "--detector", "patches", check=False), "trained on google/owl")

    before = snapshot("cache")
    summarize(*mine)
    summary = summary_of("summaries", "story.mp4")
    assert "cat" in summary["keywords"]
    regions, embeddings = (
        next(path for path in snapshot(f"cache/{stage}") if path not in before)
        for stage in ("regions", "embeddings")
    )
    with h5py.File(regions) as file:
        assert file["features"].shape[1:] == (16, 512)
    with h5py.File(embeddings) as file:
        assert len(file["rows"]) > 30  # every sample that changed, of 40

    summarize("--formats", "summary.json", "--detector", "owlvit", "--out", "asked")
    assert summary_of("asked", "story.mp4")["scores"] == summary["scores"]
