"""The bar that joins the tops of some sunglasses' lenses. It is too thin for the network's crop."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine, regions
from facemend.locate.landmarker import Reading
from facemend.locate.pose import BLANK, CROP_FACE

ZOOM = 2  # at which the bar is looked for, beside the crop
HALF_WIDTH = 0.06  # in face sizes: how much of the gap is examined, on each side of its middle
HEIGHT, RISE = 1.0, 0.1  # in lengths of the nose: above the eyes, and above the lenses
MIN_CONTRAST = 0.08  # of a line against the skin above and below it


def gap_with_bar(rgb: NDArray, reading: Reading) -> NDArray:
    """In the crop, the gap between the lenses if a line crosses it, and otherwise nothing."""
    points, hidden = affine.apply(reading.to_crop, reading.landmarks), reading.hidden_odds > 0
    eyes, up = points[[68, 69]], HEIGHT * (points[27] - points[33])
    rows, columns = np.nonzero(regions.hull_mask(np.r_[eyes, eyes + up], hidden.shape) & hidden)
    if not len(rows):
        return np.zeros_like(hidden)
    lenses = np.c_[columns, rows]
    gap = regions.hull_mask(np.r_[lenses, lenses + RISE * up], hidden.shape)
    clear = gap & (regions.distance_to(hidden) > 1.5)
    box = regions.box_around(
        np.r_[[points[27]], [points[27] + up]], HALF_WIDTH * CROP_FACE, gap.shape
    )
    return gap & (clear[box].any() and _contrast(rgb, reading, box, clear[box]) > MIN_CONTRAST)


def _contrast(rgb: NDArray, reading: Reading, box: regions.Box, clear: NDArray) -> float:
    """That of the plainest line that runs across most of `box` of the crop, where it is `clear`."""
    clear = clear.repeat(ZOOM, 0).repeat(ZOOM, 1)
    view = affine.compose(affine.resizing(ZOOM, ZOOM, *regions.corner(box)), reading.to_crop)
    patch = affine.resample(rgb, view, clear.shape[::-1], BLANK)
    levels = cv2.blur(np.log(patch + np.float32(20)), (3, 1))
    ridges = abs(cv2.filter2D(levels, -1, np.array([[-0.5], [0], [1], [0], [-0.5]]))).max(2)
    return float(np.median((ridges * clear).max(0)))
