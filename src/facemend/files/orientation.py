"""Between stored pixels and the upright picture that a viewer shows, by EXIF's eight codes."""

import itertools

import cv2
import numpy as np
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


def stored_view(upright: NDArray, orientation: int) -> NDArray:
    """As `to_stored` with no copy, for reading a small part of a large photo."""
    swap, row_step, column_step = _directions(orientation)
    view = upright[::row_step, ::column_step]
    return view.swapaxes(0, 1) if swap else view


def changed_tiles(
    before: NDArray, after: NDArray, tile: tuple[int, int], orientation: int
) -> NDArray:
    """Which tiles (height, width) of the stored picture differ between two upright ones."""
    swap, *steps = _directions(orientation)
    rows, columns = (
        np.r_[0:length:size, length] if step > 0 else np.r_[0, np.arange(length, 0, -size)[::-1]]
        for length, size, step in zip(before.shape, tile[::-1] if swap else tile, steps)
    )
    # Compared upright, where the pixels lie in order in memory.
    starts = columns[:-1] * before[0, 0].size
    changed = np.zeros((len(rows) - 1, len(starts)), bool)
    for row, (top, end) in zip(changed, itertools.pairwise(rows)):
        old, new = (pixels[top:end].reshape(end - top, -1) for pixels in (before, after))
        if cv2.norm(old, new, cv2.NORM_INF):
            np.logical_or.reduceat((old != new).any(axis=0), starts, out=row)
    return stored_view(changed, orientation)


def _directions(orientation: int) -> tuple[bool, int, int]:
    swap, flip = _STEPS.get(orientation, (False, None))
    return swap, -1 if flip in (0, -1) else 1, -1 if flip in (1, -1) else 1
