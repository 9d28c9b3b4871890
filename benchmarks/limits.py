"""How detection holds up as faces get smaller, turn and roll, on the people held out."""

import cv2
import numpy as np

import facemend
from benchmarks import cases
from benchmarks.markdown import print_table
from facemend.geometry import affine, regions
from training import faces, validation

KINDS = "sunglasses", "mask", "hand"
SIDE = 400  # of the photo that each portrait is laid on
MISSED = 0.1  # the mean landmark error, in face widths, past which a face counts as not found


def measured(case: validation.Case, width: float, roll: float) -> tuple[bool, float]:
    """Whether the face is found, and the overlap of the mask with the occluder on it."""
    centre, scale = case.points.mean(0), width / np.ptp(case.points[:, 0])
    view = cv2.getRotationMatrix2D(centre.tolist(), roll, scale)
    view[:, 2] += SIDE / 2 - centre
    photo, alpha = (affine.resample(x, view, (SIDE, SIDE), 0) for x in (case.covered, case.alpha))
    points, found = affine.apply(view, case.points), facemend.detect(photo, remove="all")
    errors = [np.linalg.norm(face.landmarks - points, axis=1).mean() for face in found.faces]
    face, true = regions.hull_mask(points[:68], alpha.shape), alpha > 0.5
    overlap = (found.mask & true & face).sum() / ((found.mask | true) & face).sum()
    return min(errors, default=np.inf) < MISSED * width, overlap


def row(name: str, results: list[tuple[bool, float]]) -> list:
    found, overlap = np.mean(results, 0)
    return [name, len(results), f"{found:.0%}", f"{overlap:.2f}"]


if __name__ == "__main__":
    given = cases.arguments(__doc__, "the folder that holds train/, hands/ and occluders/")
    data = given.data
    coverer = validation.Coverer(data)
    people = [p for p in faces.read_index(data / "train") if p.held_out and p.eyewear == "no"]

    def covered(least_yaw: int, most_yaw: int) -> list[validation.Case]:
        chosen = [p for p in people if least_yaw <= abs(p.yaw) <= most_yaw and p.width >= 120]
        chosen = chosen[:: max(len(chosen) // 45, 1)][: 45 : given.every]
        return [coverer.cover(*p.read(), KINDS[i % len(KINDS)]) for i, p in enumerate(chosen)]

    frontal = covered(0, 15)
    groups = [(f"Frontal, {width} px wide", frontal, width, 0) for width in (120, 48, 32, 24)]
    groups += [(f"Rolled by {roll}°", frontal, 120, roll) for roll in (45, 90, 135, 180)]
    groups += [("Turned by 30 to 45°", covered(30, 45), 120, 0)]
    print_table(
        ["Faces", "Cases", "Found", "IoU"],
        (row(name, [measured(case, *view) for case in group]) for name, group, *view in groups),
    )
