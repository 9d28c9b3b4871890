"""Occluders drawn in code, each an RGBA layer over the mean face."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from training.materials import Materials
from training.occluders import cloth, eyewear, hands, marks, things
from training.occluders.layer import FACE, SIDE

# Each kind's painter and its share of the drawn occluders. Spectacles hide nothing: they are
# drawn so that the network learns to leave them.
KINDS = {
    "sunglasses": (eyewear.sunglasses, 0.19),
    "spectacles": (eyewear.spectacles, 0.05),
    "mask": (cloth.mask, 0.15),
    "scarf": (cloth.scarf, 0.09),
    "hand": (hands.hand, 0.21),
    "object": (things.thing, 0.17),
    "scribble": (marks.scribble, 0.14),
}


def layer_shape(mean_shape: NDArray) -> NDArray:
    """The mean face's landmarks in a layer's pixels."""
    return mean_shape * FACE + (SIDE - 1) / 2


def draw_bank(
    rng: Generator, materials: Materials, mean_shape: NDArray, count: int
) -> dict[str, NDArray]:
    """About `count` layers (premultiplied RGBA, uint8), by kind."""
    shape = layer_shape(mean_shape)
    return {
        kind: np.array([paint(rng, materials, shape).pixels() for _ in range(round(share * count))])
        for kind, (paint, share) in KINDS.items()
    }
