"""The default filler: a global estimate, refined, then given real detail by the patch MRF."""

from dataclasses import dataclass

from numpy.typing import NDArray

from facemend.fill import structure
from facemend.fill.contrast import lost_contrast
from facemend.fill.detail import patch_detail
from facemend.fill.filler import Fill, HiddenFace
from facemend.fill.in_frame import fill_in_frame
from facemend.fill.refine import refine
from facemend.frame.texture import Texture
from facemend.model.model import Model


@dataclass(frozen=True)
class FusionFiller:
    model: Model
    detail: float

    @property
    def estimates_error(self) -> bool:
        return self.model.refiner is not None

    def __call__(self, face: HiddenFace) -> Fill:
        return fill_in_frame(self.model, face, self.recover, self.model.detail.shape[0])

    def recover(self, planes: NDArray, hidden: NDArray, landmarks: NDArray) -> Texture:
        model = self.model
        estimate, error = structure.estimate(model, planes, hidden), None
        if model.refiner:
            estimate, error = refine(model.refiner, model.frame, estimate, hidden, landmarks)
        if self.detail:
            estimate[..., 0] += self.detail * patch_detail(model, estimate, hidden)
        estimate[..., 0] += lost_contrast(model.frame, estimate, hidden, landmarks)
        return Texture(estimate, error)
