"""The patches into which a face is cut, so that each can come from another source.

They are the size of a feature and overlap, and both eyes are one patch, so that they agree.
"""

from dataclasses import dataclass, field
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.frame.mesh import MeshFrame
from facemend.geometry import regions
from facemend.locate import scheme

THUMBNAIL = 72  # the side of the frame in which patches are laid out and sources compared
OVERLAP = 0.014  # in frames: how gradually one patch gives way to the next
EDGE = 0.03  # in frames: how gradually they end inside the face's outline


@dataclass(frozen=True, eq=False)
class Patch:
    """`landmarks` give its shape. `parent` is the index of an earlier patch that it borders."""

    name: str
    landmarks: NDArray
    parent: int = 0
    bearded: bool = False  # whether a donor's beard would reach into it
    core: NDArray = field(default_factory=lambda: np.r_[:0])  # the landmarks of its feature

    @property
    def feature(self) -> bool:
        """Whether it holds the eyes or the mouth, which cannot bend as skin can."""
        return bool(len(self.core))


PATCHES = (
    Patch("nose", np.r_[28:36]),
    Patch("eyes", np.r_[17:28, 36:48, 68:70], core=np.r_[68:70]),
    Patch("mouth", np.r_[48:68], bearded=True, core=np.r_[49:54, 55:60]),
    Patch("cheeks", np.r_[1:5, 12:16, 82:84]),
    Patch("forehead", np.r_[70:81], parent=1),
    Patch("chin", np.r_[5:12], parent=2),
)
_FEATURES = np.r_[17:22], np.r_[22:27], np.r_[36:42], np.r_[42:48], np.r_[30:36], np.r_[48:60]


@lru_cache(4)
def patches_of(frame: MeshFrame) -> tuple[tuple[Patch, ...], NDArray]:
    """The patches, and each one's share of each pixel of a thumbnail.

    A face with landmarks of another scheme than ours is all one patch.
    """
    points = frame.mean_shape
    ours = len(points) == scheme.N_POINTS
    patches = PATCHES if ours else (Patch("face", np.arange(len(points))),)
    pixels = (np.dstack(list(np.indices((THUMBNAIL,) * 2)[::-1])) + 0.5) / THUMBNAIL
    distances = np.linalg.norm(pixels - points[:, None, None], axis=3)
    nearness = np.exp(-np.array([distances[p.landmarks].min(0) for p in patches]) / OVERLAP)
    depth = regions.distance_to(~frame.outline(pixels.shape)) / THUMBNAIL
    inside = (depth / EDGE - 0.3).clip(0, 1)
    return patches, (inside * nearness / nearness.sum(0)).astype(np.float32)


@lru_cache(4)
def features_of(frame: MeshFrame) -> NDArray:
    """In a thumbnail, 1 on eyes, brows, nostrils and lips, falling to 0 on the skin around."""
    points = frame.mean_shape * THUMBNAIL - 0.5
    if len(points) != scheme.N_POINTS:
        return np.zeros((THUMBNAIL,) * 2, np.float32)
    inside = np.any([regions.hull_mask(points[f], (THUMBNAIL,) * 2) for f in _FEATURES], axis=0)
    return cv2.GaussianBlur((regions.distance_to(inside) < 1.5).astype(np.float32), (3, 3), 0)


@lru_cache(4)
def beard_of(frame: MeshFrame) -> NDArray:
    """In a thumbnail, where a beard grows."""
    points = frame.mean_shape * THUMBNAIL - 0.5
    if len(points) != scheme.N_POINTS:
        return np.zeros((THUMBNAIL,) * 2, bool)
    return regions.hull_mask(points[np.r_[4:13, 33]], (THUMBNAIL,) * 2)
