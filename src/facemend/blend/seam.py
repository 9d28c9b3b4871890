"""Closing the seam between a fill and the picture around it."""

import cv2
from numpy.typing import NDArray

from facemend.fill.filler import Fill, HiddenFace
from facemend.fill.in_frame import OVERSAMPLING
from facemend.geometry import affine, regions
from facemend.geometry.membrane import inpaint

# A rim pixel further than this from the fill, in grey levels, is an edge or a leftover of the
# occluder, and must not bleed inward.
MAX_SEAM = 20.0


def close_seam(face: HiddenFace, fill: Fill) -> NDArray:
    """The fill's colours, plus a membrane that makes them meet the known pixels at the rim."""
    scale = OVERSAMPLING / fill.zoom
    picture, filled, unknown = (
        affine.shrink(values, scale)[0]
        for values in (face.rgb[fill.box], fill.rgb, regions.levels(face.hole.unknown[fill.box]))
    )
    seam = cv2.subtract(picture, filled, dtype=cv2.CV_32F)
    membrane = inpaint(seam.clip(-MAX_SEAM, MAX_SEAM, out=seam), unknown > 0)
    colours = cv2.resize(membrane, fill.rgb.shape[1::-1])
    return cv2.add(colours, fill.rgb, colours)
