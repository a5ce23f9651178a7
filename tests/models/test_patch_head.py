import numpy as np
import torch

from videograph.data.vocabulary import object_names
from videograph.models.detection.patch_detector import PatchDetector
from videograph.pipeline.media.sample import compose
from videograph.pipeline.research.objects.__main__ import train_head
from videograph.pipeline.research.objects.lessons import PatchReader, lessons_of
from videograph.pipeline.vision.encoders import owlvit_on


def test_a_head_learns_the_teachers_surest_box_and_its_mirror_image(tmp_path, encoders):
    clip = encoders[0]
    compose(tmp_path / "a.mp4", [("astronaut", 1)])
    plain, mirrored = lessons_of(tmp_path / "a.mp4", owlvit_on(clip.backend), PatchReader(clip))
    assert np.allclose(plain.boxes[:, 0], 1 - mirrored.boxes[:, 2], atol=1e-6)
    train_head([[plain, mirrored] * 64], clip, 6, tmp_path / "head.safetensors")

    detector = PatchDetector(clip, object_names(), tmp_path / "head.safetensors")
    module = detector.build(clip.source.download()).eval()
    for lesson in (plain, mirrored):
        inputs = (torch.tensor(array[None]).float() for array in (lesson.vector, lesson.patches))
        with torch.no_grad():
            boxes, confidences, labels, _ = (output[0].numpy() for output in module.head(*inputs))
        best = np.where(labels == lesson.labels[0], confidences, 0).argmax()
        assert np.abs(boxes[best] - lesson.boxes[0]).max() < 0.1
