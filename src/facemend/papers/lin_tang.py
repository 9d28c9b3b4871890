"""After Lin and Tang, "Quality-driven face occlusion detection and recovery" (2007)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from facemend.model.model import Model
from facemend.options import check_count, check_number
from facemend.papers.generative import Generative
from facemend.papers.sampling import sample_by_confidence


@dataclass(frozen=True)
class LinTang(Generative):
    """Each hidden pixel in turn takes a value that suits both PPCA and the training patches.

    Patches reach `radius` pixels from their centre. `local_share` is their say in the value, and
    `bandwidth` how far one may be off, in grey levels, and still count; at 0 only the best does.
    Detection and recovery alternate for up to `n_rounds`. The other options are those of
    `Generative`.
    """

    name: ClassVar[str] = "lin-tang"
    radius: int = 4
    local_share: float = 0.7
    bandwidth: float = 4.0
    n_rounds: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("radius", self.radius, 1, 16)
        check_number("local_share", self.local_share, 0, 1)
        check_number("bandwidth", self.bandwidth, 0)
        check_count("n_rounds", self.n_rounds, 1)

    def detect(self, model: Model, luma: NDArray) -> NDArray:
        hidden = super().detect(model, luma)
        for _ in range(self.n_rounds - 1):
            if not hidden.any():
                break
            recovered = self.recover_luma(model, luma, hidden)
            # A visible pixel equals its own recovery, so it is compared with its projection.
            guess = np.where(hidden, recovered, self.ppca(model).project(recovered))
            hidden, before = self.cut_against(model, luma, guess), hidden
            if np.array_equal(hidden, before):
                break
        return hidden

    def recover_luma(self, model: Model, luma: NDArray, hidden: NDArray) -> NDArray:
        return sample_by_confidence(
            luma,
            hidden,
            self.ppca(model),
            model.labels,
            radius=self.radius,
            local_share=self.local_share,
            bandwidth=self.bandwidth,
        )
