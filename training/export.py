"""Writing a trained network as a small, quick ONNX file."""

import os
from collections.abc import Iterable
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from onnxruntime import quantization
from torch import Tensor, nn


def write(network: nn.Module, inputs: dict[str, Tensor], path: Path, free: dict | None = None):
    """`free` names the axes of the inputs whose size may vary."""
    torch.onnx.export(
        network.eval(),
        tuple(inputs.values()),
        path,
        input_names=list(inputs),
        dynamic_axes=free,
        opset_version=17,
        dynamo=False,
    )


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, samples: Iterable[dict]) -> None:
        self.samples = iter(samples)

    def get_next(self) -> dict | None:
        return next(self.samples, None)


def quantise(path: Path, samples: Iterable[dict], heads: tuple[str, ...]) -> None:
    """Run the convolutions in 8 bits, but for the `heads` and all that follows from them."""
    kept, exact = [], set()
    for node in onnx.load(path).graph.node:
        if node.name.startswith(heads) or exact.intersection(node.input):
            kept.append(node.name)
            exact.update(node.output)
    quantization.quantize_static(
        path,
        path,
        _Samples(samples),
        per_channel=True,
        reduce_range=True,  # full 8-bit weights overflow on processors without VNNI
        activation_type=quantization.QuantType.QUInt8,
        op_types_to_quantize=["Conv", "Relu", "Add", "MaxPool", "Concat", "Resize"],
        nodes_to_exclude=kept,
    )


def halve(path: Path) -> None:
    """Store the float weights in float16. The runtime widens them once, as it loads them."""
    model = onnx.load(path)
    for weight in model.graph.initializer:
        values, name = numpy_helper.to_array(weight), weight.name
        if values.dtype == np.float32 and values.size > 1000:
            weight.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            widen = onnx.helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    onnx.save(model, path)


def feed_bytes(path: Path) -> None:
    """Give the picture straight to a quantised first convolution whose windows do not overlap.

    Standardising and quantising it would give back the same bytes, and the runtime is slow on
    three channels: each row of a window becomes channels. The outputs stay just the same.
    """
    model = onnx.load(path)
    graph, made_by = model.graph, {node.output[0]: node for node in model.graph.node}
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    conv = next(node for node in graph.node if node.op_type == "Conv")
    pixels, weights = (made_by[name] for name in conv.input[:2])
    scale, zero = (numpy_helper.to_array(tensors[name]) for name in pixels.input[1:])
    np.testing.assert_allclose([scale, zero], [1 / 58, 116], rtol=1e-5)
    while (step := made_by[pixels.input[0]]).op_type != "Transpose":
        pixels.input[0] = step.input[0]
        for node in (step, *(made_by[name] for name in step.input[1:] if name in made_by)):
            graph.node.remove(node)

    kernel = tensors[weights.input[0]]
    count, channels, height, width = kernel.dims
    values = numpy_helper.to_array(kernel).transpose(0, 3, 1, 2).reshape(count, -1, height, 1)
    kernel.CopyFrom(numpy_helper.from_array(values, kernel.name))
    for attribute in conv.attribute:
        if attribute.name in ("kernel_shape", "strides"):
            attribute.ints[1] = 1
    runs = numpy_helper.from_array(np.array([0, 0, -1, width * channels]), "runs")
    graph.initializer.append(runs)
    graph.node.insert(0, onnx.helper.make_node("Reshape", [step.input[0], "runs"], ["in runs"]))
    step.input[0] = "in runs"
    del graph.value_info[:]
    onnx.save(model, path)
