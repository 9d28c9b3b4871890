"""What the page asks for one face: its choices, its references and its strokes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry.regions import Box, corner

_WIDEST = 32767  # OpenCV draws no thicker line


@dataclass(frozen=True)
class Stroke:
    """A round-ended line in the full-size photo's pixels, so that no zoom costs it detail.

    It is cut to `within`, the part of the photo that was on show when it was drawn.
    """

    points: tuple[tuple[float, float], ...]
    width: float
    erases: bool
    within: Box = field(hash=False)  # slices have no hash before Python 3.12

    @classmethod
    def parse(cls, sent: Any) -> "Stroke":
        points = tuple((float(x), float(y)) for x, y in sent["points"])
        width = float(sent["width"])
        if not points or not np.isfinite(points).all() or not 0 < width < np.inf:
            raise ValueError("a stroke needs points and a width")
        return cls(points, width, bool(sent["erases"]), parse_box(sent["within"]))


@dataclass(frozen=True)
class Edit:
    """A `remove` of None is "auto", and variant 0 is no seed. `references` are ids of photos."""

    method: str
    remove: tuple[str, ...] | None = None
    variant: int = 0
    references: tuple[str, ...] = ()
    strokes: tuple[Stroke, ...] = ()
    restoring: bool = True

    @classmethod
    def parse(cls, sent: Any) -> "Edit":
        return cls(
            str(sent["method"]),
            None if sent["remove"] is None else tuple(map(str, sent["remove"])),
            int(sent["variant"]),
            tuple(map(str, sent["references"])),
            tuple(map(Stroke.parse, sent["strokes"])),
            bool(sent["restoring"]),
        )


def parse_box(sent: Any) -> Box:
    x, y, width, height = (int(sent[key]) for key in ("x", "y", "width", "height"))
    if min(x, y) < 0 or min(width, height) < 1:
        raise ValueError("a box lies in the photo and is not empty")
    return slice(y, y + height), slice(x, x + width)


def draw_strokes(mask: NDArray[np.bool_], strokes: Iterable[Stroke]) -> None:
    for stroke in strokes:
        canvas = mask[stroke.within].view(np.uint8)
        # The first point is doubled so that a tap, which has only one, draws a dot.
        line = np.array([stroke.points[0], *stroke.points]) - corner(stroke.within)
        line -= 0.5  # from the page's pixel corners to OpenCV's pixel centres
        thickness = min(max(round(stroke.width), 1), _WIDEST)
        if canvas.size:
            cv2.polylines(
                canvas, [line.round().astype(np.int32)], False, not stroke.erases, thickness
            )
