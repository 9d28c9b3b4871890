"""A triangle mesh over a mean shape, with a ring of points around it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine

FRAME_MARGIN = 1.4  # the frame's side over the shape's extent: room for temples, jaw line and neck
TOP_SHARE = 0.25  # of the spare height; most goes below, where masks and scarves reach
RING_SCALE, N_RING = 1.2, 20
N_BORDER = 16  # the last vertices lie on the frame's border, and follow a shape's affine part alone


@dataclass(frozen=True, eq=False)
class Mesh:
    """`vertices` lie in the unit square, landmarks first; `extension @ landmarks` gives all."""

    vertices: NDArray
    triangles: NDArray
    extension: NDArray

    @classmethod
    def around(cls, mean_shape: NDArray) -> "Mesh":
        from scipy.spatial import ConvexHull, Delaunay  # slow to import, and only training needs it

        low, extent = mean_shape.min(0), np.ptp(mean_shape, axis=0)
        side = FRAME_MARGIN * extent.max()
        shape = (mean_shape - low + (side - extent) * [0.5, TOP_SHARE]) / side

        centre = (shape.min(0) + shape.max(0)) / 2
        angles = np.linspace(0, 2 * np.pi, N_RING, endpoint=False)
        rays = np.c_[np.sin(angles), np.cos(angles)]
        sides = ConvexHull(shape - centre).equations
        reach = 1 / (rays @ sides[:, :2].T / -sides[:, 2]).max(1)
        ring = (centre + RING_SCALE * reach[:, None] * rays).clip(0.03, 0.97)
        grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 5)] * 2), -1).reshape(-1, 2)
        outer = np.vstack([ring, grid[(abs(grid - 0.5) == 0.5).any(1)]])

        # Outer points follow the shape's affine part, and the ring also its nearest landmarks.
        to_affine = np.linalg.pinv(np.c_[shape, np.ones(len(shape))])
        extension = np.c_[outer, np.ones(len(outer))] @ to_affine
        bend = np.eye(len(shape)) - np.c_[shape, np.ones(len(shape))] @ to_affine
        nearness = np.linalg.norm(ring[:, None] - shape, axis=2) ** -4.0
        extension[:N_RING] += 0.7 * nearness / nearness.sum(1, keepdims=True) @ bend

        vertices = np.vstack([shape, outer])
        triangles = Delaunay(vertices).simplices
        # Where a turned face folds the mesh, the triangles drawn last win: those of the nose.
        order = np.argsort(-np.linalg.norm(vertices[triangles].mean(1) - centre, axis=1))
        extension = np.vstack([np.eye(len(shape)), extension])
        return cls(vertices, triangles[order].astype(np.int32), extension)

    @property
    def shape(self) -> NDArray:
        """The mean landmarks in the unit square."""
        return self.vertices[: self.extension.shape[1]]

    def in_frame(self, side: int) -> NDArray:
        """The vertices in the pixels of a square frame."""
        return self.vertices * side - 0.5

    def align(self, landmarks: NDArray, weights: NDArray | None = None) -> NDArray:
        """The similarity that takes `landmarks` onto the mean shape."""
        return affine.invert(affine.fit_similarity(self.shape, landmarks, weights))
