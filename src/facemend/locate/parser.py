"""The second network: a face's landmarks, whether it is a face, and what hides it."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine
from facemend.locate import finder, scheme
from facemend.locate.pose import BLANK, CROP_SIDE, Pose
from facemend.model.networks import network

# How far a pose may prove wrong, in face sizes, before the face is cropped and read again.
POSE_TOLERANCE, MAX_PASSES = 0.13, 3
# A face needs the log-odds of the two networks to add up to this, and the second's not to object.
MIN_JOINT_ODDS, MIN_FACE_ODDS = 0.0, 1.0
# Log-odds lost for each face size of landmark spread: on a thing, the points have nowhere to be.
SPREAD_PENALTY = 150.0
WORTH_REREADING = 0.002  # the hidden share of the crop
_MIRRORING = np.array([[-1, 0, CROP_SIDE - 1.0], [0, 1, 0]])


@dataclass(frozen=True, eq=False)
class Sighting:
    landmarks: NDArray  # 84 x 2, in the picture
    spread: NDArray  # each landmark's expected error, in pixels
    face_odds: float
    hidden_odds: NDArray  # for each pixel of the crop, the log-odds that it is hidden
    to_crop: NDArray

    @cached_property
    def pose(self) -> Pose:
        return Pose.of(self.landmarks)

    @property
    def conviction(self) -> float:
        return self.face_odds - SPREAD_PENALTY * float(self.spread.mean()) / self.pose.size


def _read(rgb: NDArray, to_crop: NDArray) -> Sighting:
    crop = affine.resample(rgb, to_crop, (CROP_SIDE, CROP_SIDE), BLANK)
    points, spread, face, hidden = (o[0] for o in network("parser").run(None, {"crop": crop[None]}))
    landmarks = affine.apply(affine.invert(to_crop), points)
    return Sighting(landmarks, spread / affine.scale_of(to_crop), float(face), hidden, to_crop)


def parse(rgb: NDArray, pose: Pose, give_up_below: float = -np.inf) -> Sighting:
    """Read the face near `pose`, following it if it lies elsewhere than `pose` says."""
    for _ in range(MAX_PASSES):
        sighting = _read(rgb, pose.to_crop())
        if sighting.face_odds < give_up_below or sighting.pose.gap_to(pose) < POSE_TOLERANCE:
            break
        pose = sighting.pose
    if sighting.face_odds < give_up_below or (sighting.hidden_odds > 0).mean() < WORTH_REREADING:
        return sighting
    # A second opinion, from the mirror image, steadies the guesses and dispels false alarms.
    mirrored = _read(rgb, affine.compose(_MIRRORING, sighting.pose.to_crop()))
    between = affine.compose(sighting.to_crop, affine.invert(mirrored.to_crop))
    odds = sighting.hidden_odds.copy()
    cv2.warpAffine(
        mirrored.hidden_odds, between, odds.shape, odds, borderMode=cv2.BORDER_TRANSPARENT
    )
    return replace(
        sighting,
        landmarks=(sighting.landmarks + mirrored.landmarks[scheme.MIRROR]) / 2,
        hidden_odds=(sighting.hidden_odds + odds) / 2,
    )


def find_faces(rgb: NDArray) -> list[Sighting]:
    """Every face in `rgb` (uint8)."""
    faces: list[Sighting] = []
    taken: list[Pose] = []
    for odds, pose in finder.candidates(rgb):
        if any(pose.overlaps(other) for other in taken):
            continue
        sighting = parse(rgb, pose, give_up_below=-MIN_FACE_ODDS)
        if sighting.face_odds > MIN_FACE_ODDS and odds + sighting.conviction > MIN_JOINT_ODDS:
            pose = sighting.pose
            if not any(pose.overlaps(other) for other in taken):
                faces.append(sighting)
                taken.append(pose)
    return faces
