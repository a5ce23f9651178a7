import argparse
import json
import sys
import types
import zlib
from pathlib import Path

import numpy as np
import pytest
import torch

from tests.support import SHARED, needs_shared
from videograph.models.errors import ModelError
from videograph.models.qd_detr import losses
from videograph.models.qd_detr.checkpoint import MomentCheckpoint
from videograph.models.qd_detr.config import MomentConfig
from videograph.models.qd_detr.network import QDDetr

ORACLE = SHARED.parent / "oracles" / "qd_detr"


def padded(pairs, length):
    """The network's inputs for (clips, tokens) pairs, with noise in the padding."""
    random = np.random.default_rng(0)
    longest = max(len(tokens) for _, tokens in pairs)
    rows = []
    for clips, tokens in pairs:
        video, text = (
            np.vstack([own, random.normal(size=(size - len(own), own.shape[1]))], dtype=np.float32)
            for own, size in ((clips, length), (tokens, longest))
        )
        masks = np.arange(length) < len(clips), np.arange(longest) < len(tokens)
        rows.append((video, np.zeros(length, np.float32), masks[0], text, masks[1], text[0]))
    return [np.stack(arrays) for arrays in zip(*rows, strict=True)]


def write_published(path, style, monkeypatch):
    state = {}
    for key, spec in json.loads((ORACLE / "weights.json").read_text()).items():
        noise = np.random.RandomState(zlib.crc32(key.encode())).standard_normal(spec["shape"])
        state[key] = torch.tensor(spec["mean"] + spec["std"] * noise).float()
    options = json.loads((ORACLE / "options.json").read_text()) | {"v_feat_dim": 514}
    if style == "authors":
        saved = argparse.Namespace(**options, device=torch.device("cpu"))
    else:
        kind = type("EasyDict", (dict,), {"__module__": "easydict"})
        monkeypatch.setitem(sys.modules, "easydict", types.SimpleNamespace(EasyDict=kind))
        saved = kind(options)
        vars(saved).update(options)
    torch.save({"model": state, "optimizer": {}, "epoch": 3, "opt": saved}, path)


@needs_shared
@pytest.mark.parametrize("style", ["authors", "lighthouse"])
def test_published_checkpoints_match_the_authors_code_in_a_mixed_batch(
    tmp_path, monkeypatch, style
):
    write_published(tmp_path / "best.ckpt", style, monkeypatch)
    monkeypatch.setenv("VIDEOGRAPH_MODELS", str(tmp_path / "models"))
    checkpoint = MomentCheckpoint.choose(str(tmp_path / "best.ckpt"))
    cases = np.load(ORACLE / "cases.npz")
    pairs = [(cases[f"case{n}_src_vid"][0, :, :-2], cases[f"case{n}_src_txt"][0]) for n in range(3)]
    inputs = padded(pairs, 75)
    if style == "authors":  # through the converted network, as commands run it
        saliency, logits, spans = checkpoint.runner("cpu")(*inputs)
    else:
        with torch.no_grad():
            saliency, logits, spans = checkpoint.build()(*map(torch.from_numpy, inputs))
    for n, (clips, _) in enumerate(pairs):
        ours = {"saliency_scores": saliency[n, : len(clips)], "pred_logits": logits[n]}
        for name, values in (ours | {"pred_spans": spans[n]}).items():
            assert np.abs(np.asarray(values) - cases[f"case{n}_{name}"][0]).max() < 2e-5


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_checkpoint_cannot_run_code(tmp_path):
    torch.save({"model": {}, "opt": Touches(tmp_path / "ran")}, tmp_path / "bad.ckpt")
    with pytest.raises(ModelError, match="more than weights"):
        MomentCheckpoint.choose(str(tmp_path / "bad.ckpt"))
    assert not (tmp_path / "ran").exists()


PAPER = {"similarity_inputs": False, "proposals": False}


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"decoder_layers": 0, "evidence_weight": 2.0},
        PAPER | {"decoder_layers": 0},
        PAPER | {"cross_attention": False},
        PAPER | {"saliency_token": False},
        PAPER | {"dynamic_anchors": False, "decoder_layers": 2},
    ],
)
def test_no_variant_depends_on_padding_or_batch_mates(changes):
    torch.manual_seed(0)
    config = MomentConfig(video_width=16, text_width=16, **changes)
    module = QDDetr(config).eval()
    random = np.random.default_rng(0)
    pairs = [
        tuple(random.normal(size=(count, 16)) / 4 for count in counts)
        for counts in ((9, 3), (20, 7))
    ]
    with torch.no_grad():
        alone = module(*map(torch.from_numpy, padded(pairs[:1], 9)))
        together = module(*map(torch.from_numpy, padded(pairs, 24)))
    assert len(alone) == (3 if config.finds_moments else 1)
    for own, mixed in zip(alone, together, strict=True):
        assert torch.allclose(own[0], mixed[0, : own.shape[1]], atol=1e-4)


def test_matching_pairs_each_window_with_its_nearest_moment():
    spans = torch.tensor([[[0.8, 0.2], [0.5, 0.1], [0.2, 0.2]]])
    windows = [torch.tensor([[0.1, 0.3], [0.7, 1.0]])]
    sure = torch.tensor([[[20.0, 0], [0, 20], [20, 0]]])
    # The second window is off by 0.05 in its centre and 0.1 in its width, with an IoU of 2/3.
    expected = (10 * 0.15 / 2 + 1 / 3) / 2
    assert losses.moment_loss(sure, spans, windows, (10, 1, 4)).item() == pytest.approx(expected)
    apart = losses.generalized_iou(torch.tensor([0.0, 0.2]), torch.tensor([0.6, 1.0]))
    assert apart.item() == pytest.approx(-0.4)


def test_saliency_losses():
    mask, ranks = torch.tensor([[True, True, False]]), torch.tensor([[2.0, 0, 0]])
    saliency = torch.tensor([[0.0, 0.5, 9]])
    assert losses.margin_loss(saliency, ranks, mask).item() == pytest.approx(0.7)
    expected = 2 * np.log(1 + np.e) / 12
    assert losses.rank_aware_loss(saliency, ranks, mask).item() == pytest.approx(expected)
    expected = np.log(2) + np.log(1 + np.e**0.5)
    assert losses.negative_pair_loss(saliency, mask).item() == pytest.approx(expected)
