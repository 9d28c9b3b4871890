"""One face, from its landmarks and hole to a fill at the picture's own resolution."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import regions
from facemend.geometry.membrane import inpaint
from facemend.geometry.regions import Box
from facemend.geometry.warp import sample
from facemend.methods import grain
from facemend.methods.guidance import Guidance
from facemend.methods.method import Method, Shape
from facemend.model import texture
from facemend.model.model import Model

# A rim pixel further than this from the fill, in grey levels, is an edge or a leftover of the
# occluder, and must not bleed inward.
MAX_SEAM = 20.0
ERROR_SCALE = 1.0


@dataclass(frozen=True, eq=False)
class Mended:
    """The fill of one face: `rgb` (0 to 255) and `error` (0 to 1) hold where `filled` is True."""

    box: Box
    filled: NDArray
    rgb: NDArray
    error: NDArray | None


def fit_shape(model: Model, method: Method, shape: Shape, guidance: Guidance) -> NDArray:
    if model.mesh is None:
        return shape.landmarks
    return guidance.steer_shape(model, shape, method.complete_shape(model, shape))


def mend(
    model: Model,
    method: Method,
    guidance: Guidance,
    rgb: NDArray,
    landmarks: NDArray,
    *,
    hole: NDArray,
    distrusted: NDArray,
) -> Mended | None:
    """Fill the part of `hole` that the mesh covers, looking at no `distrusted` pixel of `rgb`."""
    warp = model.warp(landmarks, method.frame_side(model))
    box = regions.box_of(hole, margin=2)
    where, covered = warp.from_frame(box)
    filled = hole[box] & covered
    if not filled.any():
        return None

    frame, hidden = warp.to_frame(rgb, distrusted)
    planes = texture.to_planes(frame)
    exposure = model.exposure(planes, hidden)
    planes /= exposure
    fill = method.recover(model, planes, hidden, landmarks)
    fill = guidance.steer_texture(model, method, fill, hidden)

    colours = sample(texture.to_rgb(fill.planes) * exposure, where)
    if method.seamless and model.mesh is not None:
        seam = cv2.subtract(rgb[box], colours, dtype=cv2.CV_32F).clip(-MAX_SEAM, MAX_SEAM)
        colours += inpaint(seam, hole[box] | ~covered)
        _add_grain(colours, rgb, distrusted, landmarks, warp.zoom)
    error = None
    if fill.error is not None:
        error = cv2.remap(
            fill.error * (ERROR_SCALE * exposure / 255), where, None, cv2.INTER_LINEAR
        )
    return Mended(box, filled, colours, error)


def _add_grain(
    colours: NDArray, rgb: NDArray, distrusted: NDArray, landmarks: NDArray, zoom: float
) -> None:
    face = regions.box_around(landmarks, 0, rgb.shape)
    skin = regions.hull_mask(landmarks - regions.corner(face), rgb[face].shape) & ~distrusted[face]
    width = float(np.ptp(landmarks, axis=0).min())
    field = grain.borrow(rgb[face], skin, zoom, width, colours.shape[:2])
    colours += (colours + 20) * cv2.merge([field] * 3)
