"""Arrays in OpenCV's order of channels. Inside facemend everything is RGB."""

from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facemend.files.decoding import is_encoded
from facemend.files.photos import Photo, read_photo
from facemend.options import check_choice

Channels = Literal["rgb", "bgr"]


def reordered(pixels: NDArray, channels: Channels) -> NDArray:
    """From RGB(A) to `channels`, or back. Grey has no order."""
    if channels == "rgb" or pixels.ndim == 2 or pixels.shape[2] < 3:
        return pixels
    if pixels.dtype in (np.uint8, np.uint16, np.float32):  # all that OpenCV converts
        return cv2.cvtColor(
            pixels, cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA
        )
    return pixels.take([2, 1, 0, 3][: pixels.shape[2]], axis=2)


def read_as_rgb(source: Any, channels: Channels) -> Photo:
    """An array is in the order of `channels`. Files and PIL images know their own."""
    check_choice("channels", channels, ("rgb", "bgr"))
    photo = read_photo(source)
    if isinstance(source, Photo | Image.Image) or is_encoded(source):
        return photo
    return Photo(reordered(photo.pixels, channels))
