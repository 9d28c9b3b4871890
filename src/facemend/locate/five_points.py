"""The five points of InsightFace, YuNet and MTCNN: eye centres, nose tip and mouth corners."""

import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine
from facemend.locate import scheme

N_POINTS = 5
NOSE_TIP, MOUTH_CORNERS = 30, [48, 54]
# Where ArcFace, and the recognisers after it, expect them in a crop of this side.
TEMPLATE_SIDE = 112
TEMPLATE = np.array(
    [
        [38.2946, 51.6963],
        [73.5318, 51.5014],
        [56.0252, 71.7366],
        [41.5493, 92.3655],
        [70.7299, 92.2041],
    ]
)


def of(landmarks: NDArray) -> NDArray:
    """The five, the picture's left first, from 68 or 84 landmarks."""
    eyes = [landmarks[eye].mean(0) for eye in (scheme.LEFT_EYE, scheme.RIGHT_EYE)]
    return np.vstack([*eyes, landmarks[NOSE_TIP], landmarks[MOUTH_CORNERS]])


def to_template(landmarks: NDArray, side: int) -> NDArray:
    """The map from the picture to a crop of `side` pixels, from 68 or 84 landmarks."""
    return affine.fit_similarity(of(landmarks), TEMPLATE * (side / TEMPLATE_SIDE))
