"""A face's fine contrast at several sizes, which is what a warp is fitted to."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine, regions
from facemend.geometry.mesh import Mesh
from facemend.geometry.warp import pixel_map

FINEST = 3  # pixels to one of a view's crop
LIGHT_BLUR = 2.0  # in a level's pixels: what is smoother than this is put down to the light
HEAD_SCALE = 1.07  # of the outline: the hairline and the jaw's edge move with the face


@dataclass(frozen=True, eq=False)
class Level:
    detail: NDArray  # in logarithms; NaN where it is hidden
    mesh: Mesh
    landmarks: NDArray

    @cached_property
    def places(self) -> NDArray:
        """Each pixel of the head as (2 t + u, v): its triangle, and where in that. Else NaN."""
        corners = (self.mesh.extension @ self.landmarks)[self.mesh.triangles].reshape(-1, 2)
        apart = np.arange(len(corners), dtype=np.int32).reshape(-1, 3)
        codes = np.dstack([2 * (apart // 3) + [0, 1, 0], 0 * apart + [0, 0, 1]]).reshape(-1, 2)
        places = pixel_map(corners, codes.astype(float), apart, self.detail.shape, np.nan)
        head = regions.hull_mask(self.landmarks, self.detail.shape, HEAD_SCALE)
        places[~head | np.isnan(self.detail)] = np.nan
        return places


@dataclass(frozen=True, eq=False)
class Pyramid:
    """`grey` (in logarithms), `hidden` and `landmarks` are at the finest size."""

    grey: NDArray
    hidden: NDArray
    mesh: Mesh
    landmarks: NDArray
    _levels: dict[int, Level] = field(default_factory=dict, init=False)

    def __getitem__(self, zoom: int) -> Level:
        if zoom not in self._levels:
            side = len(self.grey) * zoom // FINEST
            grey = cv2.resize(self.grey, (side, side), interpolation=cv2.INTER_AREA)
            hidden = regions.resize_mask(self.hidden, grey.shape)
            detail = grey - smoothed(grey, ~hidden, LIGHT_BLUR)
            detail[hidden] = np.nan
            points = affine.apply(affine.resizing(zoom / FINEST, zoom / FINEST), self.landmarks)
            self._levels[zoom] = Level(detail, self.mesh, points)
        return self._levels[zoom]


def smoothed(values: NDArray, weights: NDArray, sigma: float) -> NDArray:
    """A Gaussian blur of up to three planes that takes in only the pixels with some weight."""
    size, weights = (2 * round(2 * sigma) + 1,) * 2, weights.astype(np.float32)
    total: NDArray = cv2.GaussianBlur(weights, size, sigma) + np.float32(1e-6)
    if values.ndim == 3:
        weights, total = (cv2.merge([each] * values.shape[2]) for each in (weights, total))
    return cv2.GaussianBlur(values * weights, size, sigma) / total
