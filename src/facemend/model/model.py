"""The face model."""

import os
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry.mesh import Mesh
from facemend.geometry.regions import hull_mask
from facemend.geometry.warp import NoWarp, Warp
from facemend.model import file, texture
from facemend.mrf.codebook import Codebook
from facemend.subspace.pca import Subspace
from facemend.subspace.tapered import TaperedField

BUNDLED = Path(__file__).with_name("bundled")
# The tapered covariance, chosen on held-out faces: see `TaperedField.of`.
REACH, LOCAL = 0.6, 0.2
# Ahead of the refining network, a coarse estimate from few components does as well as a full one.
COARSE_SIDE, COARSE_RANK = 48, 128


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Statistics of clean faces. `facemend.train` makes one, and `Model.load` reads one.

    Textures lie in a frame: the mean shape's, or for an aligned model (no `mesh`) the crop itself.
    """

    luma: Subspace
    blue: Subspace  # colour differences, at half of luma's size
    red: Subspace
    labels: Codebook  # patches of luma, for the papers' methods
    detail: Codebook  # patches of fine contrast, for the default method
    fingerprints: NDArray  # of the training photos
    refined: bool  # whether the bundled refining network was trained in this frame
    mesh: Mesh | None = None
    shape: Subspace | None = None

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        """Read a model file. Raises `ModelError` if it is damaged or from a later version."""
        return file.read(Path(path), cls)

    @staticmethod
    @cache
    def bundled() -> "Model":
        """The model that comes with facemend."""
        return Model.load(BUNDLED / "model.npz")

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        file.write(Path(path), self, overwrite=overwrite)

    def __repr__(self) -> str:
        kind = "aligned" if self.mesh is None else f"{len(self.mesh.shape)} landmarks"
        return f"<Model of {len(self.fingerprints)} faces, {kind}>"

    @property
    def size(self) -> tuple[int, ...]:
        """The height and width of the frame that `luma` and `labels` are in."""
        return self.luma.mean.shape

    def warp(self, landmarks: NDArray, side: int) -> Warp | NoWarp:
        return NoWarp() if self.mesh is None else Warp.onto(self.mesh, landmarks, side)

    def skin(self, shape: tuple) -> NDArray:
        return skin_mask(self.mesh, shape[:2])

    def exposure(self, planes: NDArray, hidden: NDArray) -> float:
        """What to divide a texture by to bring it to the light that the model knows."""
        return exposure(self.mesh, planes, hidden)

    def _field(self, subspace: Subspace, shape: tuple) -> TaperedField:
        subspace = subspace.truncated(COARSE_RANK) if self.refined else subspace
        return TaperedField.of(subspace, shape, REACH, LOCAL)

    @cached_property
    def luma_field(self) -> TaperedField:
        return self._field(self.luma, (COARSE_SIDE,) * 2 if self.refined else self.size)

    @cached_property
    def chroma_fields(self) -> tuple[TaperedField, TaperedField]:
        shape = texture.chroma_shape(self.luma_field.mean.shape)
        return self._field(self.blue, shape), self._field(self.red, shape)

    @cached_property
    def mean_face(self) -> NDArray:
        """The mean's three planes in the default method's frame."""
        means = self.luma.mean, self.blue.mean, self.red.mean
        size = self.detail.shape[::-1]
        return np.dstack([cv2.resize(mean, size, interpolation=cv2.INTER_CUBIC) for mean in means])


@lru_cache(8)
def skin_mask(mesh: Mesh | None, shape: tuple) -> NDArray:
    """The inside of the face in a frame of `shape`, well clear of hair and background."""
    if mesh is None:
        return np.ones(shape, bool)
    centre = mesh.shape.mean(0)
    return hull_mask((centre + 0.85 * (mesh.shape - centre)) * shape[0], shape)


def exposure(mesh: Mesh | None, planes: NDArray, hidden: NDArray) -> float:
    """Aligned crops are modelled as they come, as in the papers."""
    return 1.0 if mesh is None else texture.exposure(planes, skin_mask(mesh, hidden.shape), hidden)
