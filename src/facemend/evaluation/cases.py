"""One occluded face, and what a method may know about it."""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from facemend.errors import NoFaceError
from facemend.evaluation.occluders import Occluder
from facemend.evaluation.samples import Sample
from facemend.geometry import regions
from facemend.locate.face import LocatedFace, Shape
from facemend.model.model import Model
from facemend.papers import shapes
from facemend.result import Face
from facemend.stages import Method

# A given landmark's variance, on a mean shape of side 1: about 0.4% of the face.
GIVEN_NOISE, UNKNOWN = 1e-5, 1e6
TEXTURE_SIDE = 100  # shape errors are in pixels of a face this large, as in Tu and Lien's Table 1


@dataclass(frozen=True, eq=False)
class Case:
    """A sample under one occluder. It is the same whichever model is measured."""

    sample: Sample
    occlusion: str
    covered: NDArray
    mask: NDArray

    @classmethod
    def of(cls, sample: Sample, occluder: Occluder, seed: int) -> "Case":
        """The same for the same photo, names and seed, whatever else is in the run."""
        key = zlib.crc32(ascii((sample.name, occluder.name)).encode())
        covered, mask = occluder.cover(sample, np.random.default_rng([seed, key]))
        return cls(sample, occluder.name, covered, mask)

    @property
    def name(self) -> str:
        return f"{self.sample.name}.{self.occlusion}"

    @cached_property
    def face(self) -> NDArray:
        return regions.hull_mask(self.sample.landmarks, self.mask.shape)

    def subject_among(self, faces: list[Face]) -> Face:
        """The face that this case hides. In a group photo, a method may find only the others."""
        middle = self.sample.landmarks.mean(0)

        def offset(face: Face) -> float:
            corner, size = np.reshape(face.box, (2, 2))
            return float(abs((middle - corner) / size - 0.5).max())

        face = min(faces, key=offset, default=None)
        if face is None or offset(face) > 0.5:
            raise NoFaceError("the occluded face was not found")
        return face


@dataclass(frozen=True, eq=False)
class Trial:
    """A case put to a model. With `give_landmarks`, methods get the true visible landmarks."""

    case: Case
    model: Model
    give_landmarks: bool = False

    @cached_property
    def _truth(self) -> Shape | None:
        points = self.case.sample.truth_for(self.model)
        return None if points is None else LocatedFace.at(points).shape_under(self.case.mask)

    @cached_property
    def landmarks(self) -> NDArray | None:
        """What `restore` is given. The shape model's guess replaces the truth under the mask."""
        if self._truth is None or not self.give_landmarks:
            return None
        return shapes.infer_hidden(
            self.model,
            self._truth,
            lambda space, points, hidden: space.denoise(
                points, np.where(hidden, UNKNOWN, GIVEN_NOISE)
            ),
        )

    def shape_error(self, method: Method, face: Face) -> float | None:
        """How far from the truth `method` places the hidden landmarks of `face`, on average."""
        if self._truth is None or self._truth.visible.all():
            return None
        truth, seen = self._truth.landmarks, Shape(face.landmarks, face.visible, self._truth.spread)
        distances = np.linalg.norm(method.complete_shape(self.model, seen) - truth, axis=1)
        return float(distances[~self._truth.visible].mean() * TEXTURE_SIDE / np.ptp(truth, 0).max())
