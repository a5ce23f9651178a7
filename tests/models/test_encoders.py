import numpy as np
import pytest

from videograph.models.captioning.captioner import tidy_caption
from videograph.models.detection.regions import distinct_regions
from videograph.models.runtime.backend import Backend
from videograph.models.runtime.torch_runner import TorchRunner
from videograph.pipeline.media.sample import photograph
from videograph.pipeline.vision.encoders import owlvit_on

NAMES = ("chelsea", "astronaut", "coffee", "rocket", "camera")


def pictures(encoder):
    return np.stack([np.asarray(photograph(name, (encoder.side,) * 2)) for name in NAMES])


@pytest.fixture(params=["patches", "owlvit"])
def detector(request, encoders):
    return owlvit_on(encoders[0].backend) if request.param == "owlvit" else encoders[1]


def test_clip_matches_open_clip_for_pictures_and_text(encoders):
    import open_clip
    import torch

    clip, detector = encoders
    name = f"local-dir:{clip.source.download()}"
    model, _, prepare = open_clip.create_model_and_transforms(name)
    texts = ["a cat", "An Astronaut, smiling!", "a cup of coffee on a saucer"]
    with torch.no_grad():
        batch = torch.stack([prepare(photograph(name, (224, 224))) for name in NAMES])
        expected = model.eval().encode_image(batch, normalize=True).numpy()
        expected_texts = model.encode_text(open_clip.tokenize(texts), normalize=True).numpy()
    rows = detector.encode(pictures(detector))["rows"]
    assert (rows * expected).sum(axis=1).min() > 0.98
    assert np.allclose(clip.encode_texts(texts), expected_texts, atol=1e-4)
    assert (clip.encode_texts(["a cat", "a cup", "a rocket"]) @ rows.T).argmax(axis=1).tolist() == [
        0,
        2,
        3,
    ]


def test_the_end_of_a_long_text_still_counts(encoders):
    opening = "and so on " * 40
    cat, rocket = encoders[0].encode_texts([opening + "a cat", opening + "a rocket"])
    assert cat @ rocket < 0.999


def test_the_detector_names_and_boxes_real_objects(detector):
    found = detector.encode(pictures(detector))
    names = [{detector.vocabulary[label] for label in row[:5]} for row in found["labels"]]
    assert "cat" in names[0] and "spoon" in names[2] and names[1] & {"face", "woman", "person"}
    left, top, right, bottom = found["boxes"][
        1, found["labels"][1].tolist().index(detector.vocabulary.index("face"))
    ]
    assert 0.3 < (left + right) / 2 < 0.55 and 0.12 < (top + bottom) / 2 < 0.35


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_the_torch_runner_that_cuda_uses_agrees_with_the_default(detector, precision):
    batch = pictures(detector)[:2]
    module = detector.build(detector.source.download())
    *_, boxes, confidences, _, features = TorchRunner(module, Backend("cpu", precision))(batch)
    ours = detector.run(batch)[-4:]
    assert np.median(np.abs(ours[0] - boxes)) < 0.01
    assert np.corrcoef(ours[1].ravel(), confidences.ravel())[0, 1] > 0.9
    assert (ours[3] * features).sum(axis=-1).mean() > 0.97


def test_a_frame_does_not_depend_on_its_batch_mates(detector):
    batch = pictures(detector)
    together, alone = detector.encode(batch), detector.encode(batch[2:3])
    exact = detector.backend.device == "cpu"
    for name in {"rows", "confidences"} & set(together):
        assert np.allclose(together[name][2], alone[name][0], rtol=0, atol=0 if exact else 0.02)


def test_suppression_matches_torchvision():
    import torch
    from torchvision.ops import nms

    random = np.random.default_rng(0)
    corners, confidences = random.random((30, 60, 2)) * 0.3, random.random((30, 60))
    boxes = np.dstack([corners, corners + 0.5 + random.random((30, 60, 2)) * 0.1])
    for picture, kept in enumerate(distinct_regions(boxes, confidences, 36).tolist()):
        ranked = nms(torch.tensor(boxes[picture]), torch.tensor(confidences[picture]), 0.7)
        assert kept[: len(ranked)] == ranked[:36].tolist() and len(set(kept)) == 36


@pytest.mark.parametrize(
    "reply",
    [" In this image we can see a cat. It is", "The image shows a cat.", "There is a cat", "a cat"],
)
def test_captions_lose_their_stock_openings(reply):
    assert tidy_caption(reply) == "a cat"
