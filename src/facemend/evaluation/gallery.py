"""The few pictures that the page shows: the first cases, and each method's worst."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.evaluation.cases import Case
from facemend.geometry.regions import box_around
from facemend.pixels import as_rgb8

# Of each kind of occlusion, which keeps the page small.
N_FIRST, N_WORST, PICTURE_HEIGHT = 3, 3, 160


@dataclass(frozen=True, eq=False)
class Strip:
    """Small RGB pictures of one case, with their captions."""

    photo: str
    pictures: list[tuple[str, NDArray]]


class Gallery:
    def __init__(self) -> None:
        self.first: dict[str, list[Strip]] = defaultdict(list)  # by occlusion
        # By occlusion and method: the lowest PSNRs in the hole, lowest first.
        self.worst: dict[tuple[str, str], list[tuple[float, Strip]]] = defaultdict(list)

    def add_case(self, case: Case, results: Mapping[str, NDArray]) -> None:
        if len(strips := self.first[case.occlusion]) < N_FIRST:
            strips.append(_strip(case, results))

    def add_result(self, case: Case, method: str, psnr: float, caption: str, rgb: NDArray) -> None:
        worst = self.worst[case.occlusion, method]
        if len(worst) < N_WORST or psnr < worst[-1][0]:
            worst.append((psnr, _strip(case, {caption: rgb})))
            worst.sort(key=lambda item: item[0])
            del worst[N_WORST:]


def _strip(case: Case, results: Mapping[str, NDArray]) -> Strip:
    pictures = ("occluded", case.covered), ("truth", case.sample.pixels), *results.items()
    return Strip(case.sample.name, [(name, _close_up(image, case)) for name, image in pictures])


def _close_up(picture: NDArray, case: Case) -> NDArray:
    outline = case.sample.landmarks
    crop = as_rgb8(picture[box_around(outline, 0.15 * np.ptp(outline, 0).max(), picture.shape)])
    size = max(round(crop.shape[1] * PICTURE_HEIGHT / len(crop)), 1), PICTURE_HEIGHT
    shrinking = len(crop) > PICTURE_HEIGHT
    return cv2.resize(crop, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)
