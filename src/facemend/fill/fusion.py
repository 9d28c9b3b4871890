"""The default filler: recall, estimate, paint, then transplant real detail."""

from dataclasses import dataclass, replace

from numpy.typing import NDArray

from facemend.fill import hint as hints
from facemend.fill import structure
from facemend.fill.canvas import Canvas
from facemend.fill.codebook_detail import patch_detail
from facemend.fill.estimator import Estimate
from facemend.fill.filler import Fill, HiddenFace, Reference
from facemend.fill.in_frame import fill_in_frame
from facemend.fill.painter import painted
from facemend.fill.recall import laid_over, recalled
from facemend.fill.shape import as_far_as_alike, committed, steered_shape
from facemend.fill.transplant import can_mirror, transplanted
from facemend.frame.mesh import MeshFrame
from facemend.locate import scheme
from facemend.model.model import Model

MAX_FACE = 810  # pixels: half of a larger face still holds all that a donor has to give
MARGIN = 0.05  # in face sizes: what a fill holds around its hole, for grafts to take the light from


@dataclass(frozen=True)
class FusionFiller:
    model: Model
    frame: MeshFrame
    detail: float

    @property
    def estimates_error(self) -> bool:
        return self.model.refined

    def __call__(self, face: HiddenFace) -> Fill:
        rest = recalled(self.frame, face)
        guess = self.guess(rest) if rest.hole.wanted.any() else None
        return guess if guess and rest.hole is face.hole else laid_over(face, rest, guess)

    def guess(self, face: HiddenFace) -> Fill:
        large = self.frame.size_of(face.shape.landmarks) > MAX_FACE
        if large and not (face.references or can_mirror(self.frame, face)):
            half = face.halved()
            if half.hole.wanted.any():
                return self.guess(half).doubled(face.rgb.shape)
        face = face.at(steered_shape(self.frame, face))
        if not (self.detail or self.model.refined):
            return self.linear(face, 0)
        if len(face.shape.landmarks) != scheme.N_POINTS:  # which the networks cannot sketch
            fill = self.linear(face, self.detail)
            return transplanted(self.frame, face, fill, _whole(face, fill), self.detail)
        if self.detail:
            points = committed(self.frame, face)
            references = tuple(as_far_as_alike(reference, points) for reference in face.references)
            face = replace(face.at(points), references=references)
        canvas = Canvas.of(face)
        hint = self.hint(canvas.face)
        estimate = Estimate.of(canvas.face, hint)
        margin = MARGIN * self.frame.size_of(face.shape.landmarks)
        if not self.detail:
            return canvas.to_picture(estimate.over(canvas.window), face, margin)
        picture = painted(canvas, estimate, hint, self.detail)
        fill = canvas.to_picture(picture, face, margin)
        return transplanted(self.frame, face, fill, _whole(canvas.face, picture), self.detail)

    def hint(self, face: HiddenFace) -> NDArray | None:
        """The references, or else a linear estimate that knows what the networks do not."""
        if (hint := hints.from_references(self.frame, face)) is not None:
            return hint
        if self.model.refined and face.seed is None:
            return None
        return hints.from_estimate(face, self.linear(face, 0))

    def linear(self, face: HiddenFace, detail: float) -> Fill:
        """The model's own estimate, with that share of its patches' `detail`."""

        def recover(planes: NDArray, hidden: NDArray, landmarks: NDArray) -> NDArray:
            estimate = structure.estimate(self.model, planes, hidden)
            if detail:
                estimate[..., 0] += detail * patch_detail(self.model, estimate, hidden)
            return estimate

        return fill_in_frame(self.model, face, recover, self.model.detail.shape[0])


def _whole(face: HiddenFace, fill: Fill) -> Reference:
    """All of `face` as it looks with `fill`. What was unknown is marked as hidden."""
    return Reference(face.filled(fill.box, fill.rgb), face.shape.landmarks, face.hole.unknown)
