"""Smooth inpainting: a membrane stretched over a hole, solved from coarse to fine."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.compiled import kernel

SWEEPS = 3  # at each level; the coarser level has already settled all but the finest error


@kernel
def _halve(values: NDArray, hidden: NDArray, coarse: NDArray, coarse_hidden: NDArray) -> None:
    """Average the visible pixels of each 2 x 2 block."""
    height, width, channels = values.shape
    for y in range(coarse.shape[0]):
        for x in range(coarse.shape[1]):
            count = 0
            for row in range(2 * y, min(2 * y + 2, height)):
                for column in range(2 * x, min(2 * x + 2, width)):
                    if not hidden[row, column]:
                        count += 1
                        for c in range(channels):
                            coarse[y, x, c] += values[row, column, c]
            coarse_hidden[y, x] = count == 0
            for c in range(channels):
                coarse[y, x, c] /= max(count, 1)


@kernel
def _relax(values: NDArray, hidden: NDArray) -> None:
    height, width, channels = values.shape
    for _ in range(SWEEPS):
        for y in range(height):
            up, down = max(y - 1, 0), min(y + 1, height - 1)
            for colour in range(2):
                for x in range(colour, width, 2):
                    if hidden[y, x]:
                        left, right = max(x - 1, 0), min(x + 1, width - 1)
                        for c in range(channels):
                            values[y, x, c] = np.float32(0.25) * (
                                values[up, x, c]
                                + values[down, x, c]
                                + values[y, left, c]
                                + values[y, right, c]
                            )


def halve(values: NDArray, hidden: NDArray) -> tuple[NDArray, NDArray]:
    """`values` (float32, H x W x C) at half size from their visible pixels, and what is hidden."""
    height, width = (len(hidden) + 1) // 2, (hidden.shape[1] + 1) // 2
    coarse = np.zeros((height, width, values.shape[2]), np.float32)
    coarse_hidden = np.empty((height, width), bool)
    _halve(values, hidden, coarse, coarse_hidden)
    return coarse, coarse_hidden


def _stretch(values: NDArray, hidden: NDArray) -> None:
    if hidden.size == 1 or not hidden.any():
        return
    coarse, coarse_hidden = halve(values, hidden)
    _stretch(coarse, coarse_hidden)
    guess = cv2.resize(coarse, None, fx=2, fy=2)[: len(hidden), : hidden.shape[1]]
    cv2.copyTo(guess, hidden.view(np.uint8), values)
    _relax(values, hidden)


def inpaint(values: NDArray, hidden: NDArray) -> NDArray:
    """`values` (H x W or H x W x C) as float32, with `hidden` filled smoothly from its rim."""
    filled = np.array(values, np.float32, order="C")
    _stretch(filled.reshape(*hidden.shape, -1), np.array(hidden, order="C"))
    return filled
