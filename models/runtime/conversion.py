"""Turns a torch module into an ONNX file, in fp32 or with int8 matrix products."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from videograph.models.runtime.onnx_runner import input_name

OPSET = 17  # the first with LayerNormalization
RUNTIME_DOMAIN = "com.microsoft"  # of ONNX Runtime's own operators
_EXAMPLE_SIZE = 7  # stands for an axis that varies, while the module is traced
# Weights use 7 of their 8 bits, as with ONNX Runtime's `reduce_range`. Without VNNI, x86 adds pairs
# of products in 16 bits, and 2 * 255 * 64 still fits. VNNI and Arm could take 8 bits, but this way
# one file serves every CPU.
_LARGEST_WEIGHT = 64
_SENSITIVE_LAYERS = "head"  # submodules with this in their names stay in fp32


def convert(
    build: Callable[[], torch.nn.Module],
    inputs: Sequence[tuple[str, tuple[int, ...]]],
    path: Path,
    quantize: bool,
) -> None:
    """`inputs` are the type and shape of each argument, with -1 for an axis that varies."""
    _export(build().eval(), inputs, path)
    save(onnx.load(path), path, quantize)


def save(model: onnx.ModelProto, path: Path, quantize: bool) -> None:
    if quantize:
        _quantize(model)
    # Weights in a file of their own are mapped into memory, not parsed.
    onnx.save(model, path, save_as_external_data=True, location="weights")
    (path.parent / "weights").chmod(path.stat().st_mode)  # onnx makes it private to its owner


def _export(
    module: torch.nn.Module, inputs: Sequence[tuple[str, tuple[int, ...]]], path: Path
) -> None:
    examples, varying = [], {}
    for index, (kind, shape) in enumerate(inputs):
        name, sizes = input_name(index), [_EXAMPLE_SIZE if size < 0 else size for size in shape]
        examples.append(torch.from_numpy(np.ones(sizes, kind)))
        varying[name] = {axis: f"{name}_{axis}" for axis, size in enumerate(shape) if size < 0}
    with torch.no_grad():
        torch.onnx.export(
            module,
            tuple(examples),
            str(path),
            input_names=list(varying),
            dynamic_axes=varying,
            opset_version=OPSET,
            dynamo=False,  # tracing needs no further package
        )


def _quantize(model: onnx.ModelProto) -> None:
    """Replaces each product with a matrix of weights by an int8 one."""
    graph = model.graph
    matrices = {weights.name: weights for weights in graph.initializer if len(weights.dims) == 2}
    nodes, constants = [], []
    for node in graph.node:
        is_linear = node.op_type == "MatMul" and node.input[1] in matrices
        if is_linear and _SENSITIVE_LAYERS not in node.name:
            weights = numpy_helper.to_array(matrices[node.input[1]])
            new_nodes, new_constants = _int8_product(node.input[0], weights, node.output[0])
            nodes += new_nodes
            constants += new_constants
        else:
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    constants += (weights for weights in graph.initializer if weights.name in used)
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, constants))
    model.opset_import.append(helper.make_opsetid(RUNTIME_DOMAIN, 1))


def _int8_product(
    tokens: str, weights: np.ndarray, result: str
) -> tuple[list[onnx.NodeProto], list[onnx.TensorProto]]:
    """The nodes and constants for `result = tokens @ weights`.

    ONNX Runtime rounds all tokens on one scale. A few of a transformer's tokens are far larger
    than the rest, which would then be lost, so each token is brought to the same size first.
    """
    steps = np.maximum(np.abs(weights).max(axis=0) / _LARGEST_WEIGHT, np.float32(1e-12))
    values = {
        "weights": np.round(weights / steps).astype(np.int8),
        "steps": steps,
        "floor": np.array(1e-12, np.float32),  # for a token of zeros
    }
    name = f"{result}/{{}}".format
    nodes = [
        helper.make_node("Abs", [tokens], [name("magnitudes")]),
        helper.make_node("ReduceMax", [name("magnitudes")], [name("largest")], axes=[-1]),
        helper.make_node("Max", [name("largest"), name("floor")], [name("sizes")]),
        helper.make_node("Div", [tokens, name("sizes")], [name("scaled")]),
        helper.make_node(
            "DynamicQuantizeMatMul",
            [name("scaled"), name("weights"), name("steps")],
            [name("product")],
            domain=RUNTIME_DOMAIN,
        ),
        helper.make_node("Mul", [name("product"), name("sizes")], [result]),
    ]
    return nodes, [numpy_helper.from_array(array, name(key)) for key, array in values.items()]
