"""The frame of an aligned crop: the picture is all face, and is taken as it comes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facemend.errors import PhotoError
from facemend.geometry.regions import Box
from facemend.locate.face import LocatedFace
from facemend.locate.given import Landmarks
from facemend.subspace.pca import Subspace


class NoWarp:
    zoom = 1.0

    def to_frame(self, image: NDArray, hidden: NDArray | None = None) -> tuple[NDArray, NDArray]:
        return image, np.zeros(image.shape[:2], bool) if hidden is None else hidden

    def from_frame(self, box: Box, step: int = 1) -> tuple[NDArray, NDArray]:
        where = np.dstack(list(np.mgrid[box][::-1])).astype(np.float32)
        return where, np.ones(where.shape[:2], bool)


@dataclass(frozen=True)
class CropFrame:
    size: tuple[int, ...]  # height, width

    mean_shape = np.empty((0, 2))
    shapes = Subspace(mean_shape, np.empty((0, 0)), np.empty(0), 0.0)

    def locate(
        self, rgb: NDArray, boxes: ArrayLike | None = None, landmarks: Landmarks | None = None
    ) -> list[LocatedFace]:
        height, width = rgb.shape[:2]
        if (height, width) != self.size:
            raise PhotoError(
                f"this model is for aligned crops of {self.size[1]} x {self.size[0]} pixels, "
                f"and the photo is {width} x {height}"
            )
        return [LocatedFace(self.mean_shape, np.empty(0), (0.0, 0.0, float(width), float(height)))]

    def align(self, landmarks: NDArray, weights: NDArray | None = None) -> NDArray:
        return np.eye(2, 3)

    def warp(self, landmarks: NDArray, side: int) -> NoWarp:
        return NoWarp()

    def reach(self, landmarks: NDArray, shape: tuple) -> NDArray:
        return self.outline(shape)

    def outline(self, shape: tuple, scale: float = 1.0) -> NDArray:
        return np.ones(shape[:2], bool)

    def skin(self, shape: tuple) -> NDArray:
        return self.outline(shape)

    def exposure(self, planes: NDArray, hidden: NDArray) -> float:
        return 1.0
