"""The default filler: recall, estimate, paint, then transplant real detail."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.fill import structure
from facemend.fill.canvas import Canvas
from facemend.fill.codebook_detail import patch_detail
from facemend.fill.filler import Fill, HiddenFace, Reference
from facemend.fill.in_frame import fill_in_frame
from facemend.fill.painter import painted
from facemend.fill.recall import laid_over, recalled
from facemend.fill.refine import refine
from facemend.fill.shape import as_far_as_alike, committed, steered_shape
from facemend.fill.transplant import can_mirror, transplanted
from facemend.frame.mesh import MeshFrame
from facemend.frame.texture import Recover, Texture
from facemend.locate import scheme
from facemend.model.model import Model

# In frame pixels. Guessed landmarks are a little off, so a blurred eye is nearer the truth.
HEDGE = 1.9
MAX_FACE = 760  # pixels: half of a larger face still holds all that a donor has to give
MARGIN = 0.05  # in face sizes: what a fill holds around its hole, for grafts to take the light from
DETAIL_ERROR = 0.09  # the share by which committing to real detail raises the expected error


@dataclass(frozen=True)
class FusionFiller:
    model: Model
    frame: MeshFrame
    detail: float

    @property
    def estimates_error(self) -> bool:
        return self.model.refiner is not None

    def __call__(self, face: HiddenFace) -> Fill:
        rest = recalled(self.frame, face)
        guess = self.guess(rest) if rest.hole.wanted.any() else None
        return guess if guess and rest.hole is face.hole else laid_over(face, rest, guess)

    def guess(self, face: HiddenFace) -> Fill:
        own_sources = face.references or can_mirror(face)
        if self.frame.size_of(face.shape.landmarks) > MAX_FACE and not own_sources:
            half = face.halved()
            if half.hole.wanted.any():
                return self.guess(half).doubled(face.rgb.shape)
        face = face.at(steered_shape(self.frame, face))
        if not self.detail:
            return self.in_frame(face, self.hedged if face.shape.spread.any() else self.estimate)
        if len(face.shape.landmarks) != scheme.N_POINTS:  # which the painter cannot sketch
            fill = self.in_frame(face, self.patched)
            return transplanted(self.frame, face, fill, _whole(face, fill), self.detail)
        points = committed(self.frame, face)
        references = tuple(as_far_as_alike(reference, points) for reference in face.references)
        face = replace(face.at(points), references=references)
        canvas = Canvas.of(face)
        picture = painted(canvas, self.in_frame(canvas.face, self.estimate), self.detail)
        fill = canvas.to_picture(picture, face, MARGIN * self.frame.size_of(face.shape.landmarks))
        if fill.error is not None:
            fill = replace(fill, error=fill.error * np.float32(1 + DETAIL_ERROR * self.detail))
        return transplanted(self.frame, face, fill, _whole(canvas.face, picture), self.detail)

    def in_frame(self, face: HiddenFace, recover: Recover) -> Fill:
        return fill_in_frame(self.model, face, recover, self.model.detail.shape[0])

    def estimate(self, planes: NDArray, hidden: NDArray, landmarks: NDArray) -> Texture:
        """The texture of least error, if the landmarks are right."""
        model = self.model
        linear = structure.estimate(model, planes, hidden)
        if model.refiner:
            return Texture(*refine(model.refiner, model.frame, linear, hidden, landmarks))
        return Texture(linear)

    def hedged(self, planes: NDArray, hidden: NDArray, landmarks: NDArray) -> Texture:
        estimate = self.estimate(planes, hidden, landmarks)
        blurred = cv2.GaussianBlur(estimate.planes, (0, 0), HEDGE)
        share = 2 * cv2.GaussianBlur(hidden.astype(np.float32), (0, 0), HEDGE).clip(0.5) - 1
        return replace(estimate, planes=cv2.blendLinear(blurred, estimate.planes, share, 1 - share))

    def patched(self, planes: NDArray, hidden: NDArray, landmarks: NDArray) -> Texture:
        estimate = self.estimate(planes, hidden, landmarks)
        estimate.planes[..., 0] += self.detail * patch_detail(self.model, estimate.planes, hidden)
        return estimate


def _whole(face: HiddenFace, fill: Fill) -> Reference:
    """All of `face` as it looks with `fill`. What was unknown is marked as hidden."""
    return Reference(face.filled(fill.box, fill.rgb), face.shape.landmarks, face.hole.unknown)
