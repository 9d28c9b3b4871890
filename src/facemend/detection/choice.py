"""Which of the occluders that were found are removed."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.detection.kinds import Removal
from facemend.detection.occlusion import Occlusion
from facemend.errors import OptionError

_EYES, _LOWER_FACE = ("left_eye", "right_eye"), ("nose", "mouth")
# What an occluder must hide for "auto" to remove it. Sunglasses pushed up into the hair stay, and
# so does a collar or a mask under the chin. Kinds that are named together count as one thing: the
# network can call a ring or a sleeve an object.
MUST_HIDE: dict[tuple[str, ...], tuple[str, ...]] = {
    ("sunglasses",): _EYES,
    ("mask",): _EYES + _LOWER_FACE,
    ("hand", "object"): _EYES + _LOWER_FACE,
}
MIN_HIDDEN = 0.08  # of a feature: less is within the error of its landmarks
MAX_GAP = 0.06  # in face sizes, between the pieces of one thing


def removed(occlusion: Occlusion, remove: Removal) -> NDArray:
    """The occluders that `remove` chooses."""
    if remove == "all" or (remove == "auto" and occlusion.unnamed is not None):
        return occlusion.hidden
    if occlusion.unnamed is not None:
        raise OptionError("this method does not tell kinds apart: remove must be auto or all")
    if remove != "auto":
        return occlusion.under(remove)
    # A mark joins what it touches: the ends of a black bar can be called sunglasses.
    chosen = occlusion.under(["mark"])
    for kinds, features in MUST_HIDE.items():
        if occlusion.kinds.keys() & kinds:
            chosen |= _hiding(occlusion.under([*kinds, "mark"]), occlusion, features)
    return chosen


def _hiding(mask: NDArray, occlusion: Occlusion, features: tuple[str, ...]) -> NDArray:
    """The things in `mask` that hide part of one of `features`, if those can be placed."""
    if not occlusion.features:
        return mask
    # Two fingers of one hand, or a lens and the arm beyond a lost hinge, are one thing.
    gap = np.ones((round(occlusion.face.size * MAX_GAP) | 1,) * 2, np.uint8)
    count, things = cv2.connectedComponents(cv2.dilate(mask.view(np.uint8), gap))
    hides = np.zeros(count, bool)
    for box, feature in (occlusion.features[name] for name in features):
        covered = np.bincount(things[box][feature & mask[box]], minlength=count)
        hides |= covered > MIN_HIDDEN * feature.sum()
    return mask if hides[1:].all() else mask & hides.take(things.astype(np.intp))
