"""Tu and Lien's direct combined model: least squares in one eigenspace of shape or of texture."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from facemend.locate.face import Shape
from facemend.model.model import Model
from facemend.options import check_choice, check_count, check_number
from facemend.papers import shapes
from facemend.papers.eigenfaces import eigenfaces
from facemend.papers.paper import Paper
from facemend.subspace.pca import Subspace

MAX_PERTURBATIONS = 1000  # the refit has long settled by then


@dataclass(frozen=True)
class TuLien(Paper):
    """Shape from the visible landmarks, then global texture, then local detail.

    `shape_rank` and `rank` are K for shape and for global texture. `n_perturbations` is q. That
    `noise` moves single "points" or whole "modes", and `noise_scale` multiplies its bound.
    `n_perturbations=0` switches the augmentation off, and `detail_rank=0` the detail layer.
    The paper gives no values: these did best on held-out faces.
    """

    name: ClassVar[str] = "tu-lien"
    shape_rank: int = 12
    n_perturbations: int = 10
    noise: shapes.Noise = "points"
    noise_scale: float = 2.0
    rank: int = 30
    detail_rank: int = 90

    def __post_init__(self) -> None:
        check_count("shape_rank", self.shape_rank, 1)
        check_count("n_perturbations", self.n_perturbations, 0, MAX_PERTURBATIONS)
        check_choice("noise", self.noise, ("points", "modes"))
        check_number("noise_scale", self.noise_scale, 0)
        check_count("rank", self.rank, 1)
        check_count("detail_rank", self.detail_rank, 0)

    def complete_shape(self, model: Model, shape: Shape) -> NDArray:
        return shapes.infer_hidden(model, shape, self._complete_points)

    def _complete_points(self, space: Subspace, points: NDArray, hidden: NDArray) -> NDArray:
        """Section 3.1."""
        robust = shapes.augmented(
            space,
            self.shape_rank,
            ~hidden,
            n_perturbations=self.n_perturbations,
            noise=self.noise,
            scale=self.noise_scale,
        )
        return robust.complete(points, hidden)

    def recover_luma(self, model: Model, luma: NDArray, hidden: NDArray) -> NDArray:
        """Section 3.2."""
        faces = eigenfaces(model)
        structure = faces.truncated(self.rank)
        smooth = structure.complete(luma, hidden)
        # The paper subtracts the other way round, which would cancel the detail.
        residual = smooth - structure.project(smooth)
        detail = faces.residual(self.rank).truncated(self.detail_rank).complete(residual, hidden)
        return np.where(hidden, smooth + detail, luma)
