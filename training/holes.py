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
# Shares of the holes. The drawn masks fit more closely than worn ones, whose jaws are the hardest.
WORN_MASKS, DOUBLES, STRAYS, WHOLE_FACES = 0.27, 0.06, 0.2, 0.015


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
        draw = _worn_mask if rng.random() < WORN_MASKS else self._detected
        hole = draw(rng, points, shape)
        if rng.random() < DOUBLES:
            hole |= self._detected(rng, points, shape)
        if (pick := rng.random()) < STRAYS:
            hole |= _stray(rng, Pose.of(points).size, shape)
        elif pick < STRAYS + WHOLE_FACES:
            grown = points + rng.uniform(-0.2, 0.15) * (points - points.mean(0))
            hole |= regions.hull_mask(grown, shape)
        return hole

    def _detected(self, rng: Generator, points: NDArray, shape: tuple) -> NDArray:
        index = rng.integers(len(self.masks))
        theirs = self.shapes[index] if rng.random() < 0.5 else self.shapes[index][scheme.MIRROR]
        centre, size = points.mean(0), Pose.of(points).size
        moved = centre + (points - centre) * rng.uniform(0.92, 1.12, 2)
        matrix = affine.fit_affine(theirs, moved + rng.normal(0, 0.015 * size, 2))
        mask = np.unpackbits(self.masks[index], axis=1) * np.uint8(255)
        return cv2.warpAffine(mask, matrix, shape[1::-1]) > rng.integers(30, 220)


def _worn_mask(rng: Generator, points: NDArray, shape: tuple) -> NDArray:
    """A mask as people wear one, with its rim: past the jaw, and with straps over the ears."""
    size, centre = Pose.of(points).size, points[30]
    first, last = rng.choice([1, 2, 2, 3]), rng.choice([13, 14, 14, 15])
    jaw = points[first : last + 1]
    reach = rng.uniform(-0.05, 0.14) + rng.uniform(0.02, 0.2) * np.hanning(len(jaw))[:, None]
    bridge = np.average(points[[27, 29]], 0, rng.dirichlet([2, 2]))
    bridge = points[33] if rng.random() < 0.06 else bridge
    sag = [0, rng.uniform(-0.03, 0.04) * size]
    top = [(jaw[-1] + bridge) / 2 + sag, bridge, (jaw[0] + bridge) / 2 + sag]
    outline = np.r_[jaw + reach * (jaw - centre), top]
    outline = (outline + rng.normal(0, 0.008 * size, outline.shape)).astype(np.int32)
    hole = cv2.fillPoly(np.zeros(shape[:2], np.uint8), [outline], 255)
    for ear, lower, corner, outward in ((0, 3, 0, -1), (16, 13, -1, 1)):
        for end, start in ((points[ear], jaw[corner]), (points[lower], points[8 + 3 * outward])):
            if rng.random() < 0.7:
                end = end + size * np.array([outward * rng.uniform(0, 0.13), rng.normal(0, 0.04)])
                ends = (point.astype(int).tolist() for point in (start, end))
                cv2.line(hole, *ends, 255, round(size * rng.uniform(0.04, 0.1)))
    return cv2.blur(hole, (round(size / 25),) * 2) > 90


def _stray(rng: Generator, size: float, shape: tuple) -> NDArray:
    """A brush stroke anywhere, or the part that a tight crop cuts off."""
    hole = np.zeros(shape[:2], np.uint8)
    if rng.random() < 0.35:
        np.rot90(hole, rng.integers(4))[: round(len(hole) / 2 - size * rng.uniform(0.3, 0.6))] = 1
    else:
        path = rng.uniform(0, shape[1::-1]) + rng.normal(0, 0.25 * size, (4, 2)).cumsum(0)
        width = max(round(size * np.exp(rng.uniform(*np.log([0.01, 0.4])))), 1)
        cv2.polylines(hole, [path.astype(np.int32)], False, 1, width)
    return hole.view(bool)
