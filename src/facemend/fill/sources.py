"""Real pictures that can lend a face their detail, and warping one onto that face."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.fill.filler import HiddenFace, Reference
from facemend.fill.finish import Finish
from facemend.fill.patches import THUMBNAIL
from facemend.frame.mesh import MeshFrame
from facemend.geometry import affine, regions
from facemend.geometry.warp import sample
from facemend.locate import scheme

MESH_SIDE = 192  # warps are worked out about this finely, and then enlarged
SOFTNESS = 0.008  # in face sizes: enough to take the mesh's corners out of lips and lids
SHADING = (
    5.0  # in a thumbnail's pixels: what is coarser than this is light, and says nothing of a fit
)
_SQUARE = np.ones((5, 5), np.uint8)


@dataclass(frozen=True)
class Kind:
    """A kind of source."""

    cuts: tuple[float, float]  # in face sizes: it gives what is finer, on features and on skin
    own: bool  # whether it shows the person
    bonus: float = 0.0  # the cost that it is forgiven when sources are chosen


REFERENCE = Kind((1 / 26, 1 / 60), own=True, bonus=0.05)
MIRROR = Kind((1 / 24, 1 / 50), own=True, bonus=0.012)
DONOR = Kind((1 / 50, 1 / 120), own=False)


@dataclass(frozen=True, eq=False)
class Source:
    picture: Reference
    finish: Finish
    kind: Kind


def warped(
    frame: MeshFrame, source: Reference, landmarks: NDArray, shape: tuple
) -> tuple[NDArray, NDArray]:
    """`source` as a picture of `shape` with its face at `landmarks`, and where that is seen."""
    size = frame.size_of(landmarks)
    scale = size / frame.size_of(source.landmarks)
    pixels, to_small = affine.shrink(source.rgb, scale)
    theirs = frame.warp(affine.apply(to_small, source.landmarks), MESH_SIDE)
    where = frame.warp(landmarks, MESH_SIDE).from_picture(theirs, shape, SOFTNESS * size)
    hidden: NDArray = np.zeros(pixels.shape[:2], np.uint8)
    if source.hidden is not None:  # grown by the reach of the cubic filter
        hidden = cv2.dilate(affine.shrink(regions.levels(source.hidden), scale)[0], _SQUARE)
    seen = cv2.remap(hidden, where, None, cv2.INTER_NEAREST, borderValue=255) == 0
    return sample(pixels, where), seen


def mirror_image(face: HiddenFace) -> Reference:
    """The face's own other side."""
    landmarks = face.shape.landmarks[scheme.MIRROR] * [-1, 1] + [face.rgb.shape[1] - 1, 0]
    hidden = cv2.flip(face.hole.unknown.view(np.uint8), 1).view(bool)
    return Reference(cv2.flip(face.rgb, 1), landmarks, hidden)


def thumbnail(frame: MeshFrame, source: Reference) -> tuple[NDArray, NDArray]:
    """A face's contrast in a small frame, whatever its light, and where that is seen. Both flat."""
    pixels, hidden = frame.warp(source.landmarks, THUMBNAIL).to_frame(source.rgb, source.hidden)
    levels = np.log(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) + np.float32(20))
    share = (~hidden & frame.outline(hidden.shape)).astype(np.float32)
    shading, total = (cv2.GaussianBlur(v, (0, 0), SHADING) for v in (levels * share, share))
    return ((levels - shading / (total + 1e-4)) * share).ravel(), ~hidden.ravel()
