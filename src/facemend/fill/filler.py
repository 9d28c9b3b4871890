"""What a filler is given, and what it gives back."""

from dataclasses import dataclass
from typing import Protocol

from numpy.typing import NDArray

from facemend.detection.hole import Hole
from facemend.geometry.regions import Box
from facemend.locate.face import Shape


@dataclass(frozen=True, eq=False)
class Reference:
    """A clean photo of the person."""

    rgb: NDArray
    landmarks: NDArray


@dataclass(frozen=True, eq=False)
class HiddenFace:
    """One face and its surroundings. `shape` and `hole` are in the pixels of `rgb` (uint8)."""

    rgb: NDArray
    shape: Shape
    hole: Hole
    references: tuple[Reference, ...] = ()
    seed: int | None = None


@dataclass(frozen=True, eq=False)
class Fill:
    """How the face should look in `box`, which holds all that is wanted and a margin."""

    box: Box  # of `HiddenFace.rgb`
    rgb: NDArray  # float32, 0 to 255
    error: NDArray | None  # each pixel's expected absolute error, 0 to 1
    zoom: float  # picture pixels to the finest detail that `rgb` can hold


class Filler(Protocol):
    @property
    def estimates_error(self) -> bool:
        """Whether its fills have an `error`."""

    def __call__(self, face: HiddenFace) -> Fill: ...
