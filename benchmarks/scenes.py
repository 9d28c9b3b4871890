"""Cluttered 12-megapixel photos, each with one covered face.

Clutter matters: whatever looks a little like a face costs a closer look, and detail makes a JPEG
slow to decode.
"""

from functools import cache
from itertools import product

import cv2
import numpy as np
import skimage.data
from numpy.typing import NDArray

from benchmarks.cases import framed
from facemend.pixels import as_rgb8
from training.validation import Case

SIZE, FACE = (4000, 3000), 1000
PANEL = 1600, 1900  # how much of the portrait is kept: the head and its occluder
TILE = 500
# All are CC0 or in the public domain, and come in scikit-image's wheel.
CLUTTER = "coffee", "rocket", "brick", "grass", "gravel", "hubble_deep_field"
LOOKALIKES = *CLUTTER, "chelsea", "coins"  # a cat, and coins with heads: a hard case
GRAIN = 3.0  # levels: without a sensor's noise a JPEG is far smaller and quicker than a camera's


def cluttered(
    case: Case, seed: int, pictures: tuple[str, ...] = CLUTTER
) -> tuple[NDArray, NDArray]:
    """The covered face on a patchwork of photos, and its occluder's mask."""
    rng, (width, height) = np.random.default_rng(seed), SIZE
    photo, mask = np.empty((height, width, 3), np.uint8), np.zeros((height, width), bool)
    for top, left in product(range(0, height, TILE), range(0, width, TILE)):
        photo[top : top + TILE, left : left + TILE] = _tile(_picture(rng.choice(pictures)), rng)
    left, top = rng.integers(np.subtract(SIZE, PANEL))
    panel = np.s_[top : top + PANEL[1], left : left + PANEL[0]]
    photo[panel] = framed(case.covered, case.points, FACE, PANEL)[0]
    mask[panel] = framed(np.uint8(255) * (case.alpha > 0), case.points, FACE, PANEL)[0] > 127
    return cv2.add(photo, _grain(), dtype=cv2.CV_8U), mask


def _tile(picture: NDArray, rng: np.random.Generator) -> NDArray:
    side = int(min(picture.shape[:2]) * rng.uniform(0.6, 1))
    top, left = rng.integers(np.subtract(picture.shape[:2], side - 1))
    return cv2.resize(picture[top : top + side, left : left + side], (TILE, TILE))


@cache
def _picture(name: str) -> NDArray:
    return as_rgb8(getattr(skimage.data, name)())


@cache
def _grain() -> NDArray:
    grain = GRAIN * np.random.default_rng(0).standard_normal(SIZE[::-1], np.float32)
    return cv2.merge(3 * [grain.round().astype(np.int8)])
