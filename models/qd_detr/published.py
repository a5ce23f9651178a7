"""Checkpoints from QD-DETR's authors and from lighthouse, read without running their pickles."""

import argparse
import pickle
import re
from collections import OrderedDict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from videograph.models.errors import ModelError
from videograph.models.qd_detr.config import MomentConfig
from videograph.models.qd_detr.network import QDDetr

_DECODER_PROJECTIONS = {
    "sa_qcontent": "own_query",
    "sa_qpos": "own_query_place",
    "sa_kcontent": "own_key",
    "sa_kpos": "own_key_place",
    "sa_v": "own_value",
    "ca_qcontent": "query",
    "ca_qpos_sine": "query_anchor",
    "ca_qpos": "query_place",
    "ca_kcontent": "key",
    "ca_kpos": "key_place",
    "ca_v": "value",
}
# Applied in order, from their names to ours.
_RENAMES: list[tuple[str, Any]] = [
    (r"^transformer\.t2v_encoder\.layers", "cross_layers"),
    (r"^transformer\.encoder\.layers", "encoder_layers"),
    (r"^transformer\.", ""),
    (r"^global_rep_token", "token"),
    (r"^global_rep_pos", "token_position"),
    (r"^saliency_proj1", "clip_saliency"),
    (r"^saliency_proj2", "token_saliency"),
    (r"^class_embed", "decoder.classify"),
    (r"^span_embed", "decoder.locate"),
    (r"^query_embed\.weight", "decoder.anchors"),
    (r"^input_vid_proj", "video_projection"),
    (r"^input_txt_proj", "text_projection"),
    (r"(\d)\.(LayerNorm|net\.1)", lambda m: str(4 * int(m[1]) + 2 * (m[2] != "LayerNorm"))),
    (r"query_scale", "scale"),
    (r"ref_point_head", "place"),
    (r"ref_anchor_head", "reach"),
    (r"bbox_embed", "move"),
    (r"(locate|scale|place|reach|move)\.layers\.(\d)", lambda m: f"{m[1]}.{2 * int(m[2])}"),
    (r"([sc]a_\w+)_proj", lambda m: f"project.{_DECODER_PROJECTIONS.get(m[1])}"),
    (r"self_attn\.out_proj", "attention.out"),
    (r"cross_attn\.out_proj", "cross_attention.out"),
    (r"linear1", "feedforward.0"),
    (r"activation", "feedforward.1"),
    (r"linear2", "feedforward.3"),
    (r"norm1", "attention_norm"),
    (r"^(decoder.*)norm2", r"\1cross_norm"),
    (r"norm[23]", "feedforward_norm"),
]


def read_published(path: Path) -> tuple[MomentConfig, dict[str, np.ndarray]]:
    """A weights-only load builds tensors and plain containers, and refuses all else."""
    try:
        with torch.serialization.safe_globals(
            [argparse.Namespace, (OrderedDict, "easydict.EasyDict")]
        ):
            saved = torch.load(path, map_location="cpu", weights_only=True)
        options = saved["opt"] if isinstance(saved["opt"], Mapping) else vars(saved["opt"])
        config, weights = _config(options), _renamed(saved["model"])
        QDDetr(config).load_state_dict(weights)
    except pickle.UnpicklingError as error:
        raise ModelError(
            f"{str(path)!r} holds more than weights and options, so it was not loaded; "
            "give a QD-DETR checkpoint as its authors or lighthouse publish it"
        ) from error
    except (KeyError, TypeError, IndexError, AttributeError, RuntimeError, EOFError) as error:
        raise ModelError(
            f"{str(path)!r} is not a QD-DETR checkpoint; "
            "give a published one, or a file that 'videograph train moments' wrote"
        ) from error
    return config, {name: value.float().contiguous().numpy() for name, value in weights.items()}


def _config(options: Mapping[str, Any]) -> MomentConfig:
    if options.get("use_txt_pos") or options.get("pre_norm"):
        raise ModelError("this QD-DETR uses use_txt_pos or pre_norm; give one trained without")
    return MomentConfig(
        clip_seconds=float(options["clip_length"]),
        window=options["max_v_l"] if options["max_v_l"] > 0 else 200,
        video_width=options["v_feat_dim"] + (options.get("a_feat_dim") or 0) - 2,
        text_width=options["t_feat_dim"],
        width=options["hidden_dim"],
        feedforward_width=options["dim_feedforward"],
        heads=options["nheads"],
        cross_layers=options["enc_layers"],
        encoder_layers=options["enc_layers"],
        decoder_layers=options["dec_layers"],
        queries=options["num_queries"],
        similarity_inputs=False,
        proposals=False,
    )


def _renamed(state: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    weights = {}
    for name, value in state.items():
        for pattern, replacement in _RENAMES:
            name = re.sub(pattern, replacement, name)
        if "self_attn.in_proj_" in name:
            for part, rows in zip(("query", "key", "value"), value.chunk(3), strict=True):
                weights[name.replace("self_attn.in_proj_", f"{part}.")] = rows
        elif not name.startswith("txt_position_embed."):  # saved, but never used
            weights[name] = value
    return weights
