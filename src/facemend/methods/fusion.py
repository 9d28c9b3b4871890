"""The default method: a global estimate, refined, then given real detail by the patch MRF."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from facemend.methods import structure
from facemend.methods.contrast import lost_contrast
from facemend.methods.method import Fill, Method
from facemend.methods.options import check_number
from facemend.methods.refine import refine
from facemend.methods.yun_choi import YunChoi
from facemend.model.model import Model
from facemend.model.texture import detail_patch_size, fine_contrast
from facemend.mrf import patches

N_BEST = 8  # labels kept for each patch; more change nothing that can be seen
# An estimate is fainter than any real face, so patches are matched to it with its contrast raised.
CONTRAST_BOOST = 1.3
# An aligned model keeps its faces at full rank, and may know the person, whom untapered PPCA and
# real patches recall better. On held-out ORL faces this share of them beat either alone by 0.8 dB.
RECALL_SHARE = 0.5


@dataclass(frozen=True)
class Fusion(Method):
    """`detail`, from 0 to 1, is how much of the fine contrast comes from the patch MRF."""

    name: ClassVar[str] = "fusion"
    seamless: ClassVar[bool] = True
    detail: float = 0.5

    def __post_init__(self) -> None:
        check_number("detail", self.detail, 0, 1)

    def frame_side(self, model: Model) -> int:
        return model.detail.shape[0]

    def recover(self, model: Model, planes: NDArray, hidden: NDArray, landmarks: NDArray) -> Fill:
        estimate, error = structure.estimate(model, planes, hidden), None
        if model.refined:
            estimate, error = refine(model, estimate, hidden, landmarks)
        if self.detail:
            contrast = fine_contrast(np.ascontiguousarray(estimate[..., 0]))
            chosen = patches.fill(
                np.where(hidden, CONTRAST_BOOST * contrast, contrast),
                hidden,
                model.detail,
                patch_size=detail_patch_size(hidden.shape),
                n_best=N_BEST,
            )
            estimate[..., 0] += self.detail * (chosen - contrast)
        if model.mesh is not None:
            estimate[..., 0] += lost_contrast(model, estimate, hidden, landmarks)
        else:
            recalled = YunChoi(solver="fast").recover_luma(model, planes[..., 0], hidden)
            estimate[..., 0] += RECALL_SHARE * (recalled - estimate[..., 0])
        return Fill(estimate, error)
