"""Between a caller's array, of any depth and channels, and the 8-bit RGB that the models read."""

import cv2
import numpy as np
from numpy.typing import NDArray


def _colours(pixels: NDArray) -> NDArray:
    """A view of the grey or RGB channels, without alpha: H x W x 1 or H x W x 3."""
    channels = pixels if pixels.ndim == 3 else pixels[..., None]
    return channels[..., : 3 if channels.shape[2] >= 3 else 1]


def _white(pixels: NDArray) -> float:
    return float(np.iinfo(pixels.dtype).max) if pixels.dtype.kind == "u" else 1.0


def as_rgb8(pixels: NDArray) -> NDArray:
    """`pixels` as contiguous RGB uint8: the array itself if it is that already."""
    colours = _colours(pixels)
    if colours.dtype != np.uint8:
        levels = np.empty(colours.shape, np.uint8)
        gain = np.float32(255 / _white(pixels))
        for top in range(0, len(colours), 256):  # in strips, so that no float copy is held
            levels[top : top + 256] = (colours[top : top + 256] * gain).round().clip(0, 255)
        colours = levels
    colours = np.ascontiguousarray(colours)
    return colours if colours.shape[2] == 3 else cv2.cvtColor(colours, cv2.COLOR_GRAY2RGB)


def paint(pixels: NDArray, rgb: NDArray, where: NDArray) -> None:
    """Write `rgb` (float32, 0 to 255) into `pixels` at their own depth, leaving alpha alone."""
    colours = _colours(pixels)
    if colours.shape[2] == 1:
        rgb = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[..., None]
    white = _white(pixels)
    if pixels.dtype.kind == "u":
        depth = cv2.CV_8U if pixels.itemsize == 1 else cv2.CV_16U
        values = cv2.addWeighted(rgb, white / 255, rgb, 0, 0, dtype=depth)  # rounds and clips
    else:
        values = rgb.clip(0, 255) / 255
    values = values.reshape(colours.shape).astype(pixels.dtype, copy=False)
    pixel = f"V{colours.shape[2] * pixels.itemsize}"  # copied whole, runs of them are quick
    np.copyto(colours.view(pixel)[..., 0], values.view(pixel)[..., 0], where=where)
