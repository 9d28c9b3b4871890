"""The clean faces on which methods are measured."""

import logging
import os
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
from facemend.locate.face import LocatedFace
from facemend.model.fit import fingerprint
from facemend.model.model import Model
from facemend.pixels import as_rgb8

_KNOWN_SCHEMES = 68, scheme.N_POINTS  # whose eyes, nose and mouth can be told by their numbers


@dataclass(frozen=True, eq=False)
class Sample:
    """A clean face, as it is whichever model is measured.

    `pixels` are 8-bit grey or RGB. `landmarks` are in the bundled scheme, and `given` are those of
    the photo's .pts file.
    """

    name: str
    pixels: NDArray
    landmarks: NDArray
    given: NDArray | None = None
    fingerprint: int = 0
    stat: os.stat_result | None = None

    @property
    def features(self) -> Features:
        return Features.of(self.landmarks)

    def truth_for(self, model: Model) -> NDArray | None:
        """The landmarks in the model's scheme, if it has one and they are known."""
        known = (points for points in (self.given, self.landmarks) if points is not None)
        return next((p for p in known if len(p) == len(model.frame.mean_shape)), None)

    def trained(self, model: Model) -> bool:
        """Whether the model was given this very photo to learn from."""
        lists = (hashes for hashes in (model.fingerprints, model.copies) if hashes is not None)
        return any(np.uint64(self.fingerprint) in hashes for hashes in lists)


def read_samples(folder: Path, paths: list[Path]) -> Iterator[Sample | None]:
    """Each photo's face, or None once the reason to skip it is logged."""
    for path in paths:
        try:
            yield read_sample(folder, path.relative_to(folder).as_posix())
        except FacemendError as error:
            logging.getLogger("facemend").warning("skipped %s: %s", path, error)
            yield None


def read_sample(folder: Path, name: str) -> Sample:
    photo, beside = read_photo(folder / name), (folder / name).with_suffix(".pts")
    rgb = as_rgb8(photo.pixels)
    pixels = rgb[..., 0].copy() if (rgb == rgb[..., :1]).all() else rgb
    given = read_landmarks(beside) if os.path.lexists(beside) else None
    return Sample(name, pixels, _locate(rgb, given), given, fingerprint(rgb), photo.source.stat)


def _locate(rgb: NDArray, given: NDArray | None) -> NDArray:
    """The face at the given points, or else the largest."""
    frame = Model.bundled().frame
    if given is not None and len(given) in _KNOWN_SCHEMES:
        return frame.locate(rgb, landmarks=given)[0].landmarks
    for face in frame.locate(rgb):
        if given is None or np.linalg.norm(face.landmarks.mean(0) - given.mean(0)) < face.size / 2:
            return face.landmarks
    if given is None:
        raise NoFaceError("no face found")
    return frame.locate(rgb, boxes=LocatedFace.at(given).box)[0].landmarks
