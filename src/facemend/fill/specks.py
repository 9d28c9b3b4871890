"""Tempering what the painter invents on plain skin.

It has learned that skin is not smooth, but not whose skin this is, so it adds freckles, scales and
coloured specks. The photo's own grain is a better source of those.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.frame import texture
from facemend.geometry import regions
from facemend.locate import scheme
from facemend.locate.pose import Pose

FINE = 1.5  # pixels: a speck is what this blur removes
KEPT = 0.35  # the share of the specks that stays
MARGIN = 0.025  # in face sizes: how far a feature's own fine lines reach


def tempered(change: NDArray, landmarks: NDArray) -> NDArray:
    """The painter's `change` (RGB), with no coloured specks, and fewer others off the features."""
    luma, *colours = cv2.split(texture.to_planes(change))
    features = np.any(
        [regions.hull_mask(landmarks[f], luma.shape) for f in scheme.FEATURES], axis=0
    )
    away = regions.distance_to(features) / (MARGIN * Pose.of(landmarks).size)
    share = (away - 0.5).clip(0, 1) * np.float32(1 - KEPT)
    luma += share * (cv2.GaussianBlur(luma, (0, 0), FINE) - luma)
    return texture.to_rgb(cv2.merge([luma, *(cv2.medianBlur(plane, 5) for plane in colours)]))
