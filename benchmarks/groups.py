"""Error and false alarms by skin tone, and with beards, clear spectacles and hard shadows.

The faces are the people held out of training and the clean evaluation photos. Spectacles are
model-labelled; the other groups are measured from the pixels. A false alarm is a clean photo that
the defaults would change. Drawn occluders are removed whether or not they hide a feature.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.color import rgb2lab

import facemend
from benchmarks import cases
from benchmarks.markdown import print_table
from facemend.geometry.regions import hull_mask
from training import validation

# The usual bounds on the individual typology angle, with its six classes joined in pairs.
TONES = {"Light skin": 41, "Intermediate or tan skin": 10, "Brown or dark skin": -180}
GROUPS = "All", *TONES, "Beard", "Clear spectacles", "Hard shadow"
HEADINGS = "Group", "Faces", "False alarms", "Found", "IoU", "PSNR (dB)", "Error / brightness"
FORMATS = ".1%", ".1%", ".2f", ".1f", ".1%"


def _colour(lab: NDArray, corners: NDArray) -> NDArray:
    middle = corners.mean(0)
    return np.median(lab[hull_mask(middle + 0.6 * (corners - middle), lab.shape)], axis=0)


def groups_of(photo: NDArray, points: NDArray) -> Iterator[str]:
    lab = rgb2lab(photo)
    dim, bright = sorted(
        (_colour(lab, points[cheek]) for cheek in ([2, 41, 40, 31], [14, 46, 47, 35])),
        key=lambda colour: colour[0],
    )
    yield "All"
    if np.hypot(*bright[1:]) > 4:  # a grey photo has no skin tone
        angle = np.degrees(np.arctan2(bright[0] - 50, max(bright[2], 1)))
        yield next(tone for tone, lowest in TONES.items() if angle > lowest)
    if dim[0] < 0.6 * bright[0]:
        yield "Hard shadow"
    chin = points[[6, 8, 10, 56, 58]]
    fine = abs(lab[..., :1] - cv2.GaussianBlur(lab[..., 0], (0, 0), 1.5)[..., None])
    rough = _colour(fine, chin)[0] > 1.5 * _colour(fine, points[[2, 41, 40, 31]])[0]
    if rough and np.hypot(*_colour(lab, chin)[1:]) < 0.7 * np.hypot(*(dim + bright)[1:] / 2):
        yield "Beard"


def faces(data: Path, every: int) -> Iterator[tuple[NDArray, NDArray, list[str]]]:
    labelled = [(p.path, p.eyewear == "likely") for p in validation.held_out(data)]
    labelled += [(path, False) for path in sorted((data / "eval" / "pasted").glob("*.jpg"))]
    for path, spectacles in labelled[::every]:
        photo, points = cases.read_face(path)
        photo, points = validation.shrunk(photo, points)
        yield photo, points, [*groups_of(photo, points), *["Clear spectacles"] * spectacles]


def _measure(coverer: validation.Coverer, photo: NDArray, points: NDArray, turn: int) -> list:
    rows = []
    for kind in validation.KINDS[turn % 2 :: 2]:
        case = coverer.cover(photo, points, kind)
        result = facemend.restore(case.covered, remove="all")
        face = hull_mask(points[:68], photo.shape)
        overlap = (result.mask & case.solid).sum() / (result.mask & face | case.solid).sum()
        miss = abs(result.image.astype(float) - photo)[case.solid].mean()
        psnr = cases.psnr(result.image, photo, case.solid)
        rows.append([bool(result.faces), overlap, psnr, miss / photo[face].mean()])
    return [facemend.detect(photo).changed.any(), *np.mean(rows, axis=0)]


if __name__ == "__main__":
    given = cases.arguments(__doc__, "the folder that holds train/ and eval/pasted")
    coverer, table = validation.Coverer(given.data), defaultdict(list)
    for turn, (photo, points, groups) in enumerate(faces(given.data, given.every)):
        row = _measure(coverer, photo, points, turn)
        for group in groups:
            table[group].append(row)
    means = {group: np.mean(table[group], axis=0) for group in GROUPS if group in table}
    print_table(HEADINGS, ([g, len(table[g]), *map(format, means[g], FORMATS)] for g in means))
