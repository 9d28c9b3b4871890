"""Faces cut out for a recogniser."""

import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine, regions
from facemend.locate import five_points, scheme
from facemend.locate.face import LocatedFace
from facemend.pixels import as_rgb8

MAX_SIZE = 4096


def aligned_crop(pixels: NDArray, face: LocatedFace, size: int) -> NDArray:
    """`face` on the ArcFace template, in three 8-bit channels, and black beyond the picture."""
    points = face.landmarks
    if len(points) not in (68, scheme.N_POINTS):
        points = face.read(as_rgb8(pixels)).landmarks
    to_crop = five_points.to_template(points, size)
    corners = affine.apply(
        affine.invert(to_crop), size * np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
    )
    box = regions.box_around(corners, 2 + 2 / affine.scale_of(to_crop), pixels.shape)
    from_box = np.c_[np.eye(2), regions.corner(box)]
    return affine.resample(as_rgb8(pixels[box]), affine.compose(to_crop, from_box), (size, size), 0)
