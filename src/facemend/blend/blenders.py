"""The blenders. Each gives the final colours of a fill's box, as float32 from 0 to 255."""

from numpy.typing import NDArray

from facemend.blend.grain import add_grain
from facemend.blend.seam import close_seam
from facemend.fill.filler import Fill, HiddenFace


def paste(face: HiddenFace, fill: Fill) -> NDArray:
    """The fill as it is, seams and all, as in the papers."""
    return fill.rgb


def seamless(face: HiddenFace, fill: Fill) -> NDArray:
    """The fill, matched to its rim and given the grain of the visible skin."""
    colours = close_seam(face, fill)
    add_grain(colours, fill.box, face.rgb, face.hole.unknown, face.shape.landmarks, fill.zoom)
    return colours
