"""The bundled landmark scheme: iBUG's 68 points, then pupils, forehead, glabella and cheeks.

Left and right are the picture's, not the person's.
"""

import numpy as np

N_POINTS = 84
OUTLINE = np.r_[0:17, 80:69:-1]
LEFT_EYE, RIGHT_EYE = np.r_[36:42], np.r_[42:48]
NOSE, MOUTH = np.r_[27:36], np.r_[48:60]

# MIRROR[i] is the point that takes the place of point i when the picture is flipped.
MIRROR = np.r_[
    16:-1:-1, 26:16:-1, 27:31, 35:30:-1, 45:41:-1, 47, 46, 39:35:-1, 41, 40,
    54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1, 69, 68, 80:69:-1, 81, 83, 82,
]  # fmt: skip
