"""Lifting an occluder's shadow: the light is the fill's, and the skin stays the person's."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.blend.brightness import brighten
from facemend.fill.filler import Fill, HiddenFace
from facemend.geometry import affine, regions
from facemend.geometry.filters import smooth

LIGHT, MIN_SIGMA = 1 / 120, 1.2  # light is what this blur keeps, in face sizes and in pixels
FEATHER = 3.0  # in those blurs: how far from the occluder the skin is wholly the photo's
FEATHER_SAMPLES = 6  # a wide feather is worked out at about this many places across it
BLACK = 12.0  # added to both sides of a ratio of light, so that noise in the dark has no say
# In log brightness: skin whose contrast is this unlike the fill's is a bit of the occluder.
UNLIKE = 0.1, 0.2


def lift_shadow(colours: NDArray, face: HiddenFace, fill: Fill) -> None:
    """Give the shaded part of `colours`, which cover the fill's box, the photo's own texture."""
    shaded = face.hole.shaded[fill.box]
    if not shaded.any():
        return
    sigma = max(LIGHT * float(np.ptp(face.shape.landmarks, axis=0).mean()), MIN_SIGMA)
    box = regions.box_of(shaded, 3 * sigma)
    shaded, covered = shaded[box], face.hole.unknown[fill.box][box] > shaded[box]
    seen = (~covered).astype(np.float32)
    photo, filled = (
        cv2.cvtColor(rgb[box], cv2.COLOR_RGB2GRAY) + np.float32(BLACK)
        for rgb in (face.rgb[fill.box], colours)
    )
    filled.clip(BLACK, out=filled)
    ours, theirs = (smooth(grey * seen, sigma) + 1e-3 for grey in (filled, photo))
    change = np.log(photo * ours / (filled * theirs))
    unlike = cv2.dilate(smooth(abs(change) * seen, sigma / 2), np.ones((3, 3), np.uint8))
    change *= ((UNLIKE[1] - unlike) / (UNLIKE[1] - UNLIKE[0])).clip(0, 1)
    change *= _feathered(covered, FEATHER * sigma)
    change *= shaded
    brighten(colours, box[0].start, box[1].start, np.exp(change) - 1, BLACK)


def _feathered(covered: NDArray, width: float) -> NDArray:
    """From 0 on what is `covered` to 1 at `width` pixels from it."""
    step = max(int(width / FEATHER_SAMPLES), 1)
    distance = regions.distance_to(regions.pooled(covered, step))
    return affine.enlarge(np.minimum(distance * (step / width), 1), step, covered.shape)
