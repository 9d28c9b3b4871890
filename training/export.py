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


def quantise(path: Path, samples: Iterable[dict], keep: tuple[str, ...]) -> None:
    """Run the convolutions in 8 bits, but for the nodes whose names start with one of `keep`."""
    quantization.quantize_static(
        path,
        path,
        _Samples(samples),
        per_channel=True,
        reduce_range=True,  # full 8-bit weights overflow on processors without VNNI
        activation_type=quantization.QuantType.QUInt8,
        op_types_to_quantize=["Conv", "Relu", "Add", "MaxPool", "Concat", "Resize"],
        nodes_to_exclude=[n.name for n in onnx.load(path).graph.node if n.name.startswith(keep)],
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
