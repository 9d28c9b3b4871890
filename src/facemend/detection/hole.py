"""From what was found on a face to what is filled: the choice of kinds, and the rim."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.detection.kinds import Removal
from facemend.detection.occlusion import Occlusion
from facemend.errors import OptionError
from facemend.geometry import regions
from facemend.locate import scheme

# In face sizes, beyond an occluder: what goes with it, as a few of its pixels left at the rim would
# bleed over the whole fill, and how far the detector's own doubts are heeded.
RIM, DOUBT_REACH = 0.018, 0.1
MIN_RIM = 2  # pixels
ALWAYS_REMOVED = "sunglasses", "mask", "mark"
REMOVED_FROM_FEATURES = "hand", "object"  # only where they hide an eye, the nose or the mouth


@dataclass(frozen=True, eq=False)
class Hole:
    """Three masks of an occlusion's box.

    `wanted` is exactly what will change. `unknown` holds it, and is all that the fill must not
    see. `shaded` is the part of `wanted` that is only in an occluder's shadow.
    """

    wanted: NDArray
    unknown: NDArray
    shaded: NDArray

    @classmethod
    def empty(cls, shape: tuple) -> "Hole":
        return cls(*np.zeros((3, *shape), bool))

    def within(self, region: NDArray) -> "Hole":
        """This hole, changing nothing outside `region`."""
        return Hole(self.wanted & region, self.unknown, self.shaded & region)


def removed(occlusion: Occlusion, remove: Removal) -> NDArray:
    """The occluders that `remove` chooses."""
    if remove == "all" or (remove == "auto" and occlusion.unnamed is not None):
        return occlusion.hidden
    if occlusion.unnamed is not None:
        raise OptionError("this method does not tell kinds apart: remove must be auto or all")
    chosen = np.zeros(occlusion.hidden.shape, bool)
    for kind, mask in occlusion.kinds.items():
        if kind in (ALWAYS_REMOVED if remove == "auto" else remove):
            chosen |= mask
        elif remove == "auto" and kind in REMOVED_FROM_FEATURES:
            chosen |= _on_features(mask, occlusion.landmarks)
    return chosen


def _on_features(mask: NDArray, landmarks: NDArray) -> NDArray:
    """The pieces of `mask` that touch an eye, the nose or the mouth, if their places are known."""
    if len(landmarks) not in (68, scheme.N_POINTS):
        return mask
    count, pieces = cv2.connectedComponents(mask.view(np.uint8))
    touches = np.zeros(count, bool)
    for feature in scheme.REGIONS.values():
        touches[pieces[regions.hull_mask(landmarks[feature], mask.shape)]] = True
    return mask & touches[pieces]


def hole_of(occlusion: Occlusion, remove: Removal) -> Hole:
    """What is removed, with its rim. What is left is still unknown."""
    chosen = removed(occlusion, remove)
    if not chosen.any():
        return Hole.empty(chosen.shape)
    kept = occlusion.hidden & ~chosen
    wanted = _with_rim(chosen, occlusion) & ~kept
    unknown = wanted | _with_rim(kept, occlusion) if kept.any() else wanted
    return Hole(wanted, unknown, np.zeros(wanted.shape, bool))


def _with_rim(mask: NDArray, occlusion: Occlusion) -> NDArray:
    size = occlusion.face.size
    near = regions.box_of(mask, DOUBT_REACH * size + MIN_RIM)
    grown = np.zeros(mask.shape, bool)
    grown[near] = regions.distance_to(mask[near]) <= max(RIM * size, MIN_RIM)
    if occlusion.doubted is not None:
        grown[near] |= occlusion.doubted[near]
    return grown
