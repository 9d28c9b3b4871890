"""Lifting an occluder's shadow: the light is the fill's, and the skin stays the person's."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.fill.filler import Fill, HiddenFace
from facemend.geometry import regions
from facemend.geometry.filters import smooth

LIGHT, MIN_SIGMA = 1 / 120, 1.2  # light is what this blur keeps, in face sizes and in pixels
FEATHER = 3.0  # in those blurs: how far from the occluder the skin is wholly the photo's
BLACK = 12.0
# In log brightness: skin whose contrast is this unlike the fill's is a bit of the occluder.
UNLIKE = 0.1, 0.2


def lift_shadow(colours: NDArray, face: HiddenFace, fill: Fill) -> None:
    """Give the shaded part of `colours`, which cover the fill's box, the photo's own texture."""
    shaded = face.hole.shaded[fill.box]
    if not shaded.any():
        return
    sigma = max(LIGHT * float(np.ptp(face.shape.landmarks, axis=0).mean()), MIN_SIGMA)
    box = regions.box_of(shaded, 3 * sigma)
    shaded, covered = shaded[box], (face.hole.unknown[fill.box] & ~shaded)[box]
    seen = (~covered).astype(np.float32)
    photo, filled = (
        cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) + np.float32(BLACK)
        for rgb in (face.rgb[fill.box][box], colours[box].clip(0))
    )
    lifted = photo * (smooth(filled * seen, sigma) + 1e-3) / (smooth(photo * seen, sigma) + 1e-3)
    change = np.log(lifted / filled)
    unlike = cv2.dilate(smooth(abs(change) * seen, sigma / 2), np.ones((3, 3), np.uint8))
    share = ((UNLIKE[1] - unlike) / (UNLIKE[1] - UNLIKE[0])).clip(0, 1) * shaded
    share *= (regions.distance_to(covered) / (FEATHER * sigma)).clip(0, 1)
    colours[box] += np.expm1(share * change)[..., None] * (colours[box] + np.float32(BLACK))
