"""The blenders. Each gives the final colours of a fill's box, as float32 from 0 to 255."""

from numpy.typing import NDArray

from facemend.blend.edge import soften_edge
from facemend.blend.grain import add_grain
from facemend.blend.seam import close_seam
from facemend.blend.shadow import lift_shadow
from facemend.fill.filler import Fill, HiddenFace


def paste(face: HiddenFace, fill: Fill) -> NDArray:
    """The fill as it is, seams and all, as in the papers."""
    return fill.rgb


def seamless(face: HiddenFace, fill: Fill, *, grain: float) -> NDArray:
    """The fill, matched to its rim, with that share of the `grain` and the skin under a shadow."""
    colours = close_seam(face, fill)
    if grain:
        add_grain(colours, face, fill, grain)
    lift_shadow(colours, face, fill)
    soften_edge(colours, face, fill)
    return colours
