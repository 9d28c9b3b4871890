"""The photos that the benchmarks share."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facemend.files.landmarks import read_landmarks
from training.validation import Case


def data_folder(description: str | None) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds train/, eval/ and lab/")
    return parser.parse_args().data


def read_face(path: Path) -> tuple[NDArray, NDArray]:
    return np.array(Image.open(path).convert("RGB")), read_landmarks(path.with_suffix(".pts"))


def pasted(data: Path, large: bool = False) -> Iterator[Case]:
    """Clean faces under photographs of occluders, none of which training saw."""
    for photo in sorted((data / "eval" / "pasted").glob("*.jpg")):
        if photo.stem.startswith("large") == large:
            clean, points = read_face(photo)
            for path in sorted(photo.parent.glob(f"{photo.stem}.*.png")):
                layer = np.array(Image.open(path))
                alpha = layer[..., 3:] / 255
                covered = (clean * (1 - alpha) + layer[..., :3] * alpha).round().astype(np.uint8)
                yield Case(path.suffixes[0][1:], clean, covered, alpha[..., 0], points)


def enlarged(case: Case, size: tuple[int, int], face: int) -> tuple[NDArray, NDArray]:
    """The covered photo and its mask at `size` (width, height), the face `face` pixels wide."""
    scale = face / np.ptp(case.points[:, 0])
    matrix = np.c_[scale * np.eye(2), np.divide(size, 2) - scale * case.points.mean(0)]
    photo = cv2.warpAffine(case.covered, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    return photo, cv2.warpAffine(case.alpha.astype(np.float32), matrix, size) > 0


def psnr(image: NDArray, truth: NDArray, region: NDArray) -> float:
    return cv2.PSNR(image[region], truth[region])
