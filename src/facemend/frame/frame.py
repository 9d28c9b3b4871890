"""The interface that a mesh frame and an aligned crop share."""

from typing import Protocol

from numpy.typing import ArrayLike, NDArray

from facemend.geometry.regions import Box
from facemend.locate.face import LocatedFace
from facemend.locate.given import Landmarks
from facemend.subspace.pca import Subspace


class Warping(Protocol):
    """Between one face of a picture and the frame."""

    @property
    def zoom(self) -> float:
        """Picture pixels to a frame pixel."""

    def to_frame(self, image: NDArray, hidden: NDArray | None = None) -> tuple[NDArray, NDArray]:
        """`image` (uint8) in the frame, and which of its pixels are unknown."""

    def from_frame(self, box: Box, step: int = 1) -> tuple[NDArray, NDArray]:
        """Each pixel's place in the frame, and whether it has one, for `box` shrunk by `step`."""


class Frame(Protocol):
    @property
    def mean_shape(self) -> NDArray:
        """The N x 2 mean landmarks in the unit square. An aligned crop has none."""

    @property
    def shapes(self) -> Subspace:
        """How landmarks vary once they are aligned."""

    def locate(
        self, rgb: NDArray, boxes: ArrayLike | None = None, landmarks: Landmarks | None = None
    ) -> list[LocatedFace]:
        """The faces in `rgb`, largest first."""

    def align(self, landmarks: NDArray, weights: NDArray | None = None) -> NDArray:
        """The similarity that takes `landmarks` onto the mean shape."""

    def warp(self, landmarks: NDArray, side: int) -> Warping: ...

    def reach(self, landmarks: NDArray, shape: tuple) -> NDArray:
        """The pixels of a picture of `shape` that have a place in the frame."""

    def outline(self, shape: tuple, scale: float = 1.0) -> NDArray:
        """The face in a texture of `shape`, grown about its centre by `scale`."""

    def skin(self, shape: tuple) -> NDArray:
        """The inside of the face in a texture of `shape`, well clear of hair and background."""

    def exposure(self, planes: NDArray, hidden: NDArray) -> float:
        """What to divide a texture by to bring it to the light that the model knows."""
