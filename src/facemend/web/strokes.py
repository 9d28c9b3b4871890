"""Brush and eraser strokes. They are kept as lines, so a preview's scale costs them no detail."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Stroke:
    """A round-ended line through N x 2 `points` (x, y), in the full-size photo's pixels."""

    points: NDArray
    width: float
    erases: bool = False


def apply_strokes(mask: NDArray, strokes: Iterable[Stroke]) -> NDArray[np.bool_]:
    """A copy of `mask` with `strokes` drawn on it in order."""
    canvas = mask.astype(np.uint8)
    for stroke in strokes:
        # The first point is doubled so that a tap, which has only one, draws a dot.
        line = np.rint([stroke.points[0], *stroke.points]).astype(np.int32)
        cv2.polylines(canvas, [line], False, int(not stroke.erases), max(round(stroke.width), 1))
    return canvas.view(bool)
