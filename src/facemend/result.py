"""What `restore` and `detect` return."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from numpy.typing import NDArray
from PIL import Image

from facemend.files.comparison import side_by_side
from facemend.files.photos import Photo, write_photo

Status = Literal["restored", "occluded", "clean", "skipped"]


@dataclass(frozen=True, eq=False)
class Face:
    """One face, in the upright picture's pixels.

    `status` is restored (occluded, from `detect`), clean, or skipped with a `reason`. `regions`
    gives the hidden share of left_eye, right_eye (the picture's left and right), nose and mouth.
    """

    box: tuple[float, float, float, float]  # x, y, width, height
    score: float
    status: Status
    reason: str | None
    landmarks: NDArray = field(repr=False)  # N x 2: x, y, 0-based
    visible: NDArray = field(repr=False)  # N booleans
    occluded_fraction: float
    regions: Mapping[str, float]


@dataclass(frozen=True, eq=False)
class Detection:
    """The faces, largest first, and the H x W mask that is True where something hides one."""

    mask: NDArray = field(repr=False)
    faces: list[Face]


@dataclass(frozen=True, eq=False)
class Result(Detection):
    """The restored `image`, which equals `original.pixels` wherever `changed` is False.

    `uncertainty` is each filled pixel's expected absolute error, from 0 to 1, and 0 elsewhere. It
    is None unless the method is fusion and the model the bundled one.
    """

    image: NDArray = field(repr=False)
    changed: NDArray = field(repr=False)
    uncertainty: NDArray | None = field(repr=False)
    original: Photo = field(repr=False)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the photo as the command does, in the format of `path`, metadata included."""
        write_photo(path, self.image, self.original, overwrite=overwrite)

    def _repr_png_(self) -> bytes | None:
        """What a notebook shows: before, mask and after."""
        panels = side_by_side(self.original.pixels, self.mask, self.image)
        return Image.fromarray(panels)._repr_png_()
