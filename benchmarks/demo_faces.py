"""Draw the upper half of the README's picture, for examples/demo.py to restore.

    python -m benchmarks.demo_faces FAKER docs/demo.jpg

FAKER holds faker-js's generated portraits (CC0), numbered, each with its .pts file.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from benchmarks import cases, worn
from examples.demo import FACE, PANEL, save

# Training holds these three out, and none is a donor.
WEARERS = {"0054": worn.sunglasses, "0139": worn.mask, "0191": worn.sunglasses}
TILT, ZOOM = 7, 0.9
DIM, BRIGHT = (0.72, 0.76, 0.84), (1.0, 1.04, 1.1)  # a cooler light, from the right


def other_picture(photo: NDArray, points: NDArray) -> NDArray:
    """A stand-in for a second photo, which no generated face has: mirrored, tilted and relit."""
    turn = cv2.getRotationMatrix2D(points.mean(0).tolist(), TILT, 1)
    tilted = cv2.warpAffine(
        photo, turn, photo.shape[1::-1], None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT
    )
    mirrored = cases.framed(tilted, points, ZOOM * FACE, PANEL)[0][:, ::-1]
    return (mirrored * np.linspace(DIM, BRIGHT, PANEL[0])).clip(0, 255).astype(np.uint8)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("faker", type=Path)
    parser.add_argument("picture", type=Path)
    given = parser.parse_args()
    portraits = [cases.read_face(given.faker / f"{name}.jpg") for name in WEARERS]
    before = [
        cases.wearing(draw, *cases.framed(*portrait, FACE, PANEL)).covered
        for portrait, draw in zip(portraits, WEARERS.values())
    ]
    save([*before, other_picture(*portraits[-1])], given.picture)
