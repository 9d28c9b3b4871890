"""The canvas: a face upright, in its own geometry, at a size that the painter knows."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.detection.hole import Hole
from facemend.fill.filler import Fill, HiddenFace
from facemend.geometry import affine, regions
from facemend.geometry.regions import Box
from facemend.locate.pose import Pose

FACE_SIZES = 118.0, 250.0  # a face between these keeps its own pixels
MAX_ROLL = 0.1  # radians; with less, turning the face would blur it for nothing
CONTEXT = 0.07  # in face sizes: how far around the hole the painter looks
MIN_HALF_WIDTH = 0.5  # in face sizes: it sees both sides of the face, even to fill one
STRIDE = 16  # the painter's coarsest, which divides the sides of its window
# The networks' 8 bits are too coarse for a dim face, so its window is brightened to this mean, as
# far as its highlights allow.
MIN_LEVEL, HIGHLIGHTS = 90.0, 0.98
MIDLINE = [27, 28, 51, 57]


@dataclass(frozen=True, eq=False)
class Canvas:
    """In `face`, all is wanted that is unknown in `window`, the part that the painter sees."""

    face: HiddenFace
    window: Box
    from_picture: NDArray
    gain: float  # how much brighter it is than the picture

    @classmethod
    def of(cls, face: HiddenFace) -> "Canvas":
        pose = Pose.of(face.shape.landmarks)
        size = float(np.clip(pose.size, *FACE_SIZES))
        turn = replace(pose, roll=pose.roll if abs(pose.roll) > MAX_ROLL else 0).to_crop(1, size)
        turn[:, 2] = turn[:, 2].round()
        points = affine.apply(turn, face.shape.landmarks)
        hole = affine.apply(turn, regions.outline_of(face.hole.wanted))
        low, high = window_around(hole, points, size)
        # The estimate needs all of the head, wherever the hole is.
        corner = np.minimum(low - STRIDE, round(-0.85 * size))
        shape = np.maximum(high + STRIDE, round(0.85 * size)) - corner
        matrix = affine.compose(affine.resizing(1, 1, *corner), turn)
        (left, top), (right, bottom) = low - corner, high - corner
        window = slice(top, bottom), slice(left, right)
        seen = _seen_through(face, matrix, tuple(shape), window)
        if (gain := _gain(seen.rgb[window], ~seen.hole.unknown[window])) > 1:
            seen = replace(seen, rgb=cv2.convertScaleAbs(seen.rgb, alpha=gain))
        return cls(seen, window, matrix, gain)

    def to_picture(self, fill: Fill, face: HiddenFace, margin: float) -> Fill:
        """`fill`, which covers the window, over what `face` wants and `margin` pixels around."""
        matrix = affine.compose(affine.resizing(1, 1, *regions.corner(fill.box)), self.from_picture)
        zoom = max(fill.zoom / affine.scale_of(matrix), 1)
        box = regions.box_of(face.hole.wanted, margin + 2 + zoom)

        def moved(values: NDArray, filter: int) -> NDArray:
            values = values / np.float32(self.gain) if self.gain > 1 else values
            return affine.spread(values, matrix, box, filter)

        error = None if fill.error is None else moved(fill.error, cv2.INTER_LINEAR)
        return Fill(box, moved(fill.rgb, cv2.INTER_CUBIC), error, zoom)


def window_around(hole: NDArray, landmarks: NDArray, size: float) -> tuple[NDArray, NDArray]:
    """The corners of a window around the points `hole`, centred on the face's midline."""
    low, high = hole.min(0) - CONTEXT * size, hole.max(0) + CONTEXT * size
    centre = np.array([landmarks[MIDLINE, 0].mean(), (low[1] + high[1]) / 2])
    half = np.maximum(centre - low, high - centre)
    half[0] = max(half[0] - CONTEXT * size / 2, MIN_HALF_WIDTH * size)
    sides = STRIDE * np.ceil(2 * half / STRIDE).astype(int)
    low = (centre - (sides - 1) / 2).round().astype(int)
    return low, low + sides


def _gain(rgb: NDArray, known: NDArray) -> float:
    level = np.mean(cv2.mean(rgb, known.view(np.uint8))[:3])
    if not 0 < level < MIN_LEVEL:
        return 1.0
    reds = cv2.calcHist([rgb], [0], known.view(np.uint8), [256], [0, 256]).cumsum()
    highlights = np.searchsorted(reds, HIGHLIGHTS * reds[-1])
    return max(float(min(MIN_LEVEL / level, 255 / (highlights + 1))), 1.0)


def _seen_through(face: HiddenFace, matrix: NDArray, size: tuple, window: Box) -> HiddenFace:
    # No known pixel may take a part of an unknown one, so the mask goes through the same filter.
    rgb = affine.resample(face.rgb, matrix, size, 0)
    unknown = affine.resample(regions.levels(face.hole.unknown), matrix, size, 255) > 0
    wanted = np.zeros_like(unknown)
    wanted[window] = unknown[window]
    canvas = replace(face, rgb=rgb, hole=Hole(wanted, unknown, np.zeros_like(unknown)))
    return canvas.at(affine.apply(matrix, face.shape.landmarks))
