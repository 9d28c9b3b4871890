"""Where an automatic restore spends its time, and the most memory that it takes."""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from pkgutil import resolve_name
from unittest import mock

import numpy as np
from numpy.typing import NDArray

import facemend
from benchmarks.markdown import print_table
from benchmarks.restore import SCENES
from benchmarks.workload import Workload

# Each function by the name that its caller knows. A stage's time leaves out the stages inside it.
STAGES = {
    "Face finder": "facemend.locate.finder._search",
    "Landmarker": "facemend.pipeline.Pipeline.locate",
    "Outlining the occluders": "facemend.pipeline.Pipeline.detect",
    "Planning the holes": "facemend.api.plan_holes",
    "Estimator": "facemend.fill.fusion.Estimate.of",
    "Painter": "facemend.fill.fusion.painted",
    "Grafts": "facemend.fill.fusion.transplanted",
    "Blend": "facemend.methods.seamless",
    "The rest": "facemend.restore",
}
_PEAK = """
import sys, numpy, facemend, benchmarks.timing
for path in sys.argv[1:]:
    facemend.restore(numpy.load(path))
print(benchmarks.timing.peak_bytes())
"""
N_WEIGHED = 3  # photos that the process whose memory is measured restores


def by_stage(photos: Sequence[NDArray]) -> dict[str, float]:
    """Mean milliseconds of each stage."""
    spent: Counter[str] = Counter()

    def timed(stage: str, function: Callable) -> Callable:
        def wrapper(*arguments, **options):
            counted, started = spent.total(), time.perf_counter()
            result = function(*arguments, **options)
            spent[stage] += time.perf_counter() - started - (spent.total() - counted)
            return result

        return wrapper

    with ExitStack() as stack:
        for stage, name in STAGES.items():
            stack.enter_context(mock.patch(name, timed(stage, resolve_name(name))))
        for photo in photos:
            facemend.restore(photo)
    means = {stage: 1000 * spent[stage] / len(photos) for stage in STAGES}
    return means | {"All": sum(means.values())}


def peak_megabytes(photos: Sequence[NDArray]) -> float:
    """Of a fresh process that restores them one after another."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{index}.npy") for index in range(len(photos))]
        for path, photo in zip(paths, photos):
            np.save(path, photo)
        return int(subprocess.check_output([sys.executable, "-c", _PEAK, *paths])) / 1e6


def print_stages(work: Workload) -> None:
    count = 2 * work.effort.n_scenes
    kinds = {str(some): [case.covered for case in some.cases[:count]] for some in work.sets}
    kinds[SCENES] = [photo for photo, _ in work.scenes]
    times = [by_stage(photos) for photos in kinds.values()]
    rows = [[stage, *(f"{column[stage]:.1f}" for column in times)] for stage in times[0]]
    peaks = (f"{peak_megabytes(photos[:N_WEIGHED]):.0f}" for photos in kinds.values())
    print_table(["Stage (mean ms)", *kinds], [*rows, ["Peak memory (MB)", *peaks]])
