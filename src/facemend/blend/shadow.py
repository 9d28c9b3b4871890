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
SAMPLED_SIGMA = 2.5  # a wider blur needs only some of the pixels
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
    photo, filled = (
        cv2.cvtColor(rgb[box], cv2.COLOR_RGB2GRAY) + np.float32(BLACK)
        for rgb in (face.rgb[fill.box], colours)
    )
    filled.clip(BLACK, out=filled)
    step = max(min(int(sigma / SAMPLED_SIGMA), *shaded.shape), 1)
    some = (slice(step // 2, None, step),) * 2
    light, share = (
        affine.enlarge(values, step, shaded.shape)
        for values in _compared(photo[some], filled[some], covered[some], sigma / step)
    )
    change = np.log(photo * light / filled)
    change *= share
    change *= shaded
    brighten(colours, box[0].start, box[1].start, np.exp(change) - 1, BLACK)


def _compared(
    photo: NDArray, filled: NDArray, covered: NDArray, sigma: float
) -> tuple[NDArray, NDArray]:
    """The fill's light over the photo's, and how far the photo's texture is to be believed."""
    seen = (~covered).astype(np.float32)
    light = (smooth(filled * seen, sigma) + 1e-3) / (smooth(photo * seen, sigma) + 1e-3)
    unlike = smooth(abs(np.log(photo * light / filled)) * seen, sigma / 2)
    unlike = cv2.dilate(unlike, np.ones((3, 3), np.uint8))
    share = ((UNLIKE[1] - unlike) / (UNLIKE[1] - UNLIKE[0])).clip(0, 1)
    return light, share * (regions.distance_to(covered) / (FEATHER * sigma)).clip(0, 1)
