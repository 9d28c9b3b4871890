"""Between stored pixels and the upright picture that a viewer shows, by EXIF's eight codes."""

import cv2
from numpy.typing import NDArray

# Per code: whether to swap the axes, then OpenCV's flip (1: left-right, 0: top-bottom, -1: both).
_STEPS = {
    2: (False, 1), 3: (False, -1), 4: (False, 0),
    5: (True, None), 6: (True, 1), 7: (True, -1), 8: (True, 0),
}  # fmt: skip
_INVERSE = {6: 8, 8: 6}  # the other six undo themselves


def to_upright(stored: NDArray, orientation: int) -> NDArray:
    swap, flip = _STEPS.get(orientation, (False, None))
    pixels = cv2.transpose(stored) if swap else stored
    return pixels if flip is None else cv2.flip(pixels, flip, dst=pixels if swap else None)


def to_stored(upright: NDArray, orientation: int) -> NDArray:
    return to_upright(upright, _INVERSE.get(orientation, orientation))
