"""Converts a downloaded Whisper: its decoder for CTranslate2, and its encoder for ONNX Runtime.

    python -m videograph.models.speech.conversion DOWNLOADED TARGET int8|float32

The encoder is most of the work, and takes 0.6 of CTranslate2's time in ONNX Runtime.
This is a program of its own, so that torch's memory never adds to that of the picture models.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from videograph.models.runtime.conversion import OPSET, RUNTIME_DOMAIN, save
from videograph.models.runtime.onnx_runner import input_name
from videograph.models.speech.whisper import ENCODER_FILE

_IR_VERSION = 8  # of ONNX files, at that operator set
_PREFIX = "model.encoder."


class _EncoderGraph:
    """Built node by node, so as to use ONNX Runtime's fused attention.

    A value in the graph is known by its name. Weights keep the names that they are published under.
    """

    def __init__(self, downloaded: Path) -> None:
        self._config = json.loads((downloaded / "config.json").read_bytes())
        with safe_open(downloaded / "model.safetensors", "numpy") as file:
            names = [name for name in list(file.keys()) if name.startswith(_PREFIX)]
            self._weights = {name.removeprefix(_PREFIX): file.get_tensor(name) for name in names}
        self._nodes: list[Any] = []

    def model(self) -> Any:
        rows = spectrogram = input_name(0)
        for name, stride in (("conv1", 1), ("conv2", 2)):
            rows = self._gelu(self._layer("Conv", rows, name, pads=[1, 1], strides=[stride]))
        rows = self._node("Transpose", rows, perm=[0, 2, 1])
        rows = self._node("Add", rows, "embed_positions.weight")
        for number in range(self._config["encoder_layers"]):
            rows = self._block(rows, f"layers.{number}")
        rows = self._layer("LayerNormalization", rows, "layer_norm")

        shape = 1, self._config["num_mel_bins"], 2 * self._config["max_source_positions"]
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info(spectrogram, TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info(rows, TensorProto.FLOAT, None)],
            [numpy_helper.from_array(array, name) for name, array in self._weights.items()],
        )
        operator_sets = [helper.make_opsetid("", OPSET), helper.make_opsetid(RUNTIME_DOMAIN, 1)]
        return helper.make_model(graph, opset_imports=operator_sets, ir_version=_IR_VERSION)

    def _block(self, rows: str, name: str) -> str:
        normed = self._layer("LayerNormalization", rows, f"{name}.self_attn_layer_norm")
        attended = self._node(
            "MultiHeadAttention",
            *(self._linear(normed, f"{name}.self_attn.{part}_proj") for part in "qkv"),
            domain=RUNTIME_DOMAIN,
            num_heads=self._config["encoder_attention_heads"],
        )
        rows = self._node("Add", rows, self._linear(attended, f"{name}.self_attn.out_proj"))
        normed = self._layer("LayerNormalization", rows, f"{name}.final_layer_norm")
        hidden = self._gelu(self._linear(normed, f"{name}.fc1"))
        return self._node("Add", rows, self._linear(hidden, f"{name}.fc2"))

    def _linear(self, rows: str, name: str) -> str:
        matrix, bias = f"{name}.weight", f"{name}.bias"
        self._weights[matrix] = np.ascontiguousarray(self._weights[matrix].T)
        product = self._node("MatMul", rows, matrix)
        return self._node("Add", product, bias) if bias in self._weights else product

    def _gelu(self, rows: str) -> str:
        return self._node("Gelu", rows, domain=RUNTIME_DOMAIN)

    def _layer(self, operator: str, rows: str, name: str, **attributes: Any) -> str:
        return self._node(operator, rows, f"{name}.weight", f"{name}.bias", **attributes)

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output


def main(downloaded: Path, target: Path, number_type: str) -> None:
    from ctranslate2.converters import TransformersConverter

    converter = TransformersConverter(str(downloaded), copy_files=["tokenizer.json"])
    converter.convert(str(target), quantization=number_type, force=True)
    save(_EncoderGraph(downloaded).model(), target / ENCODER_FILE, number_type == "int8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
