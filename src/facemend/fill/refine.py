"""The learned correction of the global texture, for the bundled model."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.frame.frame import Frame
from facemend.frame.texture import colourfulness, skin_colour
from facemend.geometry import affine
from facemend.model.parts import Refiner
from facemend.networks import network

N_EXPRESSION = 4
# The network learned its error with true landmarks, so on held-out faces it is this much too low.
ERROR_SCALE = 1.27


def expression(frame: Frame, landmarks: NDArray) -> NDArray:
    """What the warp hides from the network: how open mouth and eyes are, the smile, the turn."""
    x, y = affine.apply(frame.align(landmarks), landmarks).T
    mouth = 60 * (y[65:68].mean() - y[61:64].mean()) - 1
    eyes = 150 * (y[[40, 41, 46, 47]].mean() - y[[37, 38, 43, 44]].mean()) - 4.5
    smile = 30 * (x[54] - x[48]) - 7.5
    turn = 12 * (x[30] - (x[2] + x[14]) / 2)
    return np.array([mouth, eyes, smile, turn], np.float32)


def refine(
    refiner: Refiner, frame: Frame, estimate: NDArray, hidden: NDArray, landmarks: NDArray
) -> tuple[NDArray, NDArray]:
    """The corrected planes, and each pixel's expected error in grey levels."""
    share = hidden.astype(np.float32)
    inputs = {"planes": estimate, "hidden": share, "expression": expression(frame, landmarks)}
    luma, coarse = network(refiner.network).run(None, {k: v[None] for k, v in inputs.items()})
    blue, red, error = (cv2.resize(plane, hidden.shape[::-1]) for plane in coarse[0])
    tinted = share * colourfulness(skin_colour(estimate, frame.skin(hidden.shape), hidden)[1:])
    change = cv2.merge([luma[0] * share, blue * tinted, red * tinted])
    return estimate + change, ERROR_SCALE * (np.maximum(error + 8, 0) + 1)
