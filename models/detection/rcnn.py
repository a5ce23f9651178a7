"""Faster R-CNN on detectron2: the paper's bottom-up model, or any C4 configuration.

Shapes:  B: pictures    R: proposals    K: classes    N: regions kept
"""

import io
import pickle
import types
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode, get_cfg
from detectron2.layers import batched_nms
from detectron2.modeling import build_model
from torch import Tensor
from torch.nn import functional

from videograph.models.errors import ModelError
from videograph.models.runtime.torch_runner import autocast

_SAME_OBJECT_OVERLAP = 0.7
_CANDIDATES = 3000  # pairs of a region and a class that suppression looks at
_ANCHORS = "proposal_generator.anchor_generator.cell_anchors.0"
_BOTTOM_UP = {
    "MODEL.PIXEL_MEAN": [102.9801, 115.9465, 122.7717],
    "MODEL.RESNETS.DEPTH": 101,
    "MODEL.ANCHOR_GENERATOR.SIZES": [[64, 128, 256, 512]],
    "MODEL.RPN.CONV_DIMS": [512],
    "MODEL.RPN.PRE_NMS_TOPK_TEST": 6000,
    "MODEL.ROI_HEADS.NAME": "Res5ROIHeads",
    "MODEL.ROI_HEADS.NUM_CLASSES": 1600,
    "MODEL.ROI_BOX_HEAD.POOLER_TYPE": "ROIPool",
}


def build_rcnn(weights: Path, config: Path | None, proposals: int, device: str) -> Any:
    """Without a `config`, the model is py-bottom-up-attention's, less its attribute head."""
    settings = get_cfg()
    if config:
        _merge_config(settings, config)
    else:
        settings.merge_from_list([part for pair in _BOTTOM_UP.items() for part in pair])
    settings.MODEL.DEVICE, settings.MODEL.MASK_ON = device, False
    settings.MODEL.RPN.POST_NMS_TOPK_TEST = proposals
    model = build_model(settings).eval()
    state = read_weights(weights)
    wanted = model.state_dict()
    if not config:
        _follow_caffe(model)
        wanted[_ANCHORS] = getattr(model.proposal_generator.anchor_generator.cell_anchors, "0")
    for name, target in wanted.items():
        shape = tuple(state[name].shape) if name in state else "missing"
        if shape != tuple(target.shape):
            raise ModelError(
                f"{name} is {shape} in {str(weights)!r}, and should be {tuple(target.shape)}; "
                "give the weights that belong to this detector"
            )
        target.copy_(torch.as_tensor(state[name]))
    return model


@torch.inference_mode()
def detect(model: Any, pictures: np.ndarray, count: int, precision: str) -> dict[str, np.ndarray]:
    """Takes (B, height, width, 3) RGB bytes. Gives each picture's best `count` regions."""
    batch = torch.from_numpy(pictures).to(model.device).permute(0, 3, 1, 2)
    images = model.preprocess_image(
        [{"image": image.flip(0) if model.input_format == "BGR" else image} for image in batch]
    )
    heads = model.roi_heads
    # Boxes stay in fp32: in 16 bits they would be whole pixels off.
    reduction = autocast(model.device.type, precision)
    with reduction:
        maps = model.backbone(images.tensor)["res4"].float()
    proposals, _ = model.proposal_generator(images, {"res4": maps})
    found = []
    for index, proposed in enumerate(proposals):
        regions = heads.pooler([maps[index : index + 1]], [proposed.proposal_boxes])
        with reduction:
            features = torch.cat(
                [heads.res5(part).float().mean(dim=(2, 3)) for part in regions.split(64)]
            )
        outputs = heads.box_predictor(features)
        (chances,) = heads.box_predictor.predict_probs(outputs, [proposed])
        (boxes,) = heads.box_predictor.predict_boxes(outputs, [proposed])
        size = boxes.new_tensor(proposed.image_size[::-1] * 2)
        boxes = (
            (boxes.unflatten(1, (-1, 4)) / size).clamp(0, 1).expand(-1, chances.shape[1] - 1, -1)
        )
        rows, labels = best_regions(boxes, chances[:, :-1], count)
        unit = functional.normalize(features[rows], dim=-1).half()
        found.append((boxes[rows, labels], chances[rows, labels], labels.short(), unit))
    columns = (torch.stack(column).cpu().numpy() for column in zip(*found, strict=True))
    return dict(zip(("boxes", "confidences", "labels", "features"), columns, strict=True))


def best_regions(boxes: Tensor, chances: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Per-class suppression of (R, K, 4) and (R, K). Each region counts once, as its best class."""
    scores, pairs = chances.flatten().topk(min(_CANDIDATES, chances.numel()))
    rows, labels = pairs // chances.shape[1], pairs % chances.shape[1]
    kept = batched_nms(boxes[rows, labels], scores, labels, _SAME_OBJECT_OVERLAP)
    chosen: dict[int, int] = {}
    # If too few are left, the suppressed regions follow, and then the list starts again.
    rest = chances.amax(dim=1).argsort(descending=True)
    for regions, classes in ((rows[kept], labels[kept]), (rest, chances.argmax(dim=1)[rest])):
        for region, label in zip(regions.tolist(), classes.tolist(), strict=True):
            chosen.setdefault(region, label)
    table = torch.tensor(list(chosen.items()), device=boxes.device)
    rows, labels = table[torch.arange(count) % len(table)].T
    return rows, labels


def read_weights(path: Path) -> dict[str, Any]:
    """A `.pkl` as detectron2 writes it, or a torch file. Neither can run code."""
    try:
        if path.suffix.lower() == ".pkl":
            with path.open("rb") as file:
                saved = _ArraysOnly(file, encoding="latin1").load()
        else:
            saved = torch.load(path, map_location="cpu", weights_only=True)
        return dict(saved.get("model", saved))
    except (pickle.UnpicklingError, EOFError, AttributeError, RuntimeError, ValueError) as error:
        raise ModelError(
            f"{str(path)!r} holds something other than weights, so it was not loaded; "
            "give the checkpoint as it was published"
        ) from error


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        array = np.zeros(1)
        allowed = {
            "numpy.ndarray": np.ndarray,
            "numpy.dtype": np.dtype,
            "numpy.core.multiarray._reconstruct": array.__reduce__()[0],
            "numpy.core.numeric._frombuffer": array.__reduce_ex__(5)[0],
            "collections.OrderedDict": OrderedDict,
            "_codecs.encode": lambda text, _: text.encode("latin1"),
            "torch._utils._rebuild_tensor_v2": torch._utils._rebuild_tensor_v2,
            "torch.storage._load_from_bytes": lambda data: torch.load(
                io.BytesIO(data), map_location="cpu", weights_only=True
            ),
        }
        if (found := allowed.get(f"{module}.{name}".replace("._core.", ".core."))) is None:
            raise pickle.UnpicklingError(f"{module}.{name} is not part of an array")
        return found


def _merge_config(settings: Any, path: Path) -> None:
    try:
        settings.merge_from_other_cfg(CfgNode(CfgNode.load_yaml_with_base(str(path))))
    except Exception as error:  # YAML's, yacs' and fvcore's errors share no other parent
        raise ModelError(
            f"cannot read {str(path)!r} ({error}); give a detectron2 config"
        ) from error
    if settings.MODEL.ROI_HEADS.NAME != "Res5ROIHeads":
        raise ModelError(f"{str(path)!r} is not a C4 model; give a config with Res5ROIHeads")


def _follow_caffe(model: Any) -> None:
    """The stem pools with no padding, rounding up, and res5 dilates in place of striding."""

    def stem(self: Any, pictures: Tensor) -> Tensor:
        return functional.max_pool2d(self.conv1(pictures).relu_(), 3, 2, ceil_mode=True)

    model.backbone.stem.forward = types.MethodType(stem, model.backbone.stem)
    first = model.roi_heads.res5[0]
    first.conv1.stride = first.shortcut.stride = (1, 1)
    for block in model.roi_heads.res5:
        block.conv2.dilation = block.conv2.padding = (2, 2)
