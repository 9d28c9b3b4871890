"""The face model."""

import os
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.frame import texture
from facemend.frame.crop import CropFrame
from facemend.frame.frame import Frame
from facemend.frame.mesh import MeshFrame
from facemend.model import file
from facemend.model.parts import REFINED_ESTIMATE_SIDE, REFINED_RANK, Parts
from facemend.networks import BUNDLED
from facemend.subspace.pca import Subspace
from facemend.subspace.tapered import TaperedField

# The tapered covariance, chosen on held-out faces: see `TaperedField.of`.
REACH, LOCAL = 0.6, 0.2


@dataclass(frozen=True, eq=False, repr=False)
class Model(Parts):
    """Statistics of clean faces. `facemend.train` makes one, and `Model.load` reads one."""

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
        n_points = len(self.frame.mean_shape)
        kind = f"{n_points} landmarks" if n_points else "aligned"
        return f"<Model of {len(self.fingerprints)} faces, {kind}>"

    @property
    def size(self) -> tuple[int, ...]:
        """The height and width of the frame that `luma` and `labels` are in."""
        return self.luma.mean.shape

    @cached_property
    def frame(self) -> Frame:
        """Where the model's textures lie."""
        if self.mesh is None or self.shape is None:
            return CropFrame(self.size)
        return MeshFrame(self.mesh, self.shape)

    def _field(self, subspace: Subspace, shape: tuple) -> TaperedField:
        rank = REFINED_RANK if self.refined else subspace.rank
        return TaperedField.of(subspace.truncated(rank), shape, REACH, LOCAL)

    @cached_property
    def luma_field(self) -> TaperedField:
        shape = (REFINED_ESTIMATE_SIDE,) * 2 if self.refined else self.size
        return self._field(self.luma, shape)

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
