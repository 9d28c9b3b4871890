"""What the papers' methods share: they recover grey faces in the frame, and blend nothing."""

from abc import abstractmethod
from dataclasses import dataclass

from numpy.typing import NDArray

from facemend.blend.blenders import paste
from facemend.detection import network
from facemend.fill import structure
from facemend.fill.filler import Fill, HiddenFace
from facemend.fill.in_frame import fill_in_frame
from facemend.fill.shape import steered_shape
from facemend.model.model import Model
from facemend.stages import Blender, Detector, Method


@dataclass(frozen=True)
class Paper(Method):
    """Each paper gives `recover_luma`, and may give `complete_shape` and its own detector."""

    def detector(self, model: Model) -> Detector:
        return network.detect

    def filler(self, model: Model) -> "PaperFiller":
        return PaperFiller(model, self)

    def blender(self, model: Model) -> Blender:
        return paste

    @abstractmethod
    def recover_luma(self, model: Model, luma: NDArray, hidden: NDArray) -> NDArray: ...


@dataclass(frozen=True)
class PaperFiller:
    """A paper's shape and brightness, with the linear estimate of colour."""

    model: Model
    paper: Paper

    estimates_error = False

    def __call__(self, face: HiddenFace) -> Fill:
        face = face.at(self.paper.complete_shape(self.model, face.shape))
        face = face.at(steered_shape(self.model.frame, face))
        return fill_in_frame(self.model, face, self.recover, self.model.size[0])

    def recover(self, planes: NDArray, hidden: NDArray, landmarks: NDArray) -> NDArray:
        model = self.model
        filled = structure.estimate(model, planes, hidden, colour_only=True)
        # Exposure was set by the visible skin alone. Every training face has the same mean level,
        # so an eigenspace would make the hole as bright as that skin, even over the eyes.
        gain = model.frame.exposure(model.luma.mean, hidden)
        filled[..., 0] = self.paper.recover_luma(model, gain * planes[..., 0], hidden) / gain
        return filled
