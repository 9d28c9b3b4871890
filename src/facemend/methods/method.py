"""What a method is: a frozen set of options that knows how to fill a face."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine
from facemend.methods import structure
from facemend.model.model import Model


@dataclass(frozen=True, eq=False)
class Shape:
    """A face's landmarks as located or given, which are in view, and their expected errors."""

    landmarks: NDArray
    visible: NDArray
    spread: NDArray


@dataclass(frozen=True, eq=False)
class Fill:
    """A texture's three planes with the hole filled, and each pixel's expected error if known."""

    planes: NDArray
    error: NDArray | None = None


@dataclass(frozen=True)
class Method:
    """The papers' methods are for grey faces: each gives `recover_luma`, and they share colour."""

    name: ClassVar[str]
    has_detector: ClassVar[bool] = False  # if not, it uses the default one
    seamless: ClassVar[bool] = False  # whether the fill is then matched to its rim and the grain

    def frame_side(self, model: Model) -> int:
        return model.size[0]

    def detect(self, model: Model, luma: NDArray) -> NDArray:
        """What is hidden in a texture, for a method that `has_detector`."""
        raise NotImplementedError

    def complete_shape(self, model: Model, shape: Shape) -> NDArray:
        """Landmarks to warp by: the visible ones, and the shape model's belief about the others.

        The guesses under the occluder count as observations, each as weak as its spread says.
        """
        assert model.mesh is not None and model.shape is not None
        if shape.visible.all() or not shape.spread.any():
            return shape.landmarks
        to_mean = model.mesh.align(shape.landmarks, 1 / shape.spread**2)
        noise = np.repeat((affine.scale_of(to_mean) * shape.spread[:, None]) ** 2, 2, axis=1)
        belief = model.shape.denoise(affine.apply(to_mean, shape.landmarks), noise)
        belief = affine.apply(affine.invert(to_mean), belief)
        return np.where(shape.visible[:, None], shape.landmarks, belief)

    def recover(self, model: Model, planes: NDArray, hidden: NDArray, landmarks: NDArray) -> Fill:
        """Fill `hidden` in a texture (H x W x 3: luma and colour, at the model's exposure)."""
        filled = structure.estimate(model, planes, hidden, colour_only=True)
        # Exposure was set by the visible skin alone. Every training face has the same mean level,
        # so an eigenspace would make the hole as bright as that skin, even over the eyes.
        gain = model.exposure(model.luma.mean, hidden)
        filled[..., 0] = self.recover_luma(model, gain * planes[..., 0], hidden) / gain
        return Fill(filled)

    def recover_luma(self, model: Model, luma: NDArray, hidden: NDArray) -> NDArray:
        raise NotImplementedError
