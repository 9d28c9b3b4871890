"""Whether `facemend.train` counts the copies of a photo once, and other photos of a person each."""

import logging
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

import facemend
from benchmarks import cases
from benchmarks.markdown import print_table
from facemend.files.folders import find_photos
from facemend.geometry import affine
from training.faces import Portrait, read_index

N_ORIGINALS, SIDE = 350, 64
EYE_CORNERS, EYE_PLACES = [36, 45], SIDE * np.array([[0.22, 0.3], [0.78, 0.3]])


def resaved(photo: NDArray, quality: int = 75) -> NDArray:
    data = cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return cv2.imdecode(data, cv2.IMREAD_COLOR)


def halved(photo: NDArray) -> NDArray:
    small = cv2.resize(photo, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, photo.shape[1::-1])


def moved(photo: NDArray, degrees: float, scale: float) -> NDArray:
    size = photo.shape[1::-1]
    matrix = cv2.getRotationMatrix2D((0.4 * size[0], 0.6 * size[1]), degrees, scale)
    return resaved(cv2.warpAffine(photo, matrix, size, borderMode=cv2.BORDER_REFLECT))


COPYINGS: list[Callable[[NDArray], NDArray]] = [
    lambda photo: resaved(photo, 30),
    halved,
    lambda photo: cv2.flip(photo, 1),
    lambda photo: moved(photo, 5, 1),
    lambda photo: moved(photo, 0, 1.06),
    lambda photo: (255 * (photo / 255) ** [0.6, 0.7, 0.9]).astype(np.uint8),
    lambda photo: np.dstack(3 * [cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)]),
]


def crop_of(portrait: Portrait) -> NDArray:
    photo, points = portrait.read()
    matrix = affine.fit_similarity(points[EYE_CORNERS], EYE_PLACES)
    return affine.resample(photo, matrix, (SIDE, SIDE), 0)


def n_counted(photos: list, aligned: bool) -> int:
    """Each array's landmarks are found anew, so that those of a copy differ as they would."""
    points = None
    if not aligned and not isinstance(photos[0], Path):
        points = [facemend.detect(photo).faces[0].landmarks for photo in photos]
    return len(facemend.train(photos, points, aligned, keep_faces=True).fingerprints)


def with_copies(originals: list[NDArray]) -> list[NDArray]:
    return originals + [copy(photo) for photo, copy in zip(originals, cycle(COPYINGS))]


def rows(data: Path, every: int) -> Iterator[list[object]]:
    index = read_index(data / "train")
    one_each = [p for p in index if "london" not in p.person and p.eyewear == "no"]
    some = one_each[:: len(one_each) // N_ORIGINALS][:N_ORIGINALS:every]
    for name, originals, aligned in (
        ("Training photos, each with a copy", [p.read()[0] for p in some], False),
        ("Their aligned crops, each with a copy", [crop_of(p) for p in some], True),
    ):
        yield [name, 2 * len(some), len(some), n_counted(with_copies(originals), aligned)]
    for name, different, aligned in (
        ("London's aligned crops", [crop_of(p) for p in index if "london" in p.person], True),
        ("ORL's aligned crops", sorted(data.glob("lab/orl64/t*/*.png")), True),
        ("IMM's portraits", find_photos(data / "lab" / "imm"), False),
    ):
        yield [name, len(different), len(different), n_counted(different, aligned)]


if __name__ == "__main__":
    given = cases.arguments(__doc__, "the folder that holds train/ and lab/")
    logging.getLogger("facemend").disabled = True
    print_table(["Set", "Files", "Different photos", "Counted"], rows(given.data, given.every))
