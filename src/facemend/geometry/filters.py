"""Filters whose cost does not grow with their reach."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine

_SMALL_SIGMA = 1.3  # a wider blur is made on a picture that is shrunk to suit


def smooth(values: NDArray, sigma: float) -> NDArray:
    """Close to a Gaussian blur. 8-bit values give float32."""
    step = affine.shrink_factor(values.shape, _SMALL_SIGMA / sigma * 0.6)
    small, _ = affine.shrink(values, 1 / step)
    small = small.astype(np.float32) if small.dtype == np.uint8 else small
    side = 2 * round(2.5 * sigma / step) + 1
    return affine.enlarge(cv2.GaussianBlur(small, (side, side), sigma / step), step, values.shape)
