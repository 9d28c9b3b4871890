"""Keeping halos out of a fill.

Where a guessed jaw misses the true one, the model takes skin for background, and makes up for it
with a glow beside the face. But what lies beside a face is like something in view nearby.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine, regions
from facemend.locate.pose import Pose

REACH = 0.14  # in face sizes: what counts as nearby
STEP = 4  # the limits are worked out for cells of this many pixels
CLEAR_OF_FACE = 0.96  # of the outline: within it, teeth and eyes may outshine all that is in view


def without_halo(rgb: NDArray, hidden: NDArray, landmarks: NDArray) -> NDArray:
    """`rgb`, with no pixel beside the face brighter than all the known ones near it."""
    small = affine.shrink(rgb, 1 / STEP)[0]
    known = affine.shrink(regions.levels(hidden), 1 / STEP)[0] == 0
    side = 2 * round(REACH * Pose.of(landmarks).size / STEP) + 1
    nearby = np.ones((side, side), np.uint8)
    limit = cv2.dilate(cv2.copyTo(small, known.view(np.uint8)), nearby)
    inner = landmarks + (1 - CLEAR_OF_FACE) * (landmarks.mean(0) - landmarks)
    free = regions.hull_mask(inner / STEP, known.shape)
    free |= cv2.blur(known.astype(np.float32), nearby.shape) < 0.1  # too little is in view
    share = cv2.blur((~free).astype(np.float32), (3, 3))
    share, limit = (affine.enlarge(values, STEP, rgb.shape) for values in (share, limit))
    share = share * hidden
    return cv2.blendLinear(cv2.min(rgb, limit), rgb, share, 1 - share)
