"""The training photos: their index, the people held out, and upright cached crops."""

import csv
import zlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image

from facemend.geometry import affine
from facemend.locate import scheme
from facemend.locate.pose import Pose
from facemend.subspace.pca import Subspace

CANVAS_SIDE, CANVAS_FACE = 256, 108.0


@dataclass(frozen=True)
class Portrait:
    path: Path
    person: str
    width: int
    yaw: int
    eyewear: str  # likely, maybe or no from the index; sunglasses from eyewear.csv

    @property
    def held_out(self) -> bool:
        """One person in 20, and one in 4 of London, whose pairs measure reference photos."""
        return zlib.crc32(self.person.encode()) % (4 if "london" in self.person else 20) == 0

    def read(self) -> tuple[NDArray, NDArray]:
        points = np.loadtxt(self.path.with_suffix(".pts"), skiprows=3, comments="}") - 1
        return np.array(Image.open(self.path).convert("RGB")), points


def read_index(data: Path) -> list[Portrait]:
    """Every usable photo. The model-labelled eyewear.csv tells sunglasses from spectacles."""
    with Path(__file__).with_name("eyewear.csv").open() as file:
        labels = {row["file"]: row["label"] for row in csv.DictReader(file)}
    with (data / "index.csv").open() as file:
        return [
            Portrait(
                data / row["file"],
                row["person"],
                int(row["face_width"]),
                int(row["yaw"]),
                labels.get(row["file"], row["eyewear"]),
            )
            for row in csv.DictReader(file)
            if labels.get(row["file"]) != "doubtful"
        ]


def canvas_of(portrait: Portrait) -> tuple[NDArray, NDArray]:
    """The face upright on a square, with alpha where the photo has pixels, and its landmarks."""
    image, points = portrait.read()
    matrix = Pose.of(points).to_crop(CANVAS_SIDE, CANVAS_FACE)
    canvas = affine.resample(cv2.cvtColor(image, cv2.COLOR_RGB2RGBA), matrix, (CANVAS_SIDE,) * 2, 0)
    canvas[canvas[..., 3] < 255] = 0
    return canvas, affine.apply(matrix, points)


def mean_shape(shapes: NDArray) -> NDArray:
    """The symmetric mean of canvas landmarks, in face sizes from the face's centre."""
    mean = shapes.mean(0)
    mean = (mean - mean[scheme.OUTLINE].mean(0)) / CANVAS_FACE
    return (mean + mean[scheme.MIRROR] * [-1, 1]) / 2


def mirrored(image: NDArray, points: NDArray) -> tuple[NDArray, NDArray]:
    return cv2.flip(image, 1), points[scheme.MIRROR] * [-1, 1] + [image.shape[1] - 1, 0]


def wobble(rng: Generator, shapes: Subspace, most: float) -> NDArray:
    """Errors of landmarks, in ways that a face could be, with an RMS of up to about `most`."""
    spreads = shapes.variances**0.25
    errors = (rng.standard_normal(len(spreads)) * spreads @ shapes.basis).reshape(-1, 2)
    return errors * rng.uniform(0, most) * np.sqrt(len(errors) / np.square(spreads).sum())
