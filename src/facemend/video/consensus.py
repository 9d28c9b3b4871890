"""Making several views agree on where the hidden features lie, so that their blend is sharp.

Each view is aligned by what it shares with the frame. Deep in a hole the alignments drift apart,
and a blend would show two noses. They are drawn to their mean, as in a morph.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from facemend.geometry import regions
from facemend.registration.alignment import Alignment
from facemend.registration.view import SIDE

# All in pixels of the crop.
LANDMARK_ERROR = 0.3  # a smaller disagreement is that of the views' own landmarks
DEEP = 3.0  # this far into a hole, the pixels at its rim no longer hold a view in place
REACH = 4.0  # over which a landmark takes along those that its view does not show


def agreed(layers: list[Alignment], weights: list[float]) -> list[Alignment]:
    """`layers`, which have one target, with what is hidden there moved to their weighted mean."""
    target, placed = layers[0].target, np.array([layer.landmarks for layer in layers])
    shown = np.array([layer.source.precision > 0 for layer in layers])
    says = np.array(weights)[:, None] * (shown + 1e-6)
    strays = placed - np.einsum("lp,lpc->pc", says / says.sum(0), placed)
    strays *= (1 - LANDMARK_ERROR / (np.linalg.norm(strays, axis=2, keepdims=True) + 1e-9)).clip(0)
    x, y = target.landmarks.round().clip(0, SIDE - 1).astype(int).T
    strays *= np.minimum(regions.distance_to(target.clear)[y, x] / DEEP, 1)[:, None]
    return [
        replace(layer, landmarks=layer.landmarks - _spread(stray, known, layer.landmarks))
        for layer, stray, known in zip(layers, strays, shown)
    ]


def _spread(moves: NDArray, known: NDArray, points: NDArray) -> NDArray:
    """`moves`, with those that are not `known` taken from the points nearby."""
    nearness = np.exp(-np.square(points[~known, None] - points[known]).sum(2) / (2 * REACH**2))
    moves = moves.copy()
    moves[~known] = nearness @ moves[known] / (nearness.sum(1, keepdims=True) + 0.01)
    return moves
