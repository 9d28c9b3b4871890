"""iBUG .pts files, whose coordinates count from 1."""

import io
import os
import re

import numpy as np
from numpy.typing import NDArray

from facemend.errors import LandmarkError
from facemend.files.regular import open_regular

_LONGEST = 1 << 20  # characters: enough for 50,000 points
_LAYOUT = re.compile(r"(?P<header>[^{}]*)\{(?P<points>[^{}]*)\}[\s\x1a]*")
_COUNT = re.compile(r"n_points\s*:\s*(\d+)", re.IGNORECASE)


def read_landmarks(path: str | os.PathLike[str]) -> NDArray[np.float64]:
    """The N x 2 points (x, y) of a .pts file, 0-based."""
    try:
        with io.TextIOWrapper(open_regular(path, error=LandmarkError), "utf-8-sig") as file:
            text = file.read(_LONGEST + 1)
    except OSError as error:
        raise LandmarkError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise LandmarkError(f"{path} is not UTF-8 text: save it as UTF-8") from error
    layout = _LAYOUT.fullmatch(text)
    if not layout or len(text) > _LONGEST:
        raise LandmarkError(f"{path} is not a .pts file: expected one 'x y' a line inside {{ }}")
    first_line = layout["header"].count("\n") + 1
    points = [
        _parse_point(line, f"{path}, line {number}")
        for number, line in enumerate(layout["points"].split("\n"), first_line)
        if line.strip()
    ]
    count = _COUNT.search(layout["header"])
    if count and int(count[1]) != len(points):
        raise LandmarkError(f"{path} says n_points: {count[1]} but holds {len(points)} points")
    if not points:
        raise LandmarkError(f"{path} holds no points")
    return np.array(points) - 1


def _parse_point(line: str, where: str) -> tuple[float, float]:
    problem = f"{where}: expected two numbers such as '12.5 40', found {line.strip()[:40]!r}"
    try:
        x, y = map(float, line.split())
    except ValueError:
        raise LandmarkError(problem) from None
    if not np.isfinite((x, y)).all():
        raise LandmarkError(problem)
    return x, y
