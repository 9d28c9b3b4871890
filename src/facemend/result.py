"""What `restore` and `detect` return."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facemend.channels import Channels, reordered
from facemend.crops import MAX_SIZE, aligned_crop
from facemend.detection.kinds import Removal
from facemend.detection.occlusion import Occlusion
from facemend.errors import NoFaceError
from facemend.files.comparison import side_by_side
from facemend.files.guard import Guard
from facemend.files.photos import Photo, write_photo
from facemend.geometry.regions import Box
from facemend.options import check_count
from facemend.plan import Selection

Status = Literal["restored", "occluded", "clean", "skipped"]
Errors = tuple[Box, NDArray, Any]  # where in the picture, what was filled there, and its error


@dataclass(frozen=True, eq=False)
class Face:
    """One face, in the upright picture's pixels.

    `status` is restored (occluded, from `detect`), clean, or skipped with a `reason`. `regions`
    gives the hidden share of left_eye, right_eye (the picture's left and right), nose and mouth,
    and `occluders` the share of the face under each kind that was found.
    """

    box: tuple[float, float, float, float]  # x, y, width, height
    score: float
    status: Status
    reason: str | None
    landmarks: NDArray = field(repr=False)  # N x 2: x, y, 0-based
    visible: NDArray = field(repr=False)  # N booleans
    occluded_fraction: float
    regions: Mapping[str, float]
    occluders: Mapping[str, float] = field(default_factory=dict)
    removed: tuple[str, ...] = ()  # the kinds that are taken off, in whole or in part
    yaw: float | None = None  # degrees, toward the picture's right
    roll: float | None = None  # degrees, clockwise


@dataclass(frozen=True)
class Findings:
    """What a detection keeps for `restore`: all that it found, and the choices made among that."""

    occlusions: Sequence[Occlusion] = ()
    select: Selection = "all"
    remove: Removal = "auto"


@dataclass(frozen=True, eq=False)
class Detection:
    """The faces, largest first, and two H x W masks.

    `mask` is the occluders to remove, and `changed` the pixels that `restore` changes for that.
    """

    mask: NDArray = field(repr=False)
    faces: list[Face]
    changed: NDArray = field(repr=False)
    original: Photo = field(repr=False)  # always RGB
    _findings: Findings = field(repr=False)
    _channels: Channels = field(repr=False)

    def crop(self, face: int = 0, size: int = 112) -> NDArray:
        """That face on ArcFace's five-point template: `size` x `size` x 3, uint8."""
        return reordered(self._crop_of(self.original.pixels, face, size), self._channels)

    def _crop_of(self, pixels: NDArray, face: int, size: int) -> NDArray:
        if not self.faces:
            raise NoFaceError("no face was found, so there is none to crop")
        check_count("face", face, 0, len(self.faces) - 1)
        check_count("size", size, 1, MAX_SIZE)
        return aligned_crop(pixels, self._findings.occlusions[face].face, int(size))


@dataclass(frozen=True, eq=False)
class Result(Detection):
    """The restored `image`, which equals the input wherever `changed` is False."""

    image: NDArray = field(repr=False)
    _errors: Sequence[Errors] | None = field(repr=False)
    _guard: Guard = field(repr=False, default_factory=Guard)

    def crop(self, face: int = 0, size: int = 112) -> NDArray:
        """That face, as restored, on ArcFace's five-point template: `size` x `size` x 3, uint8."""
        return self._crop_of(self.image, face, size)

    @cached_property
    def uncertainty(self) -> NDArray | None:
        """Each filled pixel's expected absolute error, from 0 to 1, and 0 elsewhere.

        None unless the method is fusion and the model the bundled one.
        """
        if self._errors is None:
            return None
        uncertainty = np.zeros(self.changed.shape, np.float32)
        for box, filled, error in self._errors:
            np.copyto(uncertainty[box], error, where=filled)
        return uncertainty

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> list[str]:
        """Write the photo as the command does, in the format of `path`, metadata included.

        Returns the names of what the original's file held and this one does not.
        """
        self._guard.check(Path(path), "the result")
        return write_photo(path, self._rgb(), self.original, overwrite=overwrite)

    def _rgb(self) -> NDArray:
        return reordered(self.image, self._channels)

    def _repr_png_(self) -> bytes | None:
        """What a notebook shows: before, mask and after."""
        panels = side_by_side(self.original.pixels, self.mask, self._rgb())
        return Image.fromarray(panels)._repr_png_()
