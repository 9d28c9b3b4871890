"""One face of a picture: its landmarks, how it is turned, and which landmarks are in view."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine
from facemend.locate import scheme
from facemend.locate.landmarker import Reading, read_face, steadied
from facemend.locate.pose import Pose
from facemend.locate.trust import trust

MAX_YAW = 52.0  # degrees; beyond it the far cheek is out of sight and the mesh folds


@dataclass(frozen=True, eq=False)
class LocatedFace:
    """`spread` is each landmark's expected error. The caller's have none, and no `reading`.

    `is_face` is False for a box of the caller's in which the network sees none.
    """

    landmarks: NDArray
    spread: NDArray
    box: tuple[float, float, float, float]
    score: float = 1.0
    reading: Reading | None = None
    is_face: bool = True

    @classmethod
    def at(cls, landmarks: NDArray) -> "LocatedFace":
        return cls(landmarks, np.zeros(len(landmarks)), _box(landmarks))

    @classmethod
    def of(cls, reading: Reading) -> "LocatedFace":
        points = reading.landmarks
        return cls(points, reading.spread, _box(points), trust(reading), reading)

    def looked_at_again(self, rgb: NDArray) -> "LocatedFace":
        """With steadier guesses, since a blanked hole gives no hint of what is under it."""
        if self.reading is None or not self.spread.any():
            return self
        points = steadied(rgb, self.reading).landmarks
        return replace(self, landmarks=points, box=_box(points))

    @property
    def size(self) -> float:
        return (self.box[2] + self.box[3]) / 2

    def size_in(self, shape: tuple) -> float:
        """The size of as much of the face as lies in a picture of `shape`."""
        return float(np.ptp(self.landmarks.clip(0, shape[1::-1]), axis=0).mean())

    @cached_property
    def pose(self) -> Pose | None:
        """None if the landmarks are in another scheme than ours."""
        return Pose.of(self.landmarks) if len(self.landmarks) == scheme.N_POINTS else None

    @property
    def roll(self) -> float | None:
        """In degrees, clockwise."""
        return float(np.degrees(self.pose.roll)) if self.pose else None

    @cached_property
    def yaw(self) -> float | None:
        """In degrees, toward the picture's right."""
        return scheme.yaw(affine.apply(self.pose.to_crop(), self.landmarks)) if self.pose else None

    def too_turned(self) -> str | None:
        """Why the face cannot be filled, if that is so."""
        yaw = abs(self.yaw or 0)
        return f"turned about {yaw:.0f} degrees, past {MAX_YAW:.0f}" if yaw > MAX_YAW else None

    def read(self, rgb: NDArray) -> Reading:
        """What the landmark and occlusion network makes of this face."""
        return self.reading or read_face(rgb, self.pose or Pose.in_box(*self.box))

    def shape_under(self, hidden: NDArray, corner: NDArray | int = 0) -> "Shape":
        """The landmarks in the pixels of `hidden`, whose top left is at `corner` of the picture.

        One beyond its edge is not visible.
        """
        points = self.landmarks - corner
        x, y = points.round().astype(int).T
        height, width = hidden.shape
        visible = (x >= 0) & (y >= 0) & (x < width) & (y < height)
        visible[visible] = ~hidden[y[visible], x[visible]]
        return Shape(points, visible, self.spread)


@dataclass(frozen=True, eq=False)
class Shape:
    """A face's landmarks as located or given, which are in view, and their expected errors."""

    landmarks: NDArray
    visible: NDArray
    spread: NDArray


def _box(points: NDArray) -> tuple[float, float, float, float]:
    x, y = points.min(0).tolist()
    width, height = np.ptp(points, axis=0).tolist()
    return x, y, width, height
