"""The papers' occlusions: rectangles over the eyes, the nose and the mouth."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry.regions import hull_mask
from facemend.locate import scheme

# Hidden over visible area of the face (Tu and Lien's Table 1), and width over height.
_RECTANGLES = {
    "left-eye": (0.10, 1.5),
    "right-eye": (0.10, 1.5),
    "eyes": (0.24, 3.4),
    "nose": (0.16, 1.0),
    "mouth": (0.20, 1.8),
}
_COMBINED = ("eyes", "nose", "mouth")  # Yun and Choi's fourth case
REGIONS = (*_RECTANGLES, "combined")


@dataclass(frozen=True, eq=False)
class Features:
    """A face's `outline` points, and its `centres`: left eye, right eye, nose and mouth."""

    outline: NDArray
    centres: NDArray

    @classmethod
    def of(cls, landmarks: NDArray) -> "Features":
        """From 84 landmarks in the bundled scheme, or iBUG's 68."""
        centres = [landmarks[points].mean(0) for points in scheme.REGIONS.values()]
        return cls(landmarks, np.array(centres))

    @property
    def area(self) -> float:
        return cv2.contourArea(cv2.convexHull(self.outline.astype(np.float32)))

    def place(self, centre: NDArray, share: float, aspect: float) -> NDArray:
        """The corners, clockwise from top left, of a level rectangle over `share` of the face."""
        across = (self.centres[1] - self.centres[0]) @ [1, 1j]
        height = np.sqrt(share * self.area / aspect)
        corners = np.array([-aspect - 1j, aspect - 1j, aspect + 1j, -aspect + 1j]) * height / 2
        corners = corners * across / abs(across)
        return centre + np.c_[corners.real, corners.imag]


def rectangle_mask(corners: NDArray, shape: tuple) -> NDArray:
    # A drawn polygon includes its outline, which would add half a pixel all round.
    inward = np.sign(corners.mean(0) - corners) / 2
    return hull_mask(corners + inward, shape)


def region_mask(name: str, features: Features, shape: tuple) -> NDArray:
    """One of `REGIONS`, in a picture of `shape`."""
    if name == "combined":
        return np.logical_or.reduce([region_mask(part, features, shape) for part in _COMBINED])
    left, right, nose, mouth = features.centres
    centre = dict(zip(_RECTANGLES, (left, right, (left + right) / 2, nose, mouth)))[name]
    ratio, aspect = _RECTANGLES[name]
    return rectangle_mask(features.place(centre, ratio / (1 + ratio), aspect), shape)
