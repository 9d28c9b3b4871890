"""Clocks, and how much of each measurement to make."""

import re
import resource
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np


@dataclass(frozen=True)
class Effort:
    n_faces: int  # from each set of faces
    n_scenes: int  # of 12 megapixels
    n_problems: int  # for each MRF solver
    n_large_files: int
    n_small_files: int
    n_rounds: int  # of whatever is timed as a whole


EFFORTS = {
    "trial": Effort(2, 1, 2, 1, 2, 1),  # shows only that everything runs
    "short": Effort(48, 8, 24, 120, 60, 1),
    "full": Effort(250, 21, 60, 120, 1000, 3),
}


class Row(NamedTuple):
    work: str
    peer: str
    n_runs: int
    our_ms: float
    peer_ms: float

    @classmethod
    def of(cls, work: str, peer: str, pairs: Iterable[Iterable[float]]) -> "Row":
        """The medians of pairs of our milliseconds and the peer's."""
        times = [tuple(pair) for pair in pairs]
        return cls(work, peer, len(times), *np.median(times, axis=0).tolist())


def timed(function: Callable, *arguments: object, **options: object) -> tuple[float, Any]:
    """The milliseconds that a call takes, and what it returns."""
    started = time.perf_counter()
    result = function(*arguments, **options)
    return 1000 * (time.perf_counter() - started), result


def milliseconds(function: Callable, *arguments: object, **options: object) -> float:
    return timed(function, *arguments, **options)[0]


def peak_bytes() -> int:
    """The most memory that this process has held."""
    status = Path("/proc/self/status")
    if status.exists():  # on Linux, getrusage also counts what the parent held
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
