"""A face's texture in the model's frame: brightness, coarser colour, and the light on its skin."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

# JPEG's brightness and two colour differences, all in grey levels.
_TO_PLANES = np.array(
    [[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]], np.float32
)
_TO_RGB = np.linalg.inv(_TO_PLANES)
SKIN_LEVEL = 150.0  # the brightness that skin is normalised to
FAINT_COLOUR = 5.0  # in grey levels: skin has more, unless the photo is grey or nearly so


# Fills planes (H x W x 3, at the model's exposure), given what is hidden and the landmarks.
Recover = Callable[[NDArray, NDArray, NDArray], NDArray]


def to_planes(rgb: NDArray) -> NDArray:
    return cv2.transform(rgb.astype(np.float32, copy=False), _TO_PLANES)


def to_rgb(planes: NDArray) -> NDArray:
    return cv2.transform(planes, _TO_RGB)


def chroma_shape(shape: tuple) -> tuple[int, int]:
    return (shape[0] + 1) // 2, (shape[1] + 1) // 2


def skin_colour(planes: NDArray, skin: NDArray, hidden: NDArray) -> NDArray:
    """The mean of each plane over the visible skin, or over whatever is visible if no skin is."""
    region = next((r for r in (skin & ~hidden, ~hidden) if r.any()), hidden)
    return np.array(cv2.mean(planes, region.view(np.uint8))[:3])


def exposure(planes: NDArray, skin: NDArray, hidden: NDArray) -> float:
    """What to divide a texture by so that its skin has the standard brightness."""
    return exposure_for(skin_colour(planes, skin, hidden)[0])


def exposure_for(skin_level: float) -> float:
    return max(float(skin_level), 10.0) / SKIN_LEVEL


def colourfulness(differences: NDArray) -> float:
    """How much of a network's colour suits skin with these colour `differences`: grey, none."""
    return min(float(np.hypot(*differences)) / FAINT_COLOUR, 1.0)


def fine_contrast(luma: NDArray) -> NDArray:
    """What the default method's patches hold: creases, lashes, lip lines and teeth."""
    return luma - cv2.GaussianBlur(luma, (0, 0), max(len(luma) / 96, 1.5))


def detail_patch_size(shape: tuple) -> int:
    return max(shape[0] // 32, 3)
