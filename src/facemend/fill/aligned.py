"""The default filler for a model of aligned crops."""

from collections.abc import Callable
from dataclasses import dataclass

from numpy.typing import NDArray

from facemend.fill import structure
from facemend.fill.codebook_detail import patch_detail
from facemend.fill.filler import Fill, HiddenFace
from facemend.fill.in_frame import fill_in_frame
from facemend.model.model import Model

# An aligned model keeps its faces at full rank, and may know the person, whom untapered PPCA and
# real patches recall better. On London's crops this share of them beat either alone by 0.9 dB.
RECALL_SHARE = 0.5


@dataclass(frozen=True)
class AlignedFiller:
    """`recall(model, luma, hidden)` fills from the model's own faces."""

    model: Model
    detail: float
    recall: Callable[[Model, NDArray, NDArray], NDArray]

    estimates_error = False

    def __call__(self, face: HiddenFace) -> Fill:
        return fill_in_frame(self.model, face, self.recover, self.model.size[0])

    def recover(self, planes: NDArray, hidden: NDArray, landmarks: NDArray) -> NDArray:
        estimate = structure.estimate(self.model, planes, hidden)
        if self.detail:
            estimate[..., 0] += self.detail * patch_detail(self.model, estimate, hidden)
        recalled = self.recall(self.model, planes[..., 0], hidden)
        estimate[..., 0] += RECALL_SHARE * (recalled - estimate[..., 0])
        return estimate
