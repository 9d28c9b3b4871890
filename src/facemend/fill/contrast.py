"""Putting back the contrast that averaging over all likely faces takes from eyes and lips."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.frame.frame import Frame
from facemend.geometry import affine

BAND = 1 / 64  # contrast is what a blur of this share of the frame removes
# Chosen on held-out faces: the gain on the estimate's own contrast, which trades 0.3 dB for eyes
# that are not faint, and the share taken from the visible other side of a frontal face.
GAIN, MIRRORED = 0.3, 0.8
MAX_LOPSIDED = 0.06  # in frames: landmarks this far from symmetric mean that the sides differ


def _inside(region: NDArray, sigma: float) -> NDArray:
    """From 0 at the edge of `region` to 1 well inside it."""
    return (2 * cv2.GaussianBlur(region.astype(np.float32), (0, 0), sigma) - 1).clip(0, None)


def _frontality(frame: Frame, landmarks: NDArray) -> float:
    mean = frame.mean_shape
    sideways = (affine.apply(frame.align(landmarks), landmarks) - mean)[:, 0]
    middle = abs(mean[:, 0] - 0.5) < 0.05
    turn = abs(sideways[middle].mean()) if middle.any() else MAX_LOPSIDED
    return max(1 - float(turn) / MAX_LOPSIDED, 0.0)


def lost_contrast(frame: Frame, planes: NDArray, hidden: NDArray, landmarks: NDArray) -> NDArray:
    """What to add to the luma of `planes`, a texture whose `hidden` part is an estimate."""
    luma, sigma = np.ascontiguousarray(planes[..., 0]), BAND * len(hidden)
    shading = cv2.GaussianBlur(luma, (0, 0), sigma)
    contrast = luma - shading
    added = GAIN * _inside(hidden, sigma) * contrast
    if frame.symmetric:
        light = abs(shading) + 20  # each side keeps its own
        seen = _inside(~hidden & frame.skin(hidden.shape), sigma / 2)[:, ::-1]
        share = MIRRORED * _frontality(frame, landmarks) * seen * _inside(hidden, sigma / 2)
        added += share * ((contrast / light)[:, ::-1] * light - contrast - added)
    return added
