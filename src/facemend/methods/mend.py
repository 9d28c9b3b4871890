"""One face, from its landmarks and hole to a fill at the picture's own resolution."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.methods.blend import Hole, Mended, blend
from facemend.methods.guidance import Guidance
from facemend.methods.method import Method, Shape
from facemend.model import texture
from facemend.model.model import Model

# The network learned its error with true landmarks, so on held-out faces it is this much too low.
ERROR_SCALE = 1.27


def fit_shape(model: Model, method: Method, shape: Shape, guidance: Guidance) -> NDArray:
    if model.mesh is None:
        return shape.landmarks
    return guidance.steer_shape(model, shape, method.complete_shape(model, shape))


def mend(
    model: Model, method: Method, guidance: Guidance, rgb: NDArray, landmarks: NDArray, hole: Hole
) -> Mended:
    """Fill the part of `hole` that the mesh covers."""
    warp = model.warp(landmarks, method.frame_side(model))
    frame, hidden = warp.to_frame(rgb, hole.unknown)
    planes = texture.to_planes(frame)
    exposure = model.exposure(planes, hidden)
    planes /= exposure
    fill = method.recover(model, planes, hidden, landmarks)
    fill = guidance.steer_texture(model, method, fill, hidden)
    error = np.zeros(hidden.shape, np.float32) if fill.error is None else fill.error
    frame = cv2.merge([texture.to_rgb(fill.planes), error * (ERROR_SCALE / 255)]) * exposure
    seamless = method.seamless and model.mesh is not None
    return blend(rgb, hole, frame, warp, landmarks if seamless else None)
