"""Ways to hide part of a clean face: regions, random blocks, cut-outs and the user's masks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.errors import MaskError, OptionError
from facemend.evaluation.regions import REGIONS, rectangle_mask, region_mask
from facemend.evaluation.samples import Sample
from facemend.files.folders import find_photos, is_folder
from facemend.files.masks import read_mask
from facemend.files.photos import read_photo
from facemend.geometry import affine
from facemend.pixels import as_rgb8

SHARES = 0.05, 0.4  # of the face, under a random block or a cut-out's box
ASPECTS = 0.5, 2.0

Layer = tuple[NDArray, NDArray]  # colours that broadcast to H x W x 3, and where they lie


@dataclass(frozen=True)
class Occluder:
    name: str
    draw: Callable[[Sample, np.random.Generator], Layer]

    def cover(self, sample: Sample, rng: np.random.Generator) -> tuple[NDArray, NDArray]:
        """The sample's pixels with this on top, and its mask."""
        colours, mask = self.draw(sample, rng)
        if not mask.any():
            raise MaskError(f"{self.name} falls outside the photo")
        covered = np.where(mask[..., None], colours.astype(np.uint8), as_rgb8(sample.pixels))
        grey = sample.pixels.ndim == 2
        return cv2.cvtColor(covered, cv2.COLOR_RGB2GRAY) if grey else covered, mask


def named(name: str) -> Occluder:
    """One of the papers' regions, in black, or "blocks", of random size, place and colour."""
    if name == "blocks":
        return Occluder(name, _block)
    if name not in REGIONS:
        raise OptionError(f"unknown occlusion {name!r}: choose from {', '.join(REGIONS)}, blocks")
    return Occluder(name, lambda s, _: (np.zeros(3), region_mask(name, s.features, s.pixels.shape)))


def cut_outs(folder: Path) -> Occluder:
    """A random one of the RGBA pictures in `folder`, at a random size and place."""
    pictures = []
    for path in _pictures_in(folder):
        pixels = read_photo(path).pixels
        if pixels.shape[2:] != (4,) or not pixels[..., 3].any():
            raise MaskError(f"{path} is no cut-out: it needs an alpha channel that shows something")
        pictures.append(np.dstack([as_rgb8(pixels), as_rgb8(pixels[..., 3])[..., 0]]))
    return Occluder("cut-outs", partial(_cut_out, pictures))


def masks(source: Path, photo_names: list[str]) -> list[Occluder]:
    """A mask for each photo, if they are named after the photos; otherwise each on every photo."""
    paths = _pictures_in(source) if is_folder(source) else [source]
    stems = {path.relative_to(source).with_suffix(""): path for path in paths if path != source}
    own = {
        name: stems.get(Path(name)) or stems.get(Path(name).with_suffix("")) for name in photo_names
    }
    if any(own.values()):
        return [Occluder("masks", lambda sample, rng: _stencil(own[sample.name], sample, rng))]
    return [Occluder(path.stem, partial(_stencil, path)) for path in paths]


def _pictures_in(folder: Path) -> list[Path]:
    if not (paths := find_photos(folder)):
        raise MaskError(f"no pictures in {folder}")
    return paths


def _stencil(path: Path | None, sample: Sample, _: np.random.Generator) -> Layer:
    if path is None:
        raise MaskError("no mask has its name")
    return np.zeros(3), read_mask(path, (sample.pixels.shape[0], sample.pixels.shape[1]))


def _anywhere(sample: Sample, rng: np.random.Generator, aspect: float) -> NDArray:
    centre = rng.dirichlet(np.full(4, 0.5)) @ sample.features.centres
    return sample.features.place(centre, rng.uniform(*SHARES), aspect)


def _block(sample: Sample, rng: np.random.Generator) -> Layer:
    corners = _anywhere(sample, rng, np.exp(rng.uniform(*np.log(ASPECTS))))
    return rng.integers(256, size=3), rectangle_mask(corners, sample.pixels.shape)


def _cut_out(pictures: list[NDArray], sample: Sample, rng: np.random.Generator) -> Layer:
    picture = pictures[rng.integers(len(pictures))]
    height, width = picture.shape[:2]
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]]) - 0.5
    matrix = affine.fit_similarity(corners, _anywhere(sample, rng, width / height))
    layer = affine.resample(picture, matrix, (sample.pixels.shape[1], len(sample.pixels)), 0)
    return layer[..., :3], layer[..., 3] > 127
