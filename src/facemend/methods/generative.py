"""The generative model that Yun and Choi take from Lin and Tang: an Ising mask over a PPCA face."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from facemend.geometry.regions import hull_mask
from facemend.methods.method import Method
from facemend.methods.options import check_count, check_number
from facemend.model.model import Model
from facemend.mrf import ising
from facemend.subspace.pca import Subspace

# With no values given, c is this many times the training faces' mean squared residual, and w_b
# this many times c. They gave the best overlap with blocks pasted on held-out faces.
COST_OVER_RESIDUAL, EDGE_OVER_COST = 1.0, 2.0
# The papers' crops hold only the face. Around it, hair and background never match the mean.
SEARCH_SCALE = 1.05


@dataclass(frozen=True)
class Generative(Method):
    """`hidden_cost` (c) and `edge_weight` (w_b) are in squared grey levels; None estimates them.

    PPCA keeps `rank` (q) components or, if that is None, enough for that share of the `energy`.
    """

    has_detector: ClassVar[bool] = True
    hidden_cost: float | None = None
    edge_weight: float | None = None
    energy: float = 0.999
    rank: int | None = None

    def __post_init__(self) -> None:
        for name in ("hidden_cost", "edge_weight"):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), 0)
        check_number("energy", self.energy, 0, 1)
        if self.rank is not None:
            check_count("rank", self.rank, 1)

    def ppca(self, model: Model) -> Subspace:
        return model.luma.truncated(self.rank or model.luma.rank_for(self.energy))

    def detect(self, model: Model, luma: NDArray) -> NDArray:
        return self.cut_against(model, luma, model.luma.mean)

    def cut_against(self, model: Model, luma: NDArray, guess: NDArray) -> NDArray:
        """The mask of least energy, given a `guess` at the clean face (eq. 12-14)."""
        face = _searched(model)
        cost = self.hidden_cost
        if cost is None:
            cost = COST_OVER_RESIDUAL * float(model.luma.value_variances[face].mean())
        weight = EDGE_OVER_COST * cost if self.edge_weight is None else self.edge_weight
        unary = np.where(face, cost - (luma - guess) ** 2, cost)
        return ising.cut(unary, 2 * weight, 2 * weight)  # -b_i b_j rises by 2 across a cut


def _searched(model: Model) -> NDArray:
    if model.mesh is None:
        return np.ones(model.size, bool)
    centre = model.mesh.shape.mean(0)
    outline = centre + SEARCH_SCALE * (model.mesh.shape - centre)
    return hull_mask(outline * model.size[0], model.size)
