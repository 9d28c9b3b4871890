"""Where an arm or a scarf that runs on past the head is cut. A fill could only smear the rest."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.detection.occlusion import Occlusion
from facemend.geometry import regions
from facemend.mrf import ising

RUNNING_ON = "mask", "hand", "object"
# In face sizes. What has this area and width this far outside the head runs on: a strap does not.
RUN_ON, MIN_AREA, MIN_WIDTH = 0.28, 0.004, 0.05
MARGIN = 0.006  # any more, and a line of background is painted between the jaw and the arm
# Cut along the head's outline, an arm seems to pass behind the head. Anywhere else it ends in
# mid-air, which costs far more: so only the neck of a sliver is cut there.
ALONG, MID_AIR = np.float32(1), np.float32(8)
_COMPASS = np.exp(2j * np.pi * np.arange(16) / 16).view(float).reshape(-1, 1, 2)
_SUBPIXEL_BITS = 4


def past_the_head(occlusion: Occlusion, chosen: NDArray) -> NDArray:
    """The part of `chosen` that stays, by the cheapest cut between the head and what runs on."""
    beyond, size = np.zeros_like(chosen), occlusion.face.size
    if not (occlusion.kinds.keys() & RUNNING_ON and len(occlusion.landmarks)):
        return beyond
    loose = occlusion.under(RUNNING_ON) & chosen
    if not loose.any():
        return beyond
    box = regions.box_of(loose)
    loose, points = loose[box], occlusion.landmarks - regions.corner(box)
    far = loose > regions.hull_mask(_grown(points, RUN_ON * size), loose.shape)
    if far.any():
        thin = np.ones((round(MIN_WIDTH * size) | 1,) * 2, np.uint8)
        far &= cv2.morphologyEx(loose.view(np.uint8), cv2.MORPH_OPEN, thin).view(bool)
    if np.count_nonzero(far) >= MIN_AREA * size**2:
        head = head_mask(points, size, loose.shape)
        beyond[box] = cut(loose, head, going=head, staying=far)
    return beyond


def head_mask(points: NDArray, size: float, shape: tuple) -> NDArray:
    """The inside of a smooth curve round the landmarks `points` of a face of `size`."""
    curve = cv2.convexHull(_grown(points, MARGIN * size).astype(np.float32))[:, 0]
    curve = cv2.approxPolyDP(curve, MARGIN * size / 2, True)[:, 0]
    for _ in range(3):  # Chaikin's corner cutting
        step = (np.roll(curve, -1, 0) - curve) / 4
        curve = np.stack([curve + step, curve + 3 * step], 1).reshape(-1, 2)
    curve = np.round(curve * 2**_SUBPIXEL_BITS).astype(np.int32)
    return cv2.fillPoly(np.zeros(shape, np.uint8), [curve], 1, shift=_SUBPIXEL_BITS).view(bool)


def _grown(points: NDArray, margin: float) -> NDArray:
    hull = cv2.convexHull(points.astype(np.float32))[:, 0]
    return (hull + margin * _COMPASS).reshape(-1, 2)


def cut(loose: NDArray, head: NDArray, going: NDArray, staying: NDArray) -> NDArray:
    """The pixels of `loose` that the cheapest cut between `going` and `staying` leaves to stay."""
    unary = np.zeros(loose.shape, np.float32)
    unary[going], unary[staying | ~loose] = -np.inf, np.inf
    weights = [
        (loose[this] & loose[that]) * np.where(head[this] != head[that], ALONG, MID_AIR)
        for this, that in ((np.s_[:, 1:], np.s_[:, :-1]), (np.s_[1:], np.s_[:-1]))
    ]
    return loose > ising.cut(unary, *weights)
