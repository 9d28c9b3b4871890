"""Holes as the detector gives them, with their rims and shadows, to be laid on any clean face."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

import facemend
from facemend.geometry import affine, regions
from facemend.locate import scheme
from facemend.locate.pose import BLANK, Pose
from training.compositor import Compositor

N_HOLES, SIDE, FACE = 1500, 192, 104.0
# In face sizes squared, on the features. A smaller hole teaches less for its cost, and is kept
# only by a chance in proportion.
FULL_AREA = 0.3


@dataclass(frozen=True)
class Holes:
    masks: NDArray  # bits, packed along rows
    shapes: NDArray  # the landmarks of the face that each was on

    @classmethod
    def detect(cls, compositor: Compositor, seed: int, count: int = N_HOLES) -> "Holes":
        rng, masks, shapes = np.random.default_rng(seed), [], []
        while len(masks) < count:
            index = compositor.pick(rng)
            view = Pose.of(compositor.shapes[index]).to_crop(SIDE, FACE)
            shot = compositor.shoot(rng, index, view, SIDE, 1)
            image = np.where(shot.inside[..., None], shot.image, np.uint8(BLANK))
            hole = facemend.detect(image, landmarks=shot.points, remove="all").changed
            inner = hole & regions.hull_mask(shot.points[17:68], hole.shape)
            if inner.sum() > rng.random() * FULL_AREA * FACE**2:
                masks.append(np.packbits(hole, axis=1))
                shapes.append(shot.points)
        return cls(np.array(masks), np.array(shapes))

    def save(self, path: Path) -> None:
        np.savez(path, masks=self.masks, shapes=self.shapes)

    @classmethod
    def load(cls, path: Path) -> "Holes":
        return cls(**np.load(path))

    def place(self, rng: Generator, points: NDArray, shape: tuple) -> NDArray:
        """A hole on the face at `points`, in a picture of `shape`."""
        index = rng.integers(len(self.masks))
        theirs = self.shapes[index] if rng.random() < 0.5 else self.shapes[index][scheme.MIRROR]
        matrix = affine.fit_affine(theirs, points)
        matrix[:, 2] += rng.normal(0, 0.01 * Pose.of(points).size, 2)
        mask = np.unpackbits(self.masks[index], axis=1) * np.uint8(255)
        return cv2.warpAffine(mask, matrix, shape[1::-1]) > 100
