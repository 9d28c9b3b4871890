"""The generative model that Yun and Choi take from Lin and Tang: an Ising mask over a PPCA face."""

from dataclasses import dataclass
from functools import partial

from numpy.typing import NDArray

from facemend.detection import mean_face
from facemend.model.model import Model
from facemend.options import check_count, check_number
from facemend.papers.paper import Paper
from facemend.stages import Detector
from facemend.subspace.pca import Subspace


@dataclass(frozen=True)
class Generative(Paper):
    """`hidden_cost` (c) and `edge_weight` (w_b) are in squared grey levels; None estimates them.

    PPCA keeps `rank` (q) components or, if that is None, enough for that share of the `energy`.
    """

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

    def detector(self, model: Model) -> Detector:
        return partial(mean_face.detect_in_frame, model, self.detect)

    def detect(self, model: Model, luma: NDArray) -> NDArray:
        return self.cut_against(model, luma, model.luma.mean)

    def cut_against(self, model: Model, luma: NDArray, guess: NDArray) -> NDArray:
        """The mask of least energy, given a `guess` at the clean face (eq. 12-14)."""
        return mean_face.cut_against(model, luma, guess, self.hidden_cost, self.edge_weight)
