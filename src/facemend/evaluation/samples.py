"""The clean faces on which methods are measured."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facemend.errors import FacemendError, NoFaceError
from facemend.evaluation.regions import Features
from facemend.files.landmarks import read_landmarks
from facemend.files.photos import read_photo
from facemend.locate import scheme
from facemend.model.fit import fingerprint
from facemend.model.model import Model
from facemend.pixels import as_rgb8


@dataclass(frozen=True, eq=False)
class Sample:
    """`pixels` are 8-bit grey or RGB. `landmarks` are the truth, in the model's scheme."""

    name: str
    pixels: NDArray
    landmarks: NDArray | None
    features: Features
    in_training: bool = False


def finds_landmarks(model: Model) -> bool:
    return len(model.frame.mean_shape) == scheme.N_POINTS


def read_samples(folder: Path, paths: list[Path], model: Model) -> Iterator[Sample | None]:
    """Each photo's largest face, or None once the reason to skip it is logged."""
    for path in paths:
        try:
            yield _read(path, path.relative_to(folder).as_posix(), model)
        except FacemendError as error:
            logging.getLogger("facemend").warning("skipped %s: %s", path, error)
            yield None


def _read(path: Path, name: str, model: Model) -> Sample:
    rgb = as_rgb8(read_photo(path).pixels)
    pixels = rgb[..., 0].copy() if (rgb == rgb[..., :1]).all() else rgb
    in_training = bool((model.fingerprints == np.uint64(fingerprint(rgb))).any())
    points = None
    if len(model.frame.mean_shape) and path.with_suffix(".pts").exists():
        points = read_landmarks(path.with_suffix(".pts"))
        if finds_landmarks(model) and len(points) != scheme.N_POINTS:
            points = None
    faces = model.frame.locate(rgb, landmarks=points)
    if not faces:
        raise NoFaceError("no face found")
    if not len(faces[0].landmarks):
        return Sample(name, pixels, None, Features.of_crop(rgb.shape), in_training)
    points = faces[0].landmarks
    known = len(points) in (68, scheme.N_POINTS)
    centres = Features.of(points if known else faces[0].read(rgb).landmarks).centres
    return Sample(name, pixels, points, Features(points, centres), in_training)
