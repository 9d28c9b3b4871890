"""One face, from its landmarks and hole to a fill at the picture's own resolution."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import regions
from facemend.geometry.membrane import inpaint
from facemend.geometry.regions import Box
from facemend.geometry.warp import NoWarp, Warp, sample
from facemend.methods.grain import add_grain
from facemend.methods.guidance import Guidance
from facemend.methods.method import Fill, Method, Shape
from facemend.model import texture
from facemend.model.model import Model

# A rim pixel further than this from the fill, in grey levels, is an edge or a leftover of the
# occluder, and must not bleed inward.
MAX_SEAM = 20.0
# A doubted pixel is filled too when it is this far from the reconstruction, at standard exposure.
LEFTOVER = 30.0
ERROR_SCALE = 1.0


@dataclass(frozen=True, eq=False)
class Hole:
    """What must be filled, and the larger region whose pixels are not believed.

    `doubted` pixels are kept unless they disagree with the reconstruction.
    """

    wanted: NDArray
    unknown: NDArray
    doubted: bool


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
    return blend(rgb, hole, fill, exposure, warp, landmarks if method.seamless else None)


def blend(
    rgb: NDArray,
    hole: Hole,
    fill: Fill,
    exposure: float,
    warp: Warp | NoWarp,
    landmarks: NDArray | None,
) -> Mended:
    """Warp `fill` back; with `landmarks`, also match it to its rim and to the skin's grain."""
    box = regions.box_of(hole.unknown if hole.doubted else hole.wanted, margin=2)
    where, covered = warp.from_frame(box)
    error = np.zeros(fill.planes.shape[:2], np.float32) if fill.error is None else fill.error
    frame = cv2.merge([texture.to_rgb(fill.planes), error * (ERROR_SCALE / 255)]) * exposure
    frame = sample(frame, where)
    colours, filled = cv2.cvtColor(frame, cv2.COLOR_RGBA2RGB), hole.wanted[box]
    if landmarks is not None and isinstance(warp, Warp):
        seam = cv2.subtract(rgb[box], colours, dtype=cv2.CV_32F)
        if hole.doubted:
            filled = filled | (hole.unknown[box] & _leftovers(seam, exposure, warp.zoom))
        colours += inpaint(seam.clip(-MAX_SEAM, MAX_SEAM, out=seam), filled | ~covered)
        add_grain(colours, box, rgb, hole.unknown, landmarks, warp.zoom)
    return Mended(box, filled & covered, colours, None if fill.error is None else frame[..., 3])


def _leftovers(residual: NDArray, exposure: float, zoom: float) -> NDArray:
    """Where the picture is unlike the reconstruction: a rim, a strap or a shadow that was missed."""
    limit = (LEFTOVER * exposure,) * 3
    unlike = ~cv2.inRange(residual, np.negative(limit), np.array(limit))
    return cv2.dilate(unlike, np.ones((2 * round(zoom) + 1,) * 2, np.uint8)) > 0
