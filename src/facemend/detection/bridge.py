"""Between the lenses of sunglasses: the bridge's shadow, and a bar too thin for the network."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine, regions
from facemend.locate.landmarker import Reading
from facemend.locate.pose import BLANK, CROP_FACE

ZOOM = 2  # at which the bar is looked for, beside the crop
HALF_WIDTH = 0.06  # in face sizes: how much of the gap is examined, on each side of its middle
HEIGHT, RISE = 1.0, 0.1  # in lengths of the nose: above the eyes, and above the lenses
RIM = 0.025  # in face sizes, beside a bar
SHADE = 0.06  # in face sizes: a shadow left this near the bridge would be drawn as one long brow
MIN_CONTRAST = 0.08  # of a line against the skin above and below it


def between_lenses(rgb: NDArray, reading: Reading) -> NDArray:
    """In the crop, the bottom of the gap between the lenses, and any line that crosses it."""
    points, hidden = affine.apply(reading.to_crop, reading.landmarks), reading.hidden_odds > 0
    eyes, up = points[[68, 69]], HEIGHT * (points[27] - points[33])
    rows, columns = np.nonzero(regions.hull_mask(np.r_[eyes, eyes + up], hidden.shape) & hidden)
    if not len(rows):
        return np.zeros_like(hidden)
    lenses = np.c_[columns, rows]
    gap = regions.hull_mask(np.r_[lenses, lenses + RISE * up], hidden.shape)
    distance = regions.distance_to(hidden)
    clear = gap & (distance > 1.5)
    box = regions.box_around(
        np.r_[[points[27]], [points[27] + up]], HALF_WIDTH * CROP_FACE, gap.shape
    )
    ridges = _ridges(rgb, reading, box, clear[box]) if clear[box].any() else np.zeros((1, 1))
    taken = np.zeros_like(hidden)
    taken[box] = distance[box] <= SHADE * CROP_FACE
    if np.median(ridges.max(0)) > MIN_CONTRAST:
        top, bottom = box[0].start + np.quantile(ridges.argmax(0), [0.15, 0.5]) / ZOOM
        taken[max(round(top - RIM * CROP_FACE), 0) : round(bottom + RIM * CROP_FACE)] = True
    return gap & taken


def _ridges(rgb: NDArray, reading: Reading, box: regions.Box, clear: NDArray) -> NDArray:
    """In `box` of the crop, enlarged, the contrast of level lines where it is `clear`."""
    clear = clear.repeat(ZOOM, 0).repeat(ZOOM, 1)
    view = affine.compose(affine.resizing(ZOOM, ZOOM, *regions.corner(box)), reading.to_crop)
    patch = affine.resample(rgb, view, clear.shape[::-1], BLANK)
    levels = cv2.blur(np.log(patch + np.float32(20)), (3, 1))
    return clear * abs(cv2.filter2D(levels, -1, np.array([[-0.5], [0], [1], [0], [-0.5]]))).max(2)
