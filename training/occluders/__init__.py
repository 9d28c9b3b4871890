"""Occluders drawn in code, each an RGBA layer over the mean face."""

from math import ceil

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from training.materials import Materials
from training.occluders import attire, cloth, eyewear, hands, marks, things
from training.occluders.layer import FACE, SIDE

# Each kind's painter and its share of the drawn occluders.
KINDS = {
    "sunglasses": (eyewear.sunglasses, 0.15),
    "spectacles": (eyewear.spectacles, 0.05),
    "mask": (cloth.mask, 0.1),
    "scarf": (cloth.scarf, 0.03),
    "hand": (hands.hand, 0.45),
    "object": (things.thing, 0.1),
    "scribble": (marks.scribble, 0.12),
}
# What people wear near the face, drawn so that the network learns to leave it.
ATTIRE = {
    "cap": (attire.cap, 0.04),
    "collar": (attire.collar, 0.03),
    "fringe": (attire.fringe, 0.02),
    "jewellery": (attire.jewellery, 0.02),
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
        kind: np.array([paint(rng, materials, shape).pixels() for _ in range(ceil(share * count))])
        for kind, (paint, share) in (KINDS | ATTIRE).items()
    }
