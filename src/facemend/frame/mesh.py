"""The frame of a mesh: each face is found, and warped to the mean shape."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facemend.errors import LandmarkError, OptionError
from facemend.frame import texture
from facemend.geometry import affine
from facemend.geometry.mesh import Mesh
from facemend.geometry.regions import hull_mask
from facemend.geometry.warp import Warp
from facemend.locate import given, scheme
from facemend.locate.face import LocatedFace
from facemend.locate.search import find_faces
from facemend.subspace.pca import Subspace

SKIN_SCALE = 0.85  # of the outline: clear of hair and background
FACE_SHARE = 0.65  # of the frame's side


@dataclass(frozen=True, eq=False)
class MeshFrame:
    mesh: Mesh
    shapes: Subspace

    @property
    def mean_shape(self) -> NDArray:
        return self.mesh.shape

    def locate(
        self, rgb: NDArray, boxes: ArrayLike | None = None, landmarks: given.Landmarks | None = None
    ) -> list[LocatedFace]:
        if boxes is not None and landmarks is not None:
            raise OptionError("give boxes or landmarks, not both")
        if landmarks is not None:
            faces = given.at_landmarks(rgb, landmarks, self.shapes)
        elif len(self.mean_shape) != scheme.N_POINTS:
            raise LandmarkError(
                f"this model has {len(self.mean_shape)} landmarks, and facemend finds its own "
                f"{scheme.N_POINTS}: pass landmarks= or --landmarks FILE.pts"
            )
        elif boxes is not None:
            faces = given.in_boxes(rgb, boxes)
        else:
            faces = [LocatedFace.of(reading) for reading in find_faces(rgb)]
        return sorted(faces, key=lambda face: -face.size_in(rgb.shape))

    def align(self, landmarks: NDArray, weights: NDArray | None = None) -> NDArray:
        return self.mesh.align(landmarks, weights)

    def size_of(self, landmarks: NDArray) -> float:
        """About a face's width in pixels, whatever the landmark scheme."""
        return FACE_SHARE / affine.scale_of(self.align(landmarks))

    def warp(self, landmarks: NDArray, side: int) -> Warp:
        return Warp.onto(self.mesh, landmarks, side)

    def reach(self, landmarks: NDArray, shape: tuple) -> NDArray:
        return hull_mask(self.mesh.extension @ landmarks, shape)

    def outline(self, shape: tuple, scale: float = 1.0) -> NDArray:
        return _outline(self.mesh, shape[:2], scale)

    def skin(self, shape: tuple) -> NDArray:
        return self.outline(shape, SKIN_SCALE)

    def exposure(self, planes: NDArray, hidden: NDArray) -> float:
        return texture.exposure(planes, self.skin(hidden.shape), hidden)


@lru_cache(16)
def _outline(mesh: Mesh, shape: tuple, scale: float) -> NDArray:
    centre = np.mean(mesh.shape, 0)
    return hull_mask((centre + scale * (mesh.shape - centre)) * shape[0], shape)
