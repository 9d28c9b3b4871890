"""What the fill's two networks read: uint8 planes, in each of which `BLANK` means nothing."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import regions
from facemend.locate import scheme
from facemend.locate.pose import BLANK, Pose

UNIT = 64.0  # grey levels to 1 inside the networks, where `BLANK` is 0
IRIS = 0.036  # its radius, in face sizes
_HALF = (BLANK + 255) // 2
_SUBPIXEL = 3  # bits of the fixed-point coordinates given to OpenCV


def shown(rgb: NDArray, seen: NDArray, trust: float = 1.0) -> NDArray:
    """Four planes: `rgb` where it is `seen`, and there how far to `trust` it."""
    planes = cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA)
    if trust < 1:
        planes[..., 3] = BLANK + round(trust * (255 - BLANK))
    return cv2.copyTo(planes, regions.levels(seen), np.full_like(planes, BLANK))


def sketch(landmarks: NDArray, shape: tuple) -> NDArray:
    """Three planes: the face with brows and nose, the eyes with irises, and the lips."""
    size, points = Pose.of(landmarks).size, np.round(landmarks * 2**_SUBPIXEL).astype(np.int32)
    face, eyes, irises, lips = np.full((4, *shape[:2]), BLANK, np.uint8)
    lines = [points[17:22], points[22:27], points[27:31], points[31:36]]
    cv2.fillPoly(face, [points[scheme.OUTLINE]], _HALF, cv2.LINE_AA, _SUBPIXEL)
    cv2.polylines(face, lines, False, 255, max(round(size / 70), 1), cv2.LINE_AA, _SUBPIXEL)
    cv2.fillPoly(eyes, [points[36:42], points[42:48]], 255, cv2.LINE_AA, _SUBPIXEL)
    irises[:] = _HALF
    for pupil in points[68:70].tolist():
        radius = round(IRIS * size * 2**_SUBPIXEL)
        cv2.circle(irises, pupil, radius, 255, -1, cv2.LINE_AA, _SUBPIXEL)
    cv2.fillPoly(lips, [points[48:60]], _HALF, cv2.LINE_AA, _SUBPIXEL)
    cv2.fillPoly(lips, [points[60:68]], 255, cv2.LINE_AA, _SUBPIXEL)
    return cv2.merge([face, cv2.min(eyes, irises), lips])


def stacked(picture: NDArray, hint: NDArray | None, landmarks: NDArray) -> NDArray:
    """Eleven planes: a `picture` and a `hint`, both as `shown`, and the sketch."""
    hint = np.full_like(picture, BLANK) if hint is None else hint
    return cv2.merge([picture, hint, sketch(landmarks, picture.shape)])
