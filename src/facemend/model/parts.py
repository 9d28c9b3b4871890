"""What a model holds."""

from dataclasses import dataclass

from numpy.typing import NDArray

from facemend.geometry.mesh import Mesh
from facemend.mrf.codebook import Codebook
from facemend.subspace.pca import Subspace


@dataclass(frozen=True)
class Refiner:
    """A bundled network that corrects the linear estimate, in a frame of `side` pixels.

    Ahead of it, a coarse estimate from few components does as well as a full one.
    """

    network: str
    side: int
    estimate_side: int
    estimate_rank: int


REFINER = Refiner("refiner", side=192, estimate_side=48, estimate_rank=128)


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
    refiner: Refiner | None = None  # if one was trained in this model's frame
    copies: NDArray | None = None  # fingerprints of the photos left out as copies
