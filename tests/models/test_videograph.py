from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.ndimage import gaussian_filter1d

from videograph.models.errors import ModelError
from videograph.models.runtime.backend import Backend
from videograph.models.runtime.torch_runner import TorchRunner
from videograph.models.videograph import losses
from videograph.models.videograph.checkpoint import SummaryCheckpoint, shipped_path
from videograph.models.videograph.config import GUIDES, NetworkConfig
from videograph.models.videograph.inputs import VideoInputs, input_shapes, score_video, smooth
from videograph.models.videograph.network import VideoGraph, dominance
from videograph.pipeline.research.summaries.settings import make_recipe
from videograph.pipeline.summary.compatibility import video_features
from videograph.pipeline.vision.encoders import detector_on, owlvit_on


def random_inputs(config, batch=2):
    random = np.random.default_rng(0)
    return [
        random.normal(size=(batch, *shape)).astype(kind) for kind, shape in input_shapes(config)
    ]


def scores_of(module, inputs):
    return TorchRunner(module, Backend("cpu", "fp32"))(*inputs)[0]


def untrained(**changes):
    torch.manual_seed(0)
    module = VideoGraph(NetworkConfig(**changes))
    torch.nn.init.normal_(module.head.logit.weight, std=0.2)
    return module


@pytest.mark.parametrize("guide", GUIDES)
def test_shipped_checkpoints_are_small_trained_and_fit_the_encoders(guide):
    checkpoint, backend = SummaryCheckpoint.open(shipped_path(guide)), Backend("cpu", "fp32")
    assert checkpoint.path.stat().st_size < 15e6 and checkpoint.config.guide == guide
    default = owlvit_on(backend) if guide == "sentences" else detector_on(backend)
    assert checkpoint.features == video_features(backend, default)
    for_owlvit = SummaryCheckpoint.open(shipped_path(guide, "owlvit"))
    assert for_owlvit.features == video_features(backend, owlvit_on(backend))
    assert checkpoint.training["data"] == ["clips" if guide == "query" else "tvsum"]
    assert checkpoint.build().head.logit.weight.abs().min() > 0  # it starts at zero


def test_the_converted_network_matches_torch():
    checkpoint = SummaryCheckpoint.open(shipped_path("words"))
    inputs = random_inputs(checkpoint.config, batch=3)
    converted = checkpoint.runner("cpu")(*inputs)
    expected = TorchRunner(checkpoint.build(), Backend("cpu", "fp32"))(*inputs)
    for ours, theirs in zip(converted, expected, strict=True):
        assert np.allclose(ours, theirs, atol=1e-3)


def test_other_files_are_not_checkpoints(tmp_path):
    (tmp_path / "x").write_text("not weights")
    with pytest.raises(ModelError, match="not a VideoGraph checkpoint"):
        SummaryCheckpoint.open(tmp_path / "x")


@pytest.mark.parametrize(
    ("layers", "spatial", "temporal"),
    [
        (1, [512, 256], [256, 512]),
        (3, [512, 256, 256, 256], [256, 256, 256, 512]),
        (4, [512, 256, 256, 256, 128], [128, 128, 256, 256, 512]),
    ],
)
def test_the_paper_preset_has_table_2s_widths(layers, spatial, temporal):
    config = make_recipe("paper", changes=[f"layers={layers}", "nodes=4"]).network
    assert config.graph_widths() == (spatial, temporal)
    assert scores_of(VideoGraph(config), random_inputs(config)).shape == (2, 4, 6)


def test_frames_hear_each_other_only_through_the_temporal_graph():
    for temporal_graph in (True, False):
        module = untrained(guide="none", temporal_graph=temporal_graph)
        inputs = random_inputs(module.config)
        before = scores_of(module, inputs)
        inputs[0][0, 1:] *= -1
        after = scores_of(module, inputs)
        assert np.allclose(before[0, 0], after[0, 0], atol=1e-6) != temporal_graph
        assert np.allclose(before[1], after[1], atol=1e-6)


def test_the_guide_matters_and_the_order_of_objects_does_not():
    module = untrained()
    objects, positions, context, guide = random_inputs(module.config)
    scores = scores_of(module, [objects, positions, context, guide])
    shuffled = scores_of(module, [objects[:, :, ::-1].copy(), positions, context, guide])
    assert np.allclose(scores, shuffled, atol=1e-5)
    assert not np.allclose(
        scores, scores_of(module, [objects, positions, context, -guide]), atol=1e-5
    )


def test_refinement_changes_the_edges_and_keeps_rows_summing_to_one():
    module = untrained(iterations=3).eval()
    inputs = list(map(torch.from_numpy, random_inputs(module.config)))
    refined = module.reason(*inputs)
    module.config = replace(module.config, iterations=0)
    initial = module.reason(*inputs)
    for name in ("spatial_edges", "temporal_edges"):
        edges = getattr(refined, name)
        assert edges.min() >= 0 and torch.allclose(edges.sum(-1), torch.tensor(1.0))
        assert not torch.allclose(edges, getattr(initial, name), atol=1e-4)
    assert torch.allclose(refined.scores[..., 0], initial.scores[..., 0])


def test_dominance_is_what_other_objects_draw_from_each():
    edges = torch.tensor([[0.8, 0.1, 0.1], [0.7, 0.1, 0.2], [0.3, 0.0, 0.7]])
    assert dominance(edges).tolist() == pytest.approx([1, 0, 2 / 9])


def test_every_sample_gets_its_own_score_at_any_length():
    config = NetworkConfig(nodes=8, window=20, objects=1, iterations=0, smoothing_seconds=0)

    def echo(objects, positions, context, guide):
        return [context[..., :1], context[..., :1]]

    for count in range(1, 90):
        values = np.random.default_rng(count).random((count, 1))
        video = VideoInputs(np.zeros((1, 1, 4)), np.zeros(count, int), values, np.zeros((0, 4)))
        assert np.allclose(score_video(echo, video, config, 2)[0], values)


def test_smoothing_matches_scipy():
    for count in (1, 2, 50):
        values = np.random.default_rng(0).random((count, 2))
        assert np.allclose(smooth(values, 3), gaussian_filter1d(values, 3, axis=0, truncate=3))


def test_loss_values():
    keyframes = torch.tensor([[1.0, 0, 0, 0]])
    # The one keyframe weighs as much as the three others.
    loss = losses.binary_loss(torch.tensor([[0.25, 0.5, 0.5, 0.5]]), keyframes)
    assert loss.item() == pytest.approx((np.log(4) + np.log(2)) / 2)
    assert losses.edge_entropy(torch.full((4, 4), 0.25)).item() == pytest.approx(0.75 * np.log(4))
    summed = losses.edge_entropy(torch.full((2, 3, 4, 4), 0.25), is_summed=True)
    assert summed.item() == pytest.approx(3 * 4 * 0.75 * np.log(4))  # 3 frames of 4 objects
    assert losses.edge_entropy(torch.eye(4)).item() == pytest.approx(0, abs=1e-6)


def test_unsupervised_losses_favour_the_frame_that_is_not_a_repeat():
    frames = torch.tensor([[[1.0, 0.3], [1.0, 0.3], [1.0, 0.3], [0.6, 1.0]]])
    for loss in (
        lambda scores: losses.diversity_loss(scores, frames),
        lambda scores: losses.reconstruction_loss(scores, frames, frames),
    ):
        scores = torch.full((1, 4), 0.15, requires_grad=True)
        loss(scores).backward()
        assert scores.grad[0, 3] < 0 < scores.grad[0, 0]
