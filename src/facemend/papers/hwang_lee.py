"""After Hwang and Lee (2003): fit the visible part, and apply its weights to the whole face."""

from dataclasses import dataclass
from typing import ClassVar

from numpy.typing import NDArray

from facemend.locate.face import Shape
from facemend.model.model import Model
from facemend.options import check_count
from facemend.papers import shapes
from facemend.papers.eigenfaces import eigenfaces
from facemend.papers.paper import Paper


@dataclass(frozen=True)
class HwangLee(Paper):
    """Least squares on `shape_rank` modes and on `rank` eigenfaces, chosen on held-out faces."""

    name: ClassVar[str] = "hwang-lee"
    shape_rank: int = 8
    rank: int = 30

    def __post_init__(self) -> None:
        check_count("shape_rank", self.shape_rank, 1)
        check_count("rank", self.rank, 1)

    def complete_shape(self, model: Model, shape: Shape) -> NDArray:
        return shapes.infer_hidden(
            model, shape, lambda space, *seen: space.truncated(self.shape_rank).complete(*seen)
        )

    def recover_luma(self, model: Model, luma: NDArray, hidden: NDArray) -> NDArray:
        return eigenfaces(model).truncated(self.rank).complete(luma, hidden)
