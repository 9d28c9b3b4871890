"""What a filler is given, and what it gives back."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.detection.hole import Hole
from facemend.geometry import affine, regions
from facemend.geometry.regions import Box
from facemend.locate.face import LocatedFace, Shape


@dataclass(frozen=True, eq=False)
class Reference:
    """Another photo of the person. What is `hidden` in it is never copied."""

    rgb: NDArray
    landmarks: NDArray
    hidden: NDArray | None = None

    @cached_property
    def visible(self) -> NDArray:
        """Which landmarks are in view."""
        hidden = np.zeros(self.rgb.shape[:2], bool) if self.hidden is None else self.hidden
        return LocatedFace.at(self.landmarks).shape_under(hidden).visible


@dataclass(frozen=True, eq=False)
class HiddenFace:
    """One face and its surroundings. `shape` and `hole` are in the pixels of `rgb` (uint8)."""

    rgb: NDArray
    shape: Shape
    hole: Hole
    references: tuple[Reference, ...] = ()
    seed: int | None = None

    def at(self, landmarks: NDArray) -> "HiddenFace":
        return replace(self, shape=replace(self.shape, landmarks=landmarks))

    def halved(self) -> "HiddenFace":
        rgb, to_half = affine.shrink(self.rgb, 0.5)
        wanted, unknown = (
            affine.shrink(regions.levels(mask), 0.5)[0] > 0
            for mask in (self.hole.wanted, self.hole.unknown)
        )
        half = replace(self, rgb=rgb, hole=Hole(wanted, unknown, np.zeros_like(wanted)))
        return half.at(affine.apply(to_half, self.shape.landmarks))

    def filled(self, box: Box, colours: NDArray, within: Box = (slice(0, None),) * 2) -> NDArray:
        """A copy of `rgb[within]` in which what is unknown in `box` has `colours` (float32)."""
        rgb, unknown = self.rgb[within].copy(), self.hole.unknown[box].view(np.uint8)
        levels = cv2.addWeighted(colours, 1, colours, 0, 0, dtype=cv2.CV_8U)  # rounds and clips
        cv2.copyTo(levels, unknown, rgb[regions.relative(box, within)])
        return rgb


@dataclass(frozen=True, eq=False)
class Fill:
    """How the face should look in `box`, which holds all that is wanted and a margin."""

    box: Box  # of `HiddenFace.rgb`
    rgb: NDArray  # float32, 0 to 255
    error: NDArray | None  # each pixel's expected absolute error, 0 to 1
    zoom: float  # picture pixels to the finest detail that `rgb` can hold

    def doubled(self, shape: tuple) -> "Fill":
        """From a face that was `halved` to the face itself, whose picture has `shape`."""
        rows, columns = (
            slice(2 * s.start, min(2 * s.stop + 1, n)) for s, n in zip(self.box, shape)
        )
        size = regions.shape_of((rows, columns))
        error = None if self.error is None else affine.enlarge(self.error, 2, size)
        return Fill((rows, columns), affine.enlarge(self.rgb, 2, size), error, 2 * self.zoom)


class Filler(Protocol):
    @property
    def estimates_error(self) -> bool:
        """Whether its fills have an `error`."""

    def __call__(self, face: HiddenFace) -> Fill: ...
