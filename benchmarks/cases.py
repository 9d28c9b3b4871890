"""Covered faces whose truth is known: from a folder of photos, or from samples that come bundled.

A photo `NAME.jpg` may have its own occluders beside it, as RGBA layers `NAME.KIND.png` or `.webp`,
with its landmarks in `NAME.pts`. Other photos are cropped to a face, and an occluder is drawn.
"""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
import skimage.data
from numpy.typing import NDArray
from PIL import Image

import facemend
from benchmarks import worn
from facemend.evaluation.samples import read_samples
from facemend.files.folders import find_photos
from facemend.files.landmarks import read_landmarks
from facemend.files.photos import read_photo
from facemend.fill.donors import Donors
from facemend.geometry import affine
from facemend.pixels import as_rgb8
from training.validation import Case

Portrait = tuple[NDArray, NDArray]  # a photo and its landmarks
SMALL, LARGE = 180, 300  # face widths: a web photo's, and a close portrait's
GOLDEN = (5**0.5 - 1) / 2  # its multiples fall evenly between 0 and 1
FRAMING = 2.1  # a portrait's side, in face widths


@dataclass(frozen=True)
class Faces:
    name: str
    cases: list[Case]

    @property
    def width(self) -> float:
        return np.median([np.ptp(case.points[:, 0]) for case in self.cases])

    def __str__(self) -> str:
        return f"{self.name} ({self.width:.0f} px)"


def arguments(description: str | None, data: str) -> argparse.Namespace:
    """The command line of a script that measures quality. `data` says what its folder holds."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help=data)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth")
    return parser.parse_args()


def read_rgb(path: Path) -> NDArray:
    return as_rgb8(read_photo(path).pixels)


def read_face(path: Path) -> Portrait:
    return read_rgb(path), read_landmarks(path.with_suffix(".pts"))


def psnr(image: NDArray, truth: NDArray, region: NDArray) -> float:
    return cv2.PSNR(image[region], truth[region])


def covered(kind: str, clean: NDArray, points: NDArray, layer: NDArray) -> Case:
    photo = Image.alpha_composite(Image.fromarray(clean).convert("RGBA"), Image.fromarray(layer))
    return Case(
        kind, clean, np.array(photo.convert("RGB")), layer[..., 3] / np.float32(255), points
    )


def wearing(draw: Callable, clean: NDArray, points: NDArray) -> Case:
    return covered(draw.__name__, clean, points, draw(clean.shape, points))


def framed(photo: NDArray, points: NDArray, width: float, size: tuple[int, int]) -> Portrait:
    """A photo of `size` (width, height) about the face, which becomes `width` pixels wide."""
    scale = width / np.ptp(points[:, 0])
    middle = (points.min(0) + points.max(0)) / 2
    matrix = np.c_[scale * np.eye(2), np.divide(size, 2) - scale * middle]
    small, to_small = affine.shrink(photo, scale)
    from_small = affine.compose(matrix, affine.invert(to_small))
    crop = cv2.warpAffine(small, from_small, size, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    return crop, affine.apply(matrix, points)


def layers_in(folder: Path) -> dict[Path, list[Path]]:
    """The photos that have their own occluders, each with its layers."""
    paths = find_photos(folder)
    photos = {path.with_suffix(""): path for path in paths if path.with_suffix(".pts").exists()}
    layers: dict[Path, list[Path]] = {}
    for path in paths:
        name = path.with_suffix("")
        if name.suffix and path.suffix in (".png", ".webp") and name.with_suffix("") in photos:
            layers.setdefault(photos[name.with_suffix("")], []).append(path)
    return layers


def layered(photo: Path, layer: Path) -> Case:
    return covered(layer.suffixes[-2][1:], *read_face(photo), read_photo(layer).pixels)


def face_sets(folders: Sequence[Path], count: int) -> list[Faces]:
    """Up to `count` cases a set, the set of the smallest faces first.

    A folder with layers is one set. Plain photos, or the samples, give a small and a large one.
    """
    sets = []
    for folder in folders or [None]:
        name = folder.resolve().name if folder else "samples"
        if folder and (layers := layers_in(folder)):
            pairs = [(photo, layer) for photo in layers for layer in layers[photo]]
            pairs = _spread(sorted(pairs, key=lambda pair: _area(pair[1])))
            sets.append(_found(name, (layered(*pair) for pair in pairs[:count])))
        else:
            for cases in _drawn(_portraits_in(folder) if folder else _samples(), count):
                sets.append(_found(name, cases))
    return sorted(sets, key=lambda faces: faces.width)


def _area(layer: Path) -> int:
    return np.count_nonzero(read_photo(layer).pixels[..., 3])


def _spread(items: Sequence) -> list:
    """In an order of which every start is an even sample, from the first item to the last.

    A peer's time follows the hole's area, so a small random sample can miss its median by far.
    """
    places = (0.5 + GOLDEN * np.arange(len(items))) % 1
    return [items[index] for index in places.argsort().argsort()]


def _shuffled(items: Sequence) -> list:
    return [items[index] for index in np.random.default_rng(0).permutation(len(items))]


def _samples() -> Iterator[Portrait]:
    """NASA's portrait of Eileen Collins, then the bundled donors, which the fill knows."""
    astronaut = skimage.data.astronaut()
    yield astronaut, facemend.detect(astronaut).faces[0].landmarks
    donors = Donors.bundled()
    for index in _shuffled(range(len(donors.files))):
        picture = donors.source(2 * index).picture
        yield picture.rgb, picture.landmarks


def _portraits_in(folder: Path) -> Iterator[Portrait]:
    samples = read_samples(folder, _shuffled(find_photos(folder)))
    return ((as_rgb8(sample.pixels), sample.landmarks) for sample in samples if sample)


def _drawn(portraits: Iterable[Portrait], count: int) -> tuple[list[Case], list[Case]]:
    """Small and large cases, under sunglasses and a mask in turn."""
    small, large = [], []
    for portrait, draw in zip(islice(portraits, count), cycle([worn.sunglasses, worn.mask])):
        for cases, width in ((small, SMALL), (large, LARGE)):
            cases.append(wearing(draw, *framed(*portrait, width, (round(FRAMING * width),) * 2)))
    return small, large


def _found(name: str, cases: Iterable[Case]) -> Faces:
    cases = list(cases)
    return Faces(name, to_fill(name, cases, [case.covered for case in cases]))


def to_fill(name: str, cases: list, photos: list[NDArray]) -> list:
    """Without the cases in whose photo nothing would be filled: their times would flatter us."""
    kept = [case for case, photo in zip(cases, photos) if facemend.detect(photo).changed.any()]
    if not kept:
        sys.exit(f"{name}: no covered face is found in any photo")
    if n_missed := len(cases) - len(kept):
        print(f"{name}: {n_missed} of {len(cases)} left out, as nothing is filled", file=sys.stderr)
    return kept
