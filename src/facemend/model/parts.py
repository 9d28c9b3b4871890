"""What a model holds."""

from dataclasses import dataclass

from numpy.typing import NDArray

from facemend.geometry.mesh import Mesh
from facemend.mrf.codebook import Codebook
from facemend.subspace.pca import Subspace

# A refined model's linear estimate is only a hint to the networks, so it is coarse and of few
# components. Its frame, in which faces are warped, is larger than its textures.
REFINED_SIDE, REFINED_ESTIMATE_SIDE, REFINED_RANK = 192, 48, 128


@dataclass(frozen=True, eq=False, repr=False)
class Parts:
    luma: Subspace
    blue: Subspace  # colour differences, at half of luma's size
    red: Subspace
    labels: Codebook  # patches of luma, for the papers' methods
    detail: Codebook  # patches of fine contrast, for the default method
    fingerprints: NDArray  # of the training photos
    mesh: Mesh | None = None  # an aligned model has no mesh and no shape
    shape: Subspace | None = None
    refined: bool = False  # whether it is of the faces that the estimator network learned
    copies: NDArray | None = None  # fingerprints of the photos left out as copies
