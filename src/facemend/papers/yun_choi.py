"""Yun and Choi, "Patch-based Markov random fields for fast face occlusion recovery" (2011)."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from numpy.typing import NDArray

from facemend.errors import OptionError
from facemend.model.model import Model
from facemend.mrf import patches
from facemend.options import check_choice, check_count, check_number
from facemend.papers.generative import Generative


@dataclass(frozen=True)
class YunChoi(Generative):
    """An Ising cut against the mean face, a PPCA estimate, then the diamond patch MRF.

    `patch_size` is r and `patch_weight` is w_P. The "expansion" solver is the paper's, over all
    labels; the "fast" one lowers the same energy over each patch's `n_best` labels. The other
    options are those of `Generative`.
    """

    name: ClassVar[str] = "yun-choi"
    patch_size: int = 3
    patch_weight: float = 1.0
    solver: Literal["expansion", "fast"] = "expansion"
    n_best: int = 32

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("patch_size", self.patch_size, 1)
        check_number("patch_weight", self.patch_weight, 0)
        check_choice("solver", self.solver, ("expansion", "fast"))
        check_count("n_best", self.n_best, 1)

    def recover_luma(self, model: Model, luma: NDArray, hidden: NDArray) -> NDArray:
        try:
            model.labels.check_patch_size(self.patch_size)
        except ValueError as error:
            raise OptionError(f"{error}: a model trained with --keep-faces takes any") from error
        estimate = self.ppca(model).condition(luma, hidden)  # eq. 16-21
        return patches.fill(  # eq. 22-26
            estimate,
            hidden,
            model.labels,
            patch_size=self.patch_size,
            weight=self.patch_weight,
            solver=self.solver,
            n_best=self.n_best,
        )
