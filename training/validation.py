"""Test cases from the people held out of training, with occluders that training never drew."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine, regions
from training import faces, occluders
from training.materials import Materials

KINDS = "sunglasses", "mask", "scarf", "hand", "object", "scribble"
MAX_FACE, MAX_YAW = 200, 30


@dataclass(frozen=True)
class Case:
    kind: str
    clean: NDArray
    covered: NDArray
    alpha: NDArray  # the occluder's, from 0 to 1
    points: NDArray

    @property
    def solid(self) -> NDArray:
        """The hidden part of the face."""
        return (self.alpha > 0.5) & regions.hull_mask(self.points[:68], self.alpha.shape)


def held_out(data: Path) -> list[faces.Portrait]:
    return [
        portrait
        for portrait in faces.read_index(data / "train")
        if portrait.held_out and portrait.eyewear != "sunglasses" and abs(portrait.yaw) <= MAX_YAW
    ]


def shrunk(image: NDArray, points: NDArray) -> tuple[NDArray, NDArray]:
    """The photo with its face no larger than `MAX_FACE`."""
    scale = min(MAX_FACE / np.ptp(points[:, 0]), 1.0)
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return image, affine.apply(affine.resizing(scale, scale), points)


class Coverer:
    """Draws a fresh occluder for each face."""

    def __init__(self, data: Path, seed: int = 1) -> None:
        portraits = held_out(data)
        self.rng = np.random.default_rng(seed)
        self.materials = Materials.gather(portraits, data, self.rng)
        shapes = np.array([faces.canvas_of(portrait)[1] for portrait in portraits])
        self.shape = occluders.layer_shape(faces.mean_shape(shapes))

    def cover(self, image: NDArray, points: NDArray, kind: str) -> Case:
        """`points` has iBUG's 68 first. The occluder hides at least 2% of the face."""
        anchors = np.r_[1:16, 27:36] if kind in ("mask", "scarf") else np.r_[17:31, 36:48]
        place = affine.fit_similarity(self.shape[anchors], points[anchors])
        face = regions.hull_mask(points[:68], image.shape)
        while True:
            layer = occluders.KINDS[kind][0](self.rng, self.materials, self.shape).pixels()
            layer = cv2.warpAffine(layer, place, image.shape[1::-1])
            alpha = layer[..., 3] / 255
            if (alpha[face] > 0.5).mean() > 0.02:
                covered = (image * (1 - alpha[..., None]) + layer[..., :3]).round().clip(0, 255)
                return Case(kind, image, covered.astype(np.uint8), alpha, points)

    def cases(self, portraits: list[faces.Portrait], per_face: int = 1) -> Iterator[Case]:
        for index, portrait in enumerate(portraits):
            image, points = shrunk(*portrait.read())
            for turn in range(per_face):
                yield self.cover(image, points, KINDS[(index * per_face + turn) % len(KINDS)])
