"""The bundled landmark scheme: iBUG's 68 points, then pupils, forehead, glabella and cheeks.

Left and right are the picture's, not the person's.
"""

import numpy as np
from numpy.typing import NDArray

N_POINTS = 84
OUTLINE = np.r_[0:17, 80:69:-1]
LEFT_EYE, RIGHT_EYE = np.r_[36:42], np.r_[42:48]
NOSE, MOUTH = np.r_[27:36], np.r_[48:60]
# What is not plain skin: each eye with its brow, the nostrils and the lips.
FEATURES = np.r_[17:22, 36:42], np.r_[22:27, 42:48], np.r_[30:36], MOUTH

# MIRROR[i] is the point that takes the place of point i when the picture is flipped.
MIRROR = np.r_[
    16:-1:-1, 26:16:-1, 27:31, 35:30:-1, 45:41:-1, 47, 46, 39:35:-1, 41, 40,
    54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1, 69, 68, 80:69:-1, 81, 83, 82,
]  # fmt: skip

REGIONS = {"left_eye": LEFT_EYE, "right_eye": RIGHT_EYE, "nose": NOSE, "mouth": MOUTH}
_NOSE_DEPTH = 0.65  # how far the nose stands before the ears, in face widths


def yaw(upright: NDArray) -> float:
    """How far a face is turned, in degrees, from its landmarks with the roll taken out."""
    left, right = upright[0:3, 0].mean(), upright[14:17, 0].mean()
    offset = upright[28:31, 0].mean() - (left + right) / 2
    return float(np.degrees(np.arctan2(offset, _NOSE_DEPTH * (right - left))))
