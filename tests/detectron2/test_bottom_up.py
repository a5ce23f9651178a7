"""The paper's detector on real detectron2. The weights are seeded, so they test wiring only."""

import json
import pickle
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
from detectron2 import model_zoo
from detectron2.modeling import build_model
from detectron2.structures import Boxes

from tests.support import SHARED, ffmpeg, needs_shared, run, snapshot, summary_of
from videograph.models.detection import rcnn
from videograph.models.detection.bottom_up import BottomUpDetector
from videograph.models.errors import ModelError
from videograph.pipeline.media.sample import photograph

ORACLE = SHARED.parent / "oracles" / "bottom_up"
C4 = "COCO-Detection/faster_rcnn_R_50_C4_1x.yaml"
ANCHORS = "proposal_generator.anchor_generator.cell_anchors.0"


def save(path, state, protocol=2):
    path.write_bytes(pickle.dumps({"model": state, "__author__": "seeded"}, protocol))
    return path


@pytest.fixture(scope="module")
def seeded():
    def tensor(key, spec):
        noise = np.random.RandomState(zlib.crc32(key.encode())).standard_normal(spec["shape"])
        return np.float32(spec.get("values") or spec["mean"] + spec["std"] * noise)

    return {
        key: tensor(key, spec)
        for key, spec in json.loads((ORACLE / "weights.json").read_text()).items()
    }


@pytest.fixture(scope="module")
def standard(tmp_path_factory):
    """A stock C4 model, scaled so that its untrained activations stay finite."""
    settings = model_zoo.get_config(C4)
    settings.MODEL.DEVICE, settings.MODEL.RPN.POST_NMS_TOPK_TEST = "cpu", 20
    settings.MODEL.ROI_HEADS.SCORE_THRESH_TEST, settings.MODEL.ROI_HEADS.NMS_THRESH_TEST = 0, 0.7
    torch.manual_seed(0)
    model = build_model(settings).eval()
    for name, value in model.state_dict().items():
        if name.endswith("norm.weight"):
            value *= 0.5
    state = {name: value.numpy() for name, value in model.state_dict().items()}
    return model, save(tmp_path_factory.mktemp("c4") / "model_final.pkl", state, protocol=4)


@needs_shared
@torch.no_grad()
def test_it_matches_the_authors_code(seeded, tmp_path):
    case = np.load(ORACLE / "case.npz")

    def check(name, ours, tolerance=1e-4):
        assert np.abs(ours.numpy() - case[name]).max() < tolerance, name

    def propose(state):
        model = rcnn.build_rcnn(save(tmp_path / "vg.pkl", state), None, 20, "cpu")
        images = model.preprocess_image(
            [{"image": torch.from_numpy(case["image"]).permute(2, 0, 1)}]
        )
        maps = model.backbone(images.tensor)
        return model, maps["res4"], model.proposal_generator(images, maps)[0][0]

    model, res4, proposals = propose(seeded)
    check("res4_slice", res4[0, ::8])
    (objectness,), (deltas,) = model.proposal_generator.rpn_head([res4])
    check("rpn_objectness", objectness[0])
    check("rpn_deltas", deltas[0])
    check("proposal_boxes", proposals.proposal_boxes.tensor, 1e-3)
    check("proposal_logits", proposals.objectness_logits)
    heads = model.roi_heads
    pooled = heads.res5(heads.pooler([res4], [Boxes(torch.from_numpy(case["boxes"]))])).mean((2, 3))
    check("pooled_features", pooled)
    logits, box_deltas = heads.box_predictor(pooled)
    check("class_logits", logits)
    check("box_deltas", box_deltas)

    # Other anchors, this time saved as torch tensors.
    tensors = {
        k: torch.from_numpy(v) for k, v in (seeded | {ANCHORS: case["alt_cell_anchors"]}).items()
    }
    check("alt_proposal_boxes", propose(tensors)[2].proposal_boxes.tensor, 1e-3)


def test_a_standard_config_finds_what_detectron2_finds(standard):
    stock, weights = standard
    model = rcnn.build_rcnn(weights, Path(model_zoo.get_config_file(C4)), 20, "cpu")
    pictures = np.stack([np.asarray(photograph(name, (160, 120))) for name in ("coffee", "rocket")])
    found = rcnn.detect(model, pictures, 36, "fp32")
    assert found["features"].shape == (2, 36, 2048)
    for index, picture in enumerate(pictures):
        with torch.no_grad():
            image = torch.from_numpy(picture[..., ::-1].copy()).permute(2, 0, 1)
            best = stock([{"image": image}])[0]["instances"][0]
        assert found["labels"][index, 0] == best.pred_classes.item()
        assert found["confidences"][index, 0] == pytest.approx(best.scores.item(), abs=1e-5)
        box = found["boxes"][index, 0] * [160, 120, 160, 120]
        assert box == pytest.approx(best.pred_boxes.tensor[0].numpy(), abs=0.01)
    reduced = rcnn.detect(model, pictures[:1], 36, "bf16")["features"].astype(float)
    assert (reduced[0] @ found["features"][0].T).max(axis=1).min() > 0.98


def test_suppression_is_within_each_class():
    boxes = torch.tensor([[0, 0, 1, 1], [0, 0, 1, 0.9], [0, 0, 0.9, 1], [0, 0, 0.2, 0.2]])
    chances = torch.tensor([[0.9, 0.01], [0.8, 0.02], [0.1, 0.7], [0.3, 0.0]])
    rows, labels = rcnn.best_regions(boxes[:, None].expand(-1, 2, -1), chances, 4)
    assert (rows.tolist(), labels.tolist()) == ([0, 2, 3, 1], [0, 1, 0, 0])


def test_frames_are_600_on_the_short_side_and_at_most_1000_on_the_long():
    sizes = list(map(BottomUpDetector.picture_size, (4 / 3, 9 / 16, 2.5)))
    assert sizes == [(800, 600), (562, 1000), (1000, 400)]


def test_bad_weights_are_refused_and_cannot_run_code(standard, tmp_path):
    class Touches:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    state, key = rcnn.read_weights(standard[1]), "roi_heads.box_predictor.cls_score.bias"
    for broken, words in (
        ({name: value for name, value in state.items() if name != key}, f"{key} is missing"),
        (state | {key: state[key][:5]}, rf"{key} is \(5,\)"),
        ({key: Touches()}, "other than weights"),
    ):
        with pytest.raises(ModelError, match=words):
            rcnn.build_rcnn(
                save(tmp_path / "x.pkl", broken), Path(model_zoo.get_config_file(C4)), 9, "cpu"
            )
    assert not (tmp_path / "ran").exists()


@needs_shared
def test_training_then_summarizing_on_its_features(seeded, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, name in enumerate(("chelsea", "coffee")):
        photograph(name, (320, 120)).save(f"{number}.png")
    Path("videos").mkdir()
    ffmpeg("-r", 0.5, "-i", "%d.png", "-vf", "fps=10", "-pix_fmt", "yuv420p", "videos/tiny.mp4")
    Path("spans.csv").write_text("video,start,end\nvideos/tiny.mp4,2,4\n")
    Path("classes.txt").write_text("".join(f"thing {n % 40},synonym\n" for n in range(1600)))
    flags = ["--detector", "bottom-up", "--detector-weights", save(Path("vg.pkl"), seeded)]
    flags += ["--detector-classes", "classes.txt", "--detector-proposals", 16, "--cache", "cache"]
    summarize = ("videograph", "summarize", "videos/tiny.mp4", "--length", "1.5s", *flags)
    assert "videograph train summary" in run(*summarize, check=False).stderr

    train = ("videograph", "train", "summary", "--set", "epochs=2", "--set", "nodes=8", *flags)
    run(*train, "--data", "videos", "--objective", "unsupervised", "--out", "own.safetensors")
    run(*train, "--data", "spans.csv")
    run(*summarize, "--checkpoint", "summary.safetensors")
    summary = summary_of("summaries", "tiny.mp4")
    assert summary["shots"][0]["start"] >= 2 and summary["keywords"][0].startswith("thing")
    (regions,) = snapshot("cache/regions")
    with h5py.File(regions) as file:
        assert file["features"].shape == (2, 16, 2048)
