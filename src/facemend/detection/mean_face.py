"""The papers' detector: an Ising cut against a guess at the clean face, in the model's frame."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.detection.occlusion import Occlusion, surround
from facemend.frame import texture
from facemend.locate.face import LocatedFace
from facemend.model.model import Model
from facemend.mrf import ising

# With no values given, c is this many times the training faces' mean squared residual, and w_b
# this many times c. They gave the best overlap with blocks pasted on held-out faces.
COST_OVER_RESIDUAL, EDGE_OVER_COST = 1.0, 2.0
# The papers' crops hold only the face. Around it, hair and background never match the mean.
SEARCH_SCALE = 1.05


def cut_against(
    model: Model, luma: NDArray, guess: NDArray, cost: float | None, weight: float | None
) -> NDArray:
    """The mask of least energy, for c = `cost` and w_b = `weight` (Yun and Choi, eq. 12-14)."""
    face = model.frame.outline(model.size, SEARCH_SCALE)
    if cost is None:
        cost = COST_OVER_RESIDUAL * float(model.luma.value_variances[face].mean())
    weight = EDGE_OVER_COST * cost if weight is None else weight
    unary = np.where(face, cost - (luma - guess) ** 2, cost)
    return ising.cut(unary, 2 * weight, 2 * weight)  # -b_i b_j rises by 2 across a cut


def detect_in_frame(
    model: Model, find: Callable[[Model, NDArray], NDArray], rgb: NDArray, face: LocatedFace
) -> Occlusion:
    """Warp the face to the frame, let `find` say which of its luma is hidden, and warp back."""
    box, warp = surround(face, rgb.shape), model.frame.warp(face.landmarks, model.size[0])
    frame, beyond = warp.to_frame(rgb)
    planes = texture.to_planes(frame)
    found = find(model, planes[..., 0] / model.frame.exposure(planes, beyond)) & ~beyond
    where, _ = warp.from_frame(box)
    hidden = cv2.remap(found.view(np.uint8), where, None, cv2.INTER_NEAREST)
    return Occlusion(face, box, unnamed=hidden.view(bool))
