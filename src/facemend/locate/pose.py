"""Where a face is in a picture, and the upright crop that the networks see."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine
from facemend.locate import scheme

CROP_SIDE = 128
CROP_FACE = 80.0  # the face's size in the crop, which leaves room for straps, neck and temples
BLANK = 128  # the grey that the networks see beyond the picture and in a blanked hole


@dataclass(frozen=True)
class Pose:
    """A face's centre, size (about its width, in pixels) and roll (radians, clockwise)."""

    x: float
    y: float
    size: float
    roll: float

    @classmethod
    def of(cls, landmarks: NDArray) -> "Pose":
        """The pose of 84 landmarks."""
        outline = landmarks[scheme.OUTLINE]
        centre = outline.mean(0)
        size = 2 * np.sqrt(((outline - centre) ** 2).sum(1).mean())
        across = (landmarks[scheme.RIGHT_EYE] - landmarks[scheme.LEFT_EYE]).sum(0)
        roll = np.arctan2(across[1], across[0])
        return cls(float(centre[0]), float(centre[1]), float(size), float(roll))

    @classmethod
    def in_box(cls, x: float, y: float, width: float, height: float) -> "Pose":
        """A first guess at the pose of the face in a box."""
        return cls(x + width / 2, y + height / 2, (width + height) / 2, 0.0)

    def gap_to(self, other: "Pose") -> float:
        """The largest difference in place, size and roll, as a share of the face."""
        shift = math.hypot(self.x - other.x, self.y - other.y) / self.size
        return max(shift, abs(math.log(self.size / other.size)), self.roll_from(other) / 2)

    def roll_from(self, other: "Pose") -> float:
        """The angle between the two, from 0 to pi."""
        return abs(math.remainder(self.roll - other.roll, math.tau))

    def moved(self, similarity: NDArray) -> "Pose":
        x, y = affine.apply(similarity, np.array([self.x, self.y])).tolist()
        turn = math.atan2(similarity[1, 0], similarity[0, 0])
        return Pose(x, y, self.size * affine.scale_of(similarity), self.roll + turn)

    def overlaps(self, other: "Pose") -> bool:
        """Whether the two are too close to be different faces."""
        return math.hypot(self.x - other.x, self.y - other.y) < 0.5 * max(self.size, other.size)

    def to_crop(self, side: int = CROP_SIDE, face: float = CROP_FACE) -> NDArray:
        """The 2 x 3 map from the picture to an upright square in which the face has size `face`."""
        cos, sin = face / self.size * np.cos(self.roll), face / self.size * np.sin(self.roll)
        middle = (side - 1) / 2
        # The face sits a little high: masks and scarves reach further than hats matter.
        return np.array(
            [
                [cos, sin, middle - cos * self.x - sin * self.y],
                [-sin, cos, middle - 0.06 * face + sin * self.x - cos * self.y],
            ]
        )
