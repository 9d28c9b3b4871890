"""Rescaling samples: to the full 16 bits, and between straight and premultiplied alpha."""

import numpy as np
from numpy.typing import NDArray

_ROWS = 64  # in strips, so that no wider copy of the photo is held


def to_sixteen_bits(samples: NDArray, white: int) -> NDArray:
    levels = np.minimum(np.arange(65536), white) * (65535 / white)
    return np.rint(levels).astype(np.uint16)[samples]


def premultiply(pixels: NDArray) -> NDArray:
    white = np.uint32(np.iinfo(pixels.dtype).max)
    return _scaled(pixels, pixels[..., -1:], np.broadcast_to(white, (len(pixels), 1, 1)))


def unpremultiply(pixels: NDArray) -> NDArray:
    """`premultiply` undoes this exactly, unless a colour was brighter than its alpha."""
    white = np.uint32(np.iinfo(pixels.dtype).max)
    return _scaled(pixels, np.broadcast_to(white, (len(pixels), 1, 1)), pixels[..., -1:].clip(1))


def _scaled(pixels: NDArray, numerator: NDArray, denominator: NDArray) -> NDArray:
    scaled = pixels.copy()
    for top in range(0, len(pixels), _ROWS):
        rows = slice(top, top + _ROWS)
        colours = pixels[rows, :, :-1].astype(np.uint32) * numerator[rows] + denominator[rows] // 2
        scaled[rows, :, :-1] = np.minimum(colours // denominator[rows], np.iinfo(pixels.dtype).max)
    return scaled
