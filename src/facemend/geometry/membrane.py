"""Smooth inpainting: a membrane stretched over a hole, solved from coarse to fine."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.compiled import kernel

SWEEPS = 3  # at each level; the coarser level has already settled all but the finest error


# The kernels read rows with their channels flat. `channels` is a tuple as long as a pixel, so that
# Numba knows that length, and `_at` is unsigned, so that it does not test for a negative index.
_at = np.uint64


@kernel
def _halve(
    values: NDArray, hidden: NDArray, coarse: NDArray, coarse_hidden: NDArray, channels: tuple
) -> None:
    """Average the visible pixels of each 2 x 2 block."""
    (height, width), n = hidden.shape, len(channels)
    counts = np.empty(coarse_hidden.shape[1], np.float32)
    for y in range(len(coarse)):
        counts[:] = 0
        for row in range(2 * y, min(2 * y + 2, height)):
            for x in range(width):
                if not hidden[_at(row), x]:
                    counts[_at(x >> 1)] += 1
                    for c in range(n):
                        coarse[y, _at((x >> 1) * n + c)] += values[_at(row), _at(x * n + c)]
        for x in range(len(counts)):
            coarse_hidden[y, x] = counts[x] == 0
            for c in range(n):
                coarse[y, _at(x * n + c)] /= max(counts[x], np.float32(1))


@kernel
def _relax(values: NDArray, hidden: NDArray, channels: tuple) -> None:
    (height, width), n = hidden.shape, len(channels)
    for _ in range(SWEEPS):
        for y in range(height):
            row, up, down = values[y], values[max(y - 1, 0)], values[min(y + 1, height - 1)]
            for colour in range(2):
                for x in range(colour, width, 2):
                    if hidden[y, _at(x)]:
                        left, right = max(x - 1, 0) * n, min(x + 1, width - 1) * n
                        for c in range(n):
                            i = _at(x * n + c)
                            around = up[i] + down[i] + row[_at(left + c)] + row[_at(right + c)]
                            row[i] = np.float32(0.25) * around


def _stretch(values: NDArray, hidden: NDArray) -> None:
    if hidden.size == 1 or not hidden.any():
        return
    height, width, n_channels = values.shape
    rows, channels = values.reshape(height, -1), (0,) * n_channels
    coarse = np.zeros(((height + 1) // 2, (width + 1) // 2, n_channels), np.float32)
    coarse_hidden = np.empty(coarse.shape[:2], bool)
    _halve(rows, hidden, coarse.reshape(len(coarse), -1), coarse_hidden, channels)
    _stretch(coarse, coarse_hidden)
    cv2.copyTo(cv2.resize(coarse, None, fx=2, fy=2)[:height, :width], hidden.view(np.uint8), values)
    _relax(rows, hidden, channels)


def inpaint(values: NDArray, hidden: NDArray) -> NDArray:
    """`values` (H x W or H x W x C) as float32, with `hidden` filled smoothly from its rim."""
    filled = np.array(values, np.float32, order="C")
    _stretch(filled.reshape(*hidden.shape, -1), np.array(hidden, order="C"))
    return filled
