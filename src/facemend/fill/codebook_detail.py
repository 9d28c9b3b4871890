"""Fine contrast from a model's own patches, for the models that the painter does not know."""

import numpy as np
from numpy.typing import NDArray

from facemend.frame.texture import detail_patch_size, fine_contrast
from facemend.model.model import Model
from facemend.mrf import patches

N_BEST = 8  # labels kept for each patch; more change nothing that can be seen
# An estimate is fainter than any real face, so patches are matched to it with its contrast raised.
CONTRAST_BOOST = 1.3
SHARE = 0.5  # of the fine contrast: with more, the patches' edges show


def patch_detail(model: Model, planes: NDArray, hidden: NDArray) -> NDArray:
    """What to add to the luma of `planes` to give its `hidden` part the patches' contrast."""
    contrast = fine_contrast(np.ascontiguousarray(planes[..., 0]))
    chosen = patches.fill(
        np.where(hidden, CONTRAST_BOOST * contrast, contrast),
        hidden,
        model.detail,
        patch_size=detail_patch_size(hidden.shape),
        n_best=N_BEST,
    )
    return SHARE * (chosen - contrast)
