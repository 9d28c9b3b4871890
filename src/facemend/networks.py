"""Loading the bundled ONNX networks."""

import os
from functools import cache
from pathlib import Path
from typing import Any

BUNDLED = Path(__file__).parent / "model" / "bundled"


@cache
def network(name: str) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the runtime loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the caller loaded it first
    options = onnxruntime.SessionOptions()
    # One thread a call: callers then scale by threads or processes, with no pools in contention.
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(
        BUNDLED / f"{name}.onnx", options, providers=["CPUExecutionProvider"]
    )
