"""Sharing out the pixels between faces that are close together."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from facemend.detection.occlusion import Occlusion
from facemend.geometry import regions
from facemend.geometry.regions import Box
from facemend.locate.face import LocatedFace

NEIGHBOUR_SCALE = 1.1  # of a neighbour's outline, to take in their ears and hairline


def outline(face: LocatedFace, box: Box, scale: float = 1.0) -> NDArray:
    """The face in `box`, grown about its centre by `scale`."""
    if not len(face.landmarks):  # an aligned crop is all face
        return np.ones(regions.shape_of(box), bool)
    centre = face.landmarks.mean(0)
    points = centre + scale * (face.landmarks - centre)
    return regions.hull_mask(points - regions.corner(box), regions.shape_of(box))


def _neighbours(face: LocatedFace, box: Box, faces: list[LocatedFace]) -> list[LocatedFace]:
    rows, columns = box

    def near(x: float, y: float, width: float, height: float) -> bool:
        return columns.start - width < x < columns.stop and rows.start - height < y < rows.stop

    return [other for other in faces if other is not face and near(*other.box)]


def without_neighbours(occlusion: Occlusion, faces: list[LocatedFace]) -> Occlusion:
    """`occlusion` less what lies on another face."""
    face, box = occlusion.face, occlusion.box
    others = _neighbours(face, box, faces)
    if not (others and occlusion.hidden.any()):
        return occlusion
    theirs = np.logical_or.reduce([outline(other, box, NEIGHBOUR_SCALE) for other in others])
    ours = outline(face, box) | ~theirs
    return replace(
        occlusion,
        kinds={kind: mask & ours for kind, mask in occlusion.kinds.items()},
        unnamed=None if occlusion.unnamed is None else occlusion.unnamed & ours,
        doubted=None if occlusion.doubted is None else occlusion.doubted & ours,
        shadow=None if occlusion.shadow is None else occlusion.shadow & ours,
    )


def territory(face: LocatedFace, box: Box, faces: list[LocatedFace]) -> NDArray:
    """The pixels of `box` that are nearer to `face` than to any other.

    Where two faces overlap, the earlier in `faces` is the larger, and so in front.
    """
    ours = np.ones(regions.shape_of(box), bool)
    if others := _neighbours(face, box, faces):
        distance = regions.distance_to(outline(face, box))
        for other in others:
            nearer = np.less if faces.index(other) < faces.index(face) else np.less_equal
            ours &= nearer(distance, regions.distance_to(outline(other, box)))
    return ours
