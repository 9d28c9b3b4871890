"""After Park and others (2005): start from the mean face, and project again and again."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from facemend.locate.face import Shape
from facemend.model.model import Model
from facemend.options import check_count, check_number
from facemend.papers import shapes
from facemend.papers.eigenfaces import eigenfaces
from facemend.papers.paper import Paper


@dataclass(frozen=True)
class Park(Paper):
    """Each of `n_rounds` moves the hole by `blend` toward its projection on `rank` eigenfaces.

    The defaults were chosen on held-out faces.
    """

    name: ClassVar[str] = "park"
    rank: int = 60
    n_rounds: int = 10
    blend: float = 1.0

    def __post_init__(self) -> None:
        check_count("rank", self.rank, 1)
        check_count("n_rounds", self.n_rounds, 0)
        check_number("blend", self.blend, 0, 1)

    def complete_shape(self, model: Model, shape: Shape) -> NDArray:
        return shapes.at_mean(model, shape)

    def recover_luma(self, model: Model, luma: NDArray, hidden: NDArray) -> NDArray:
        faces = eigenfaces(model).truncated(self.rank)
        filled = np.where(hidden, faces.mean, luma)
        for _ in range(self.n_rounds):
            filled = filled + self.blend * hidden * (faces.project(filled) - filled)
        return filled
