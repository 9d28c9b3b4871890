"""A picture of a photo before and after, for people to look at."""

import cv2
import numpy as np
from numpy.typing import NDArray

_LONGEST_SIDE = 1280  # of one panel: three of them fill a 4K screen
TINT = 255, 0, 160  # magenta, which no skin has


def side_by_side(before: NDArray, mask: NDArray, after: NDArray) -> NDArray[np.uint8]:
    """Three 8-bit RGB panels in a row: the photo, the photo with its mask tinted, the result."""
    height, width = mask.shape
    scale = min(1, _LONGEST_SIDE / max(height, width))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    left, right = as_shown(before, size), as_shown(after, size)
    hidden = cv2.resize(mask * np.uint8(255), size, interpolation=cv2.INTER_AREA) > 0
    tinted = left // 2 + np.array(TINT, np.uint8) // 2
    return np.hstack([left, np.where(hidden[..., None], tinted, left), right])


def as_shown(pixels: NDArray, size: tuple[int, int]) -> NDArray[np.uint8]:
    """Pixels of any depth and channels as 8-bit RGB of `size` (width, height)."""
    white = 1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max
    resizable = pixels.astype(np.float32) if white == 1 else pixels
    small: NDArray = np.atleast_3d(cv2.resize(resizable, size, interpolation=cv2.INTER_AREA))
    if white == 255 and small.shape[2] == 3:
        return small.astype(np.uint8, copy=False)
    small = small / white
    if small.shape[2] in (2, 4):
        small = 1 + (small[..., :-1] - 1) * small[..., -1:]  # on white, as a viewer shows it
    return np.rint(np.broadcast_to(small.clip(0, 1), (*small.shape[:2], 3)) * 255).astype(np.uint8)
